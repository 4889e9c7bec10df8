"""What a feature, built in or plugged in, has to provide."""

from abc import ABC, abstractmethod

import numpy as np

from iris_studio.recognition.rubber_sheet import Texture
from iris_studio.recognition.scale import Scale

MOST_LEVELS = 65_535

# The values of a template's picture. The window gives them their colours.
ZERO, ONE, MASKED, DIFFERENT, NEUTRAL = range(5)


class Feature(ABC):
    """Turns a texture into a template, and two templates into a score. Methods are called from several threads."""

    title: str
    """One line for menus."""
    levels: int
    """The worst score, at most 65,535. A score divided by this is the distance that people see."""
    version: int = 1
    """Raising it drops cached templates and scores. A change to a plug-in's own files does so by itself."""
    default_shifts: int | None = None
    """The rotation search, in columns to each side. None if the comparator has no such option."""
    default_masks: bool | None = None
    """None if the feature cannot use masks."""
    slow: bool = False
    """True if one image against a whole database takes longer than a frame."""

    @property
    def scale(self) -> Scale:
        """What its scores stand for."""
        return Scale.even(self.levels)

    @abstractmethod
    def encode(self, texture: Texture) -> np.ndarray:
        """A flat array, of one length and type for all textures with masks, and of one for all without."""

    @abstractmethod
    def compare(self, probe: np.ndarray, gallery: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        """uint16 scores of one template against each row of `gallery`. Symmetric; lower means more alike."""

    def compare_ranges(self, probe: np.ndarray, gallery: np.ndarray, ranges: np.ndarray, *, masks: bool) -> np.ndarray:
        """One row of `compare` for each of the ascending shift ranges. Override it to share the work."""
        return np.array([self.compare(probe, gallery, shifts=int(shifts), masks=masks) for shifts in ranges])

    @property
    def many_at_once(self) -> bool:
        """True if `compare_many` is far quicker than one probe at a time."""
        return False

    def compare_many(self, probes: np.ndarray, gallery: np.ndarray, ranges: np.ndarray, *, masks: bool) -> np.ndarray:
        """The (ranges, probes, gallery) scores of `compare_ranges`. Only a feature with `many_at_once` needs it."""
        raise NotImplementedError

    def turned(self, template: np.ndarray, columns: int) -> np.ndarray | None:
        """The template of the same iris turned right by some columns, if the feature can make one."""
        return None

    def profile(self, probe: np.ndarray, other: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray | None:
        """The scores with the probe turned right by −shifts … +shifts columns, if the feature can shift."""
        return None

    def picture(
        self, template: np.ndarray, *, masks: bool, other: np.ndarray | None = None, shift: int = 0
    ) -> np.ndarray:
        """The template as a 2-D uint8 array of ZERO, ONE, MASKED, NEUTRAL and, against `other`, DIFFERENT.

        The picture spans the texture's full width. `shift` is the best one of `profile(template, other)`.
        """
        bits = np.unpackbits(template.view(np.uint8))
        return np.pad(bits, (0, -len(bits) % 512), constant_values=NEUTRAL).reshape(-1, 512)

    def exported(self, template: np.ndarray, *, masks: bool) -> tuple[np.ndarray, np.ndarray | None]:
        """The bytes of the code and of its mask, laid out as USIT does where it has this feature."""
        return template.view(np.uint8), None


def paint(code: np.ndarray, valid: np.ndarray, against: tuple[np.ndarray, np.ndarray] | None = None) -> np.ndarray:
    """The picture of a boolean code and its mask, alone or against another such pair."""
    picture = code.view(np.uint8)
    if against is not None:
        picture = picture | (code ^ against[0]).view(np.uint8) * np.uint8(DIFFERENT)
        valid = valid & against[1]
    return picture * valid + (~valid).view(np.uint8) * np.uint8(MASKED)
