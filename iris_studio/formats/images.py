"""Eye images on disk: finding them, and decoding them to upright 8-bit pixels."""

import hashlib
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.formats.folders import Skipped, and_more, natural_key, walk
from iris_studio.formats.pictures import MAX_PIXELS, brightest, common_whites, eight_bits, read_samples
from iris_studio.formats.reading import Unreadable, naming, read_file

__all__ = ["MAX_IMAGES", "MAX_PIXELS", "SUFFIXES", "ImageInfo", "Skipped", "decode_image", "scan_images"]

MAX_IMAGES = 250_000
SUFFIXES = frozenset(
    {".bmp", ".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".tif", ".tiff", ".pgm", ".ppm", ".pbm", ".pnm"}
    | {".jp2", ".j2k", ".j2c", ".jpx", ".jpf", ".gif", ".webp"}
)
_UNSUPPORTED = frozenset({".heic", ".heif", ".avif", ".jxl", ".dcm", ".raw", ".dng", ".cr2", ".nef", ".psd", ".wsq"})
_FLAT, _FLAT_IF_FAINT = 0.8, 0.92
"""The share of a mask's pixels that equal their neighbours."""

_Look = Literal["photograph", "blank", "two values", "flat areas"]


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


@dataclass(frozen=True, slots=True)
class _Picture:
    info: ImageInfo
    look: _Look
    peak: float | None
    """The brightest sample, where the depth is open."""
    floats: bool


def decode_image(data: bytes, name: str, white: float = 0) -> np.ndarray:
    """Upright uint8 pixels: (height, width) if the image is grey, else (height, width, 3) RGB. Alpha is dropped.

    Parameters
    ----------
    data : bytes
        The whole file.
    name : str
        What a message calls it.
    white : float
        The image's `ImageInfo.white`.
    """
    with naming(name):
        return eight_bits(read_samples(data), white)


def scan_images(folder: Path, progress: Progress = silent) -> tuple[list[ImageInfo], list[Skipped]]:
    """Every eye image under a folder in natural order; and the files that cannot be read, or are masks."""
    if not folder.is_dir():
        raise StudioError(f"{folder} is not a folder.")
    skipped: list[Skipped] = []
    wanted = SUFFIXES | _UNSUPPORTED
    names = list(islice((name for name in walk(folder, skipped) if suffix(name) in wanted), MAX_IMAGES + 1))
    if len(names) > MAX_IMAGES:
        raise StudioError(f"{folder} holds more than {MAX_IMAGES:,} images, which is the limit for one project.")

    def inspect(name: str) -> _Picture | Skipped:
        try:
            data = read_file(folder / name)
            samples = read_samples(data)
        except Unreadable as error:
            return Skipped(name, str(error))
        info = ImageInfo(name, samples.shape[1], samples.shape[0], hashlib.sha256(data).hexdigest())
        peak = None if samples.dtype == np.uint8 else brightest(samples)
        return _Picture(info, _look(samples), peak, samples.dtype.kind == "f")

    results = list(map_threads(inspect, sorted(names, key=natural_key), progress, chunk=8))
    skipped += [result for result in results if isinstance(result, Skipped)]
    pictures = [result for result in results if isinstance(result, _Picture)]
    if masks := _masks_among(pictures):
        reason = "it is a mask" if len(masks) == 1 else "they are masks"
        skipped.append(Skipped(and_more([*masks]), f"{reason}, to be imported as a layer"))
    return _with_whites([each for each in pictures if each.info.name not in masks]), skipped


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _look(samples: np.ndarray) -> _Look:
    step = 1 + min(samples.shape[:2]) // 100
    rows = eight_bits(samples[::step])
    grey = rows if rows.ndim == 2 else np.maximum(np.maximum(rows[..., 0], rows[..., 1]), rows[..., 2])
    counts = np.bincount(grey.ravel(), minlength=256)
    present = np.flatnonzero(counts)
    if len(present) == 1:
        return "blank"
    low, high = present[0], present[-1]
    steps = np.abs(np.diff(grey.astype(np.int16)))
    flat = steps == 0
    # A dark frame is flat too, but it is speckled, and changes by the smallest of steps.
    if (
        flat.mean() >= (_FLAT if high - low > 32 else _FLAT_IF_FAINT)
        and 3 * steps[5 * steps > high - low].sum() > steps.sum()
    ):
        if len(present) == 2:
            return "two values"
        # An iris that was cut out of a photograph is flat only around it.
        marked = grey[:, 1:] != counts.argmax()
        if len(present) <= 8 or 2 * (flat & marked).sum() > marked.sum():
            return "flat areas"
    # Compression and a network's doubts blur a mask, but leave it at the two ends of its range.
    dark, light = counts[: low + (high - low) // 5].sum(), counts[high - (high - low) // 5 :].sum()
    between = grey.size - dark - light
    if high - low > 100 and min(dark, light) > max(2 * between, grey.size / 50):
        return "flat areas" if np.median(steps[grey[:, 1:] > (low + high) / 2]) < (high - low) / 32 else "photograph"
    return "photograph"


def _masks_among(pictures: list[_Picture]) -> dict[str, None]:
    """The masks' names. Dropping a bad frame would flatter the figures, so a doubtful one goes with its namesakes."""
    looks: dict[tuple[str, ...], Counter[_Look]] = defaultdict(Counter)
    for each in pictures:
        for series in _series(each.info.name):
            looks[series][each.look] += 1
    photographs = any(each.look == "photograph" for each in pictures)

    def is_mask(picture: _Picture) -> bool:
        if picture.look in ("photograph", "two values"):
            return picture.look == "two values"
        around = next((looks[each] for each in _series(picture.info.name) if {*looks[each]} != {"blank"}), Counter())
        # Where there are no photographs, flat pictures are drawn eyes.
        masks = around["two values"] + around["flat areas"] * photographs
        if picture.look == "blank":
            return masks > around["photograph"]
        return photographs and 2 * masks > around["photograph"]

    return dict.fromkeys(each.info.name for each in pictures if is_mask(each))


def _series(name: str) -> list[tuple[str, ...]]:
    """The sets that a file belongs to, the narrowest first: names of its form, and its folder and those above."""
    parts = tuple(re.sub(r"\d+", "0", name).split("/"))
    return [parts[:length] for length in range(len(parts), 0, -1)]


def _with_whites(pictures: list[_Picture]) -> list[ImageInfo]:
    """Decide the depth for the images of each sensor together: those of one kind of file and one size."""
    deep = [each for each in pictures if each.peak is not None]
    cropped = len({(each.info.width, each.info.height) for each in deep}) > max(2, len(deep) / 2)
    sensors: dict[tuple, dict] = defaultdict(dict)
    for each in deep:
        size = None if cropped else (each.info.width, each.info.height)
        sensors[each.floats, suffix(each.info.name), size][each.info.name] = each.peak
    whites: dict[str, float] = {}
    for (floats, *_), peaks in sensors.items():
        whites.update(zip(peaks, common_whites([*peaks.values()], floats=floats), strict=True))
    return [replace(each.info, white=whites.get(each.info.name, 0)) for each in pictures]
