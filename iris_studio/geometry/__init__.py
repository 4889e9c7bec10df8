"""Boundaries, segmentations, distortions, fitting and rasterising."""
