"""From a layer's entries to templates. Nothing else encodes a project's images.

An entry with no usable boundaries has failed. An image whose file cannot be read has not: it is left out, and named.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from iris_studio.analysis.scenario import distorted
from iris_studio.base.errors import StudioError
from iris_studio.base.keys import key
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.geometry.segmentation import Entry, Segmentation
from iris_studio.project.contents import Contents
from iris_studio.project.image_files import check_images
from iris_studio.project.project import Project
from iris_studio.project.store.columns import entry_bytes
from iris_studio.recognition.matcher import Encoder
from iris_studio.recognition.rubber_sheet import Texture

Reader = Callable[[int], np.ndarray]
"""Gives an image's pixels by its number, or raises StudioError."""

UNCOVERED, UNREADABLE, FAILED = range(3)
"""What stands for the `content_key` of an image that has no template."""


@dataclass(frozen=True, slots=True)
class Sample:
    """One image on its way through the chain."""

    segmentation: Segmentation
    texture: Texture
    template: np.ndarray


class Encoded(NamedTuple):
    templates: dict[Encoder, dict[int, np.ndarray]]
    """By image. Failed and unreadable images have none."""
    unreadable: dict[int, str]
    """The cause, by image."""


def checked_contents(project: Project) -> Contents:
    """The project's contents, once its image files have been looked at. What has changed goes into its notices."""
    notify(project, check_images(project).messages)
    return project.contents


def notify(project: Project, messages: Iterable[str]) -> None:
    """Add to the project's notices those that it does not hold yet."""
    project.notices[:] = dict.fromkeys([*project.notices, *messages])


def reader(project: Project, contents: Contents) -> Reader:
    return partial(project.store.pixels, contents)


def content_key(image: ImageInfo, segmentation: Segmentation) -> int:
    """64 bits that stand for all that a template depends on, but for the encoder."""
    return int(key(image.digest, image.white, entry_bytes(segmentation))[:16], 16)


def encode_image(pixels: np.ndarray, segmentation: Segmentation, encoders: Sequence[Encoder]) -> list[Sample]:
    """One sample of a uint8 image for each encoder. Those that unwrap alike share the texture."""
    textures: dict[tuple[bool, bool], Texture] = {}
    samples = []
    for encoder in encoders:
        if (kind := (encoder.masks, encoder.enhance)) not in textures:
            textures[kind] = encoder.texture(pixels, segmentation)
        samples.append(Sample(segmentation, textures[kind], encoder.encode(textures[kind])))
    return samples


def encode_entries(
    read: Reader,
    entries: Mapping[int, Entry | None],
    encoders: Sequence[Encoder],
    distortion: Distortion = UNDISTORTED,
    progress: Progress = silent,
    *,
    threads: int | None = None,
) -> Encoded:
    """Encode some images, on all cores unless `threads` says otherwise.

    Parameters
    ----------
    entries
        By image. One with no usable boundaries is read too, so that which images are left out never depends on
        where a layer failed.
    distortion
        Applied to each entry first.
    """
    unreadable: dict[int, str] = {}

    def encode(image: int) -> list[np.ndarray]:
        try:
            pixels = read(image)
        except StudioError as error:
            unreadable[image] = str(error)
            return []
        segmentation = distorted(entries[image], distortion)
        return [sample.template for sample in encode_image(pixels, segmentation, encoders)] if segmentation else []

    chunk = 1 if any(encoder.feature.slow for encoder in encoders) else 32
    templates: dict[Encoder, dict[int, np.ndarray]] = {encoder: {} for encoder in encoders}
    rows = map_threads(encode, list(entries), progress, chunk=chunk, threads=threads)
    for image, row in zip(entries, rows, strict=True):
        for encoder, template in zip(encoders, row, strict=False):
            templates[encoder][image] = template
    for encoder, made in templates.items():
        if len({(template.shape, template.dtype) for template in made.values()}) > 1:
            raise StudioError(f"The feature “{encoder.name}” gave templates of different lengths or types.")
    return Encoded(templates, dict(sorted(unreadable.items())))


def find_unreadable(read: Reader, images: Iterable[int], progress: Progress = silent) -> dict[int, str]:
    """Why each of these images cannot be read, for those that cannot."""
    return encode_entries(read, dict.fromkeys(images), [], progress=progress).unreadable


def report_unreadable(project: Project, unreadable: Mapping[int, str], wanted: int) -> None:
    """Name unreadable images in the project's notices. If they are all of the `wanted` ones, raise StudioError."""
    causes = list(unreadable.values())
    if causes and len(causes) >= wanted:
        raise StudioError(f"None of the images can be read. {causes[0]}")
    notify(project, (f"Left out: {cause}" for cause in causes))
