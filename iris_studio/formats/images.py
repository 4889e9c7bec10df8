"""Eye images on disk: finding them, and decoding them to upright 8-bit pixels."""

from __future__ import annotations

import hashlib
import io
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.formats.folders import Skipped, natural_key, walk
from iris_studio.formats.reading import Unreadable, naming, read_file

if TYPE_CHECKING:
    from PIL import Image

__all__ = ["MAX_IMAGES", "MAX_PIXELS", "SUFFIXES", "ImageInfo", "Skipped", "decode_image", "scan_images"]

MAX_IMAGES = 250_000
MAX_PIXELS = 80_000_000
MAX_SIDE = 32_000
"""OpenCV samples no image with a side of 2¹⁵ or more."""
SUFFIXES = frozenset(
    {".bmp", ".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".pgm", ".ppm", ".pbm", ".pnm"}
    | {".jp2", ".j2k", ".j2c", ".jpx", ".jpf", ".gif", ".webp"}
)
_UNSUPPORTED = frozenset({".heic", ".heif", ".avif", ".jxl", ".dcm", ".raw", ".dng", ".cr2", ".nef", ".psd", ".wsq"})
_DECODERS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "JPEG2000", "WEBP")
_ORIENTATION = 0x0112


@dataclass(frozen=True, slots=True)
class ImageInfo:
    name: str
    """POSIX path under the images folder."""
    width: int
    height: int
    digest: str
    """SHA-256 of the file's bytes, in hexadecimal."""
    white: float = 0
    """The sample value that is white, where the file does not say. With 0 it is decided from this image."""


def decode_image(data: bytes, name: str, white: float = 0) -> np.ndarray:
    """Upright uint8 pixels: (height, width) if the image is grey, else (height, width, 3) RGB. Alpha is dropped."""
    with naming(name):
        return _pixels(data, white)


def scan_images(folder: Path, progress: Progress = silent) -> tuple[list[ImageInfo], list[Skipped]]:
    """Every image under a folder in natural order, and those that cannot be read."""
    if not folder.is_dir():
        raise StudioError(f"{folder} is not a folder.")
    skipped: list[Skipped] = []
    wanted = SUFFIXES | _UNSUPPORTED
    names = list(islice((name for name in walk(folder, skipped) if suffix(name) in wanted), MAX_IMAGES + 1))
    if len(names) > MAX_IMAGES:
        raise StudioError(f"{folder} holds more than {MAX_IMAGES:,} images, which is the limit for one project.")

    def inspect(name: str) -> ImageInfo | Skipped:
        try:
            data = read_file(folder / name)
            height, width = _pixels(data).shape[:2]
        except Unreadable as error:
            return Skipped(name, str(error))
        return ImageInfo(name, width, height, hashlib.sha256(data).hexdigest())

    results = list(map_threads(inspect, sorted(names, key=natural_key), progress, chunk=8))
    skipped += [result for result in results if isinstance(result, Skipped)]
    return [result for result in results if isinstance(result, ImageInfo)], skipped


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        limit = f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side"
        raise Unreadable(f"it has {width} × {height} pixels, and the limit is {limit}")


def open_picture(data: bytes) -> Image.Image:
    """The decoded, upright picture, in the file's own mode."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        picture: Image.Image = Image.open(io.BytesIO(data), formats=_DECODERS)
        check_size(*picture.size)
        if _has_deep_samples(picture):
            return _deep_picture(data)
        picture.load()
        if picture.getexif().get(_ORIENTATION, 1) != 1:
            ImageOps.exif_transpose(picture, in_place=True)
    except Unreadable:
        raise
    except Image.DecompressionBombError as error:
        raise Unreadable(f"it is over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        kinds = "BMP, PNG, JPEG, TIFF, PGM, JPEG 2000, GIF or WebP"
        raise Unreadable(f"it is damaged, or not a {kinds} image" if data else "the file is empty") from error
    except Exception as error:  # Decoders raise a dozen types on damaged data.
        raise Unreadable(f"the image is truncated or damaged ({error})") from error
    return picture


def eight_bits(samples: np.ndarray, white: float = 0) -> np.ndarray:
    """Scale down from the least usual depth that holds the samples, so that 12 bits in 16 are not black."""
    if samples.dtype == np.uint8:
        return samples
    if white:
        return np.rint(np.nan_to_num(samples).clip(0, white) * (255 / white)).astype(np.uint8)
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(samples, posinf=0, neginf=0)
        samples = np.rint(samples.clip(0, 2**31) * (255 if samples.max() <= 1 else 1)).astype(np.uint32)
    top = int(samples.max())
    depth = next(bits for bits in (8, 10, 12, 14, 16, 24, 32) if top < 1 << bits)
    return (samples.clip(0) >> (depth - 8)).astype(np.uint8)


def _has_deep_samples(picture: Image.Image) -> bool:
    """Pillow keeps only the high byte of 16-bit colour, and reads a 12-bit PGM in pure Python."""
    tiles = getattr(picture, "tile", None)
    if not tiles:
        return False
    return tiles[0].codec_name == "ppm" or (picture.mode in ("RGB", "RGBA") and ";16" in str(tiles[0].args)
                                            and picture.format != "BMP")  # fmt: skip


def _deep_picture(data: bytes) -> Image.Image:
    import cv2
    from PIL import Image

    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if samples is None:
        raise Unreadable("the image is truncated or damaged")
    return Image.fromarray(eight_bits(samples if samples.ndim == 2 else samples[..., 2::-1]))


def _pixels(data: bytes, white: float = 0) -> np.ndarray:
    picture = open_picture(data)
    if picture.mode in ("1", "LA"):
        picture = picture.convert("L")
    elif picture.mode[0] not in "IF" and picture.mode not in ("L", "RGB"):
        picture.info.pop("transparency", None)
        picture = picture.convert("RGB")
    pixels = eight_bits(np.array(picture), white)
    if pixels.ndim == 3 and (pixels[..., 0] == pixels[..., 1]).all() and (pixels[..., 0] == pixels[..., 2]).all():
        return np.ascontiguousarray(pixels[..., 0])
    return pixels
