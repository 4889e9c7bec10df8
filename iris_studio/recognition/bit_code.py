"""Features whose template is rows of 512 bits, compared by Hamming distance."""

from abc import abstractmethod

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.recognition.feature import Feature, paint
from iris_studio.recognition.kernels import hamming, sliced
from iris_studio.recognition.rubber_sheet import COLUMNS, Texture

MOST_BITS = 65_535
"""The kernels count in 16 bits."""


class BitCode(Feature):
    """Subclasses give `bits`, and set `levels` to the number of bits. With masks, they also set `default_masks`."""

    default_shifts: int | None = 7

    @abstractmethod
    def bits(self, texture: Texture) -> tuple[np.ndarray, np.ndarray | None]:
        """The boolean (rows, 512) code and, if the texture has a mask, which of its bits are valid."""

    def encode(self, texture: Texture) -> np.ndarray:
        code, valid = self.bits(texture)
        if code.shape[1:] != (COLUMNS,) or code.size > MOST_BITS or (valid is not None and valid.shape != code.shape):
            raise StudioError(
                f"{type(self).__name__} gave a code of shape {code.shape}. It needs rows of {COLUMNS} bits, "
                f"at most {MOST_BITS:,} in all, and a mask of the same shape."
            )
        template = hamming.pack(code if valid is None else np.concatenate([code, valid]))
        return np.zeros_like(template) if texture.pixels.min() == texture.pixels.max() else template

    def compare(self, probe: np.ndarray, gallery: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        return self.least(hamming.rotations(probe, -shifts, shifts), gallery, masks=masks)

    def compare_ranges(self, probe: np.ndarray, gallery: np.ndarray, ranges: np.ndarray, *, masks: bool) -> np.ndarray:
        widest = int(ranges[-1])
        turned = hamming.rotations(probe, -widest, widest)[: 2 * widest + 1]
        # Each shift is tried once, for the narrowest range that holds it.
        owners = np.searchsorted(ranges, np.abs(np.arange(-widest, widest + 1)))
        rings = [
            self.least(hamming.whole_groups(turned[owners == row]), gallery, masks=masks) for row in range(len(ranges))
        ]
        return np.minimum.accumulate(rings)

    @property
    def many_at_once(self) -> bool:
        return (type(self).compare, type(self).least) == (BitCode.compare, BitCode.least)

    def compare_many(self, probes: np.ndarray, gallery: np.ndarray, ranges: np.ndarray, *, masks: bool) -> np.ndarray:
        if masks:
            return sliced.least_masked_differences(probes, gallery, ranges, self.levels)
        return sliced.least_differences(probes, gallery, ranges)

    def turned(self, template: np.ndarray, columns: int) -> np.ndarray:
        return hamming.rotations(template, columns, columns)[0]

    def least(self, turned: np.ndarray, gallery: np.ndarray, *, masks: bool) -> np.ndarray:
        """Each gallery template's best score over the probe's rotations."""
        if masks:
            return hamming.least_masked_differences(turned, gallery, self.levels)
        return hamming.least_differences(turned, gallery)

    def profile(self, probe: np.ndarray, other: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray | None:
        turned = hamming.rotations(probe, -shifts, shifts)[: 2 * shifts + 1]
        return self.compare(other, turned, shifts=0, masks=masks)

    def picture(
        self, template: np.ndarray, *, masks: bool, other: np.ndarray | None = None, shift: int = 0
    ) -> np.ndarray:
        against = None if other is None else _planes(self.turned(other, -shift), masks)
        return paint(*_planes(template, masks), against)

    def exported(self, template: np.ndarray, *, masks: bool) -> tuple[np.ndarray, np.ndarray | None]:
        code, valid = _planes(template, masks)
        return np.packbits(code), np.packbits(valid) if masks else None


def _planes(template: np.ndarray, masks: bool) -> tuple[np.ndarray, np.ndarray]:
    bits = hamming.unpack(template)
    return (bits[: len(bits) // 2], bits[len(bits) // 2 :]) if masks else (bits, np.ones_like(bits))
