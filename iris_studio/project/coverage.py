"""Whether the images that an import lacks have failed, or were never asked for."""

MISSING = "the import has nothing for this image"
MISSING_CHOICES = ("failed", "uncovered")
MOST_MISSING = 0.05


def takes_missing_as_failed(missing: int, images: int) -> bool:
    """A tool that crashes writes nothing, so a few missing images have failed. Many were left out on purpose."""
    return missing <= MOST_MISSING * images
