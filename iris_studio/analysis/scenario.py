"""Which boundaries are measured: a layer's, perhaps under a what-if or a drag."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.geometry.segmentation import Entry, Segmentation, usable
from iris_studio.project.contents import Contents
from iris_studio.recognition.matcher import Matcher


@dataclass(frozen=True)
class Scenario:
    """What is matched: a layer, perhaps distorted, perhaps with an edit that is still being dragged."""

    layer: str | None
    matcher: Matcher
    distortion: Distortion = UNDISTORTED
    scope: frozenset[int] | None = None
    """The images that the distortion applies to; None for all."""
    previews: Mapping[int, Segmentation] = field(default_factory=dict)
    pairing: Pairing = ALL_PAIRS
    scores: str | None = None
    """The name of outside scores. If given they are rated, and the fields before `pairing` change no figure."""

    @property
    def distorts_all(self) -> bool:
        return bool(self.distortion) and self.scope is None

    def entry(self, contents: Contents, image: int) -> Entry | None:
        """Before the distortion. None where the image is uncovered."""
        return self.previews.get(image) or contents.entry(self.layer, image)

    def distortion_of(self, image: int) -> Distortion:
        return self.distortion if self.scope is None or image in self.scope else UNDISTORTED

    def segmentation(self, contents: Contents, image: int) -> Segmentation | None:
        """What is unwrapped: see `distorted`."""
        return distorted(self.entry(contents, image), self.distortion_of(image))


def distorted(entry: Entry | None, distortion: Distortion) -> Segmentation | None:
    """None where there is no entry, the layer failed, or the distortion made the boundaries cross."""
    found = usable(entry)
    return usable(distortion.apply(found)) if found and distortion else found
