"""The size limits' former home. They live in `registry`."""

from iris_studio.segmenters.registry import LARGEST_DIAMETER, SizeLimits

__all__ = ["LARGEST_DIAMETER", "SizeLimits"]
