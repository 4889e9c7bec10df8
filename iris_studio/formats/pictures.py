"""Picture files as samples, and deep samples as 8-bit pixels."""

from __future__ import annotations

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from iris_studio.formats.reading import Unreadable

if TYPE_CHECKING:
    from PIL import Image

MAX_PIXELS = 80_000_000
MAX_SIDE = 32_000
"""OpenCV samples no image with a side of 2¹⁵ or more."""
_DECODERS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "JPEG2000", "WEBP")
_ORIENTATION, _BITS_PER_SAMPLE = 0x0112, 0x0102
_WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16, 24, 32))
_HOT = 0.002
"""The share of an image's samples that may lie above its white."""
_OTHER_DEPTH = 2.5
"""Images this many times darker than the rest are not just less exposed, if there are many of them."""


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        limit = f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side"
        raise Unreadable(f"it has {width} × {height} pixels, and the limit is {limit}")


def open_picture(data: bytes) -> Image.Image | np.ndarray:
    """The decoded, upright picture in the file's own mode; or its samples, where Pillow has no mode that holds them.

    Samples are (height, width) or (height, width, 3) RGB, and uint8 if the file gives their depth.
    """
    from PIL import ImageOps

    with _opened(data) as picture:
        white = _stated_white(picture)
        if _needs_opencv(picture):
            samples = _opencv_samples(data)
        else:
            picture.load()
            if picture.getexif().get(_ORIENTATION, 1) != 1:
                ImageOps.exif_transpose(picture, in_place=True)
            if picture.mode[0] not in "IF":
                return picture
            samples = np.array(picture)
    return _scaled(samples, white) if white else samples


def read_samples(data: bytes) -> np.ndarray:
    """The upright samples in the file's own depth: (height, width) if they are grey, else (height, width, 3) RGB."""
    samples = open_picture(data)
    if isinstance(samples, np.ndarray):
        grey = samples.ndim == 3 and (samples[..., :1] == samples[..., 1:]).all()
        return np.ascontiguousarray(samples[..., 0]) if grey else samples
    samples.info.pop("transparency", None)
    mode = "L" if samples.mode in ("1", "L", "LA") else "RGB"
    picture = samples if samples.mode == mode else samples.convert(mode)
    first, *others = (band.tobytes() for band in (picture.split() if mode == "RGB" else [picture]))
    if any(other != first for other in others):
        return np.array(picture)
    return np.frombuffer(bytearray(first), np.uint8).reshape(picture.height, picture.width)


def orientation_of(data: bytes) -> int:
    """The EXIF orientation, from 1 to 8. With 1, the pixels are stored upright."""
    if b"Exif\0" not in data and b"eXIf" not in data and not data.startswith((b"II", b"MM", b"RIFF")):
        return 1
    with _opened(data) as picture:
        orientation = picture.getexif().get(_ORIENTATION, 1)
    return orientation if orientation in range(1, 9) else 1


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Turn stored (height, width) pixels as an EXIF orientation asks."""
    rows, columns = ((1, 1), (1, -1), (-1, -1), (-1, 1))[(orientation - 1) % 4]
    return np.ascontiguousarray((pixels.T if orientation > 4 else pixels)[::rows, ::columns])


def resized(share: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Stretch a uint8 mask, in which 255 is wholly marked, to a boolean (height, width) one."""
    import cv2

    if share.shape != shape:
        method = cv2.INTER_AREA if share.size > shape[0] * shape[1] else cv2.INTER_CUBIC
        share = cv2.resize(share, shape[::-1], interpolation=method)
    return share > 127


def eight_bits(samples: np.ndarray, white: float = 0) -> np.ndarray:
    """Samples as uint8. Without `white`, it is that of the least usual depth that holds them."""
    if samples.dtype == np.uint8:
        return samples
    return _scaled(samples, white or _least_white(brightest(samples), samples.dtype.kind == "f"))


def brightest(samples: np.ndarray) -> float:
    """The highest sample, apart from hot pixels."""
    values = np.nan_to_num(samples, posinf=0, neginf=0).ravel()
    rank = max(0, values.size - 2 - int(_HOT * values.size))
    return float(np.partition(values, rank)[rank])


def common_whites(peaks: Sequence[float], *, floats: bool) -> list[float]:
    """The white of each image in a set, from its `brightest` sample.

    A depth counts if many images need it. The others take the next depth above, so a dark frame stays dark.
    """
    needed = [_least_white(peak, floats) for peak in peaks]
    by_white = defaultdict(list)
    for white, peak in zip(needed, peaks, strict=True):
        by_white[white].append(peak)
    many = max(2, min(len(peaks) / 4, 20))
    depths: list[float] = []
    for white in sorted(by_white, reverse=True):
        apart = not depths or np.median(by_white[depths[-1]]) > _OTHER_DEPTH * np.median(by_white[white])
        if len(by_white[white]) >= many and apart:
            depths.append(white)
    depths = depths or [max(needed)]
    return [min((white for white in depths if white >= own), default=own) for own in needed]


def _least_white(peak: float, floats: bool) -> float:
    if floats and peak < 2:
        return 1
    # Filters and resampling overshoot, and floats keep that.
    return next((white for white in _WHITES if peak <= white * (1.1 if floats else 1)), peak)


def _scaled(samples: np.ndarray, white: float) -> np.ndarray:
    if samples.dtype.kind != "f" and white in _WHITES:
        return (samples.astype(np.int64).clip(0, int(white)) >> (int(white).bit_length() - 8)).astype(np.uint8)
    return np.rint(np.nan_to_num(samples.astype(np.float32)).clip(0, white) * (255 / white)).astype(np.uint8)


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    from PIL import Image, UnidentifiedImageError

    try:
        picture = Image.open(io.BytesIO(data), formats=_DECODERS)
        check_size(*picture.size)
        yield picture
    except Unreadable:
        raise
    except Image.DecompressionBombError as error:
        raise Unreadable(f"it is over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        kinds = "BMP, PNG, JPEG, TIFF, PGM, JPEG 2000, GIF or WebP"
        raise Unreadable(f"it is damaged, or not a {kinds} image" if data else "the file is empty") from error
    except Exception as error:  # Decoders raise a dozen types on damaged data.
        raise Unreadable(f"the image is truncated or damaged ({error})") from error


def _stated_white(picture: Image.Image) -> int:
    """0 unless the file gives a depth below 16 bits. Cameras put 10 or 12 bits in 16 without saying so."""
    tiles = getattr(picture, "tile", None)
    if tiles and tiles[0].codec_name == "ppm":
        return tiles[0].args[-1] % 65535
    if tiles and tiles[0].codec_name == "ppm_plain" and picture.mode == "I" and tiles[0].args[-1] < 65535:
        return 65535  # Pillow stretches a text PGM to that.
    return 4095 if getattr(picture, "tag_v2", {}).get(_BITS_PER_SAMPLE) == (12,) else 0


def _needs_opencv(picture: Image.Image) -> bool:
    """Pillow keeps only the high byte of 16-bit colour, and reads a 12-bit PGM in pure Python."""
    tiles = getattr(picture, "tile", None)
    if not tiles:
        return False
    deep_colour = picture.mode in ("RGB", "RGBA") and ";16" in str(tiles[0].args) and picture.format != "BMP"
    return tiles[0].codec_name == "ppm" or deep_colour


def _opencv_samples(data: bytes) -> np.ndarray:
    import cv2

    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if samples is None:
        raise Unreadable("the image is truncated or damaged")
    return samples if samples.ndim == 2 else np.ascontiguousarray(samples[..., 2::-1])
