"""The images with the lowest F, with the errors of their masks drawn in."""

from __future__ import annotations

import io
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from iris_studio.base.errors import StudioError
from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.raster import iris_region
from iris_studio.project.contents import Contents
from iris_studio.study.results import StudyResults

_MOST_PICTURES, _PICTURE_SIZE = 12, 480
_STRIPE = 8
_EXTRA, _MISSED, _AGREED = (255, 176, 32), (0, 72, 170), (255, 255, 255)


def brief_names(contents: Contents) -> list[str]:
    """The images' names without folder and suffix, if those still tell them apart."""
    names = [image.name for image in contents.images]
    stems = [PurePosixPath(name).stem for name in names]
    return stems if len(set(stems)) == len(names) else names


def worst_pictures(results: StudyResults, layer: str, f: np.ndarray) -> list[tuple[str, bytes]]:
    """Captions and JPEGs. `f` has a value for each image of the project, or NaN."""
    contents, pictures = results.contents, []
    for image in np.argsort(f, kind="stable")[: min(_MOST_PICTURES, np.count_nonzero(f < 1))].tolist():
        try:
            pixels = results.store.pixels(contents, image)
        except StudioError:
            continue
        shape = pixels.shape[0], pixels.shape[1]
        found, wanted = (iris_region(contents.entry(name, image), shape) for name in (layer, results.plan.truth))
        assert wanted is not None
        scores = agreement(found, wanted)
        figures = f"F {scores.f:.1%}, precision {scores.precision:.0%}, recall {scores.recall:.0%}"
        picture = mask_errors(pixels, np.zeros(shape, bool) if found is None else found, wanted)
        picture.save(buffer := io.BytesIO(), "JPEG", quality=85, subsampling=0)
        pictures.append((f"{contents.images[image].name}: {'failed' if found is None else figures}", buffer.getvalue()))
    return pictures


def mask_errors(pixels: np.ndarray, found: np.ndarray, wanted: np.ndarray) -> Image.Image:
    """The eye, with light stripes on what was taken for iris wrongly, and dark on what was missed.

    Parameters
    ----------
    pixels : (height, width) or (height, width, 3) uint8 ndarray
    found, wanted : (height, width) bool ndarray
        The layer's iris region, and the ground truth's.
    """
    zoom = _PICTURE_SIZE / max(wanted.shape)
    size = max(1, round(wanted.shape[1] * zoom)), max(1, round(wanted.shape[0] * zoom))
    picture = Image.fromarray(pixels).convert("L").resize(size, Image.Resampling.LANCZOS).convert("RGB")
    stripes = np.add.outer(np.arange(size[1]), np.arange(size[0])) % _STRIPE < _STRIPE // 2
    for region, colour, opacity in (
        (found & wanted, _AGREED, 0.15),
        (found & ~wanted, _EXTRA, np.where(stripes, 0.95, 0.35)),
        (wanted & ~found, _MISSED, 0.8),
    ):
        cover = np.asarray(Image.fromarray(region).convert("L").resize(size, Image.Resampling.BILINEAR))
        picture.paste(colour, mask=Image.fromarray((cover * opacity).astype(np.uint8)))
    return picture
