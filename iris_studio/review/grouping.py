"""Moved to `analysis.labels`."""

from iris_studio.analysis.labels import group_labels as group_labels  # BRIDGE
