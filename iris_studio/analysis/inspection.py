"""Everything that the window shows about one image, worked out once per frame."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from iris_studio.analysis.live import Live
from iris_studio.analysis.templates import Sample
from iris_studio.base.errors import StudioError
from iris_studio.evaluation.accuracy import Agreement, agreement
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Entry, Segmentation, failure_reason


@dataclass(frozen=True)
class Inspection:
    image: int
    pixels: np.ndarray | None = None
    entry: Entry | None = None
    """What the layer says, or the drag in progress."""
    shown: Entry | None = None
    """The same after the what-if."""
    problem: str | None = None
    """Why the image has failed, or cannot be read. An uncovered image has no problem, and no `entry`."""
    sample: Sample | None = None
    scores: dict[int, int] = field(default_factory=dict)
    """Against the eye's other captures."""
    region: np.ndarray | None = None
    truth: np.ndarray | None = None
    agreement: Agreement | None = None
    source: ImageInfo | None = None
    """What `pixels` were read from."""

    @property
    def segmentation(self) -> Segmentation | None:
        return self.entry if isinstance(self.entry, Segmentation) else None


def inspect(live: Live, last: Inspection, truth: np.ndarray | None, *, matching: bool = True) -> Inspection:
    """Look at the image of `last` again. Its pixels stay the very same array, by which views know to keep their zoom.

    `truth` is the ground truth's (height, width) bool region. With `matching` off, no kernel is needed.
    """
    project, scenario, image = live.project, live.scenario, last.image
    entry = scenario.entry(project.contents, image)
    shown = scenario.distortion_of(image).apply(entry) if isinstance(entry, Segmentation) else entry
    source = project.images[image]
    try:
        pixels = last.pixels if last.pixels is not None and last.source == source else project.pixels(image)
    except StudioError as error:
        return Inspection(image, None, entry, shown, str(error))
    region = None if truth is None else iris_region(shown, (pixels.shape[0], pixels.shape[1]))
    return Inspection(
        image,
        pixels,
        entry,
        shown,
        None if shown is None else failure_reason(shown),
        live.sample(image) if matching else None,
        live.scores(image, project.captures(image)) if matching else {},
        region,
        truth,
        None if truth is None or shown is None else agreement(region, truth),
        source,
    )
