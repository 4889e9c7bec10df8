"""What a reader finds, and how the parts that several files hold become one entry."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from iris_studio.formats.folders import Skipped
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.reading import Unreadable
from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.mask_fit import fit_mask
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import fill
from iris_studio.geometry.segmentation import SMALLEST_RADIUS, Entry, Failure, Segmentation

Parts = dict[str, Any]
"""Fields of a Segmentation by name; or `failure`, a reason; or `pupil_mask`, to be taken out of `region`."""

BOUNDARIES = ("pupil", "limbus")
LIDS = ("upper_lid", "lower_lid")


@dataclass(frozen=True, slots=True)
class Claim:
    """What one file or row says about one image."""

    path: str
    """The image, as the file names it."""
    source: str
    parts: Parts | Callable[[ImageInfo], Parts]
    """A function where the work is large, or needs the image's size."""

    @classmethod
    def unusable(cls, path: str, source: str, reason: str) -> "Claim":
        """A file or row that names an image, and gives nothing that can be used."""

        def refuse(image: ImageInfo) -> Parts:
            raise Unreadable(reason)

        return cls(path, source, refuse)


@dataclass(frozen=True, slots=True)
class Quotation:
    """What a file says of its own origin."""

    text: str


ReaderOutput = Iterator[Claim | Skipped | Quotation | str]
"""What a reader yields. Text is a note to the user."""
Findings = ReaderOutput


def assemble(parts: Parts) -> Entry:
    parts = dict(parts)
    region: Mask | None = parts.get("region")
    hole: Mask | None = parts.pop("pupil_mask", None)
    if "failure" in parts:
        return Failure(parts["failure"], region)
    missing = [name for name in BOUNDARIES if name not in parts]
    for name in BOUNDARIES:
        if isinstance(curve := parts.get(name), Ellipse) and min(curve.a, curve.b) < SMALLEST_RADIUS:
            return Failure(f"the {name} has no size", region)
    if not missing:
        return Segmentation(**parts)
    if region:
        pixels = region.pixels()
    elif hole and "limbus" in parts:
        pixels = fill(parts["limbus"], (hole.height, hole.width))
    else:
        raise Unreadable(f"no {' or '.join(missing)} comes with it")
    if hole:
        pixels &= ~hole.pixels()
    if "pupil" in parts:
        pixels &= ~fill(parts["pupil"], (pixels.shape[0], pixels.shape[1]))
    fitted = fit_mask(pixels)
    if isinstance(fitted, Failure):
        return fitted
    return replace(fitted, **{**parts, "region": region and fitted.region})
