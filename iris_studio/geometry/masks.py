"""An immutable image-size mask, kept compressed so that a whole database of them fits in memory."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field

import numpy as np

from iris_studio.base.errors import StudioError


@dataclass(frozen=True, slots=True)
class Mask:
    height: int
    width: int
    packed: bytes = field(repr=False)
    """zlib of the pixels in row order, eight to a byte, the first in the highest bit."""

    @classmethod
    def of(cls, pixels: np.ndarray) -> Mask:
        """Pack a (height, width) array whose non-zero pixels are marked."""
        height, width = pixels.shape
        return cls(height, width, zlib.compress(np.packbits(pixels).tobytes(), 3))

    def pixels(self) -> np.ndarray:
        """A new boolean (height, width) array."""
        count = self.height * self.width
        try:
            # The bound keeps a damaged or hostile stream from unpacking to more than the mask's size.
            data = zlib.decompressobj().decompress(self.packed, (count + 7) // 8)
        except zlib.error as error:
            raise StudioError(f"A stored mask is damaged: {error}") from error
        if 8 * len(data) < count:
            raise StudioError("A stored mask is cut short.")
        return np.unpackbits(np.frombuffer(data, np.uint8), count=count).view(bool).reshape(self.height, self.width)
