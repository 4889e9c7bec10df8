"""What a reader finds, and how the parts that several files hold become one entry."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from iris_studio.formats.folders import Skipped
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.reading import Unreadable
from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.mask_fit import fit_mask
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import fill, iris_region
from iris_studio.geometry.segmentation import SMALLEST_RADIUS, Entry, Failure, Segmentation

Parts = dict[str, Any]
"""Fields of a Segmentation by name, and these:

- `failure`, a reason;
- `pupil_mask`, to be taken out of the region, and `opening`, a mask that the region is cut to;
- `noise_on_iris`, a mask to be added to the region;
- `resized_from`, the (height, width) that the other parts were stretched from.
"""

BOUNDARIES = ("pupil", "limbus")
LIDS = ("upper_lid", "lower_lid")


class Unrelated(Unreadable):
    """A file bears an image's name, but makes no attempt to describe it."""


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


def assemble(parts: Parts) -> Entry:
    parts = dict(parts)
    hole, opening, hidden = (parts.pop(name, None) for name in ("pupil_mask", "opening", "noise_on_iris"))
    if hidden and "region" in parts:
        parts["region"] = Mask.of(parts["region"].pixels() | hidden.pixels())
    entry = _with_curves(parts, hole)
    return _cut_to(entry, opening) if opening and isinstance(entry, Segmentation) else entry


def _with_curves(parts: Parts, hole: Mask | None) -> Entry:
    region: Mask | None = parts.get("region")
    if "failure" in parts:
        return Failure(parts["failure"], region)
    missing = [name for name in BOUNDARIES if name not in parts]
    for name in BOUNDARIES:
        if isinstance(curve := parts.get(name), Ellipse) and min(curve.a, curve.b) < SMALLEST_RADIUS:
            return Failure(f"the {name} has no size", region)
    if not missing:
        return Segmentation(**parts)
    fitted = fit_mask(region if region and not hole and "pupil" not in parts else _ring(parts, hole, missing))
    if isinstance(fitted, Failure):
        return fitted
    return replace(fitted, **{**parts, "region": region and fitted.region})


def _ring(parts: Parts, hole: Mask | None, missing: list[str]) -> np.ndarray:
    """The region, or else the limbus's inside, less the pupil."""
    if region := parts.get("region"):
        pixels = region.pixels()
    elif hole and "limbus" in parts:
        pixels = fill(parts["limbus"], (hole.height, hole.width))
    else:
        raise Unreadable(f"no {'limbus' if hole else ' or '.join(missing)} comes with it")
    if hole:
        pixels &= ~hole.pixels()
    if "pupil" in parts:
        pixels &= ~fill(parts["pupil"], (pixels.shape[0], pixels.shape[1]))
    return pixels


def _cut_to(entry: Segmentation, opening: Mask) -> Segmentation:
    """The region is cut exactly, and lids are fitted to the cut."""
    whole = iris_region(entry, (opening.height, opening.width))
    if whole is None:
        return entry
    fitted = fit_mask(whole & opening.pixels())
    lids: Parts = {name: getattr(entry, name) or getattr(fitted, name, None) for name in LIDS}
    return replace(entry, region=fitted.region or Mask.of(whole & opening.pixels()), **lids)
