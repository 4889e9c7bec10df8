"""Small layers and files for the tests of the formats."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from iris_studio.formats.exporting import ExportSource
from iris_studio.formats.identities import protocol_of
from iris_studio.formats.identity_types import Identity
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.boundaries import Ellipse, Parabola
from iris_studio.geometry.raster import ring_less_lids
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.recognition.rubber_sheet import Texture

SHAPE = (140, 160)
EYE = Segmentation(
    Ellipse(81.3, 69.6, 21.5, 19.25, 0.4),
    Ellipse(80.1, 70.2, 55.5, 52.75, 2.9),
    Parabola(0.004, -0.64, 52.0),
    Parabola(-0.003, 0.48, 98.0),
)
RING = ring_less_lids(EYE, SHAPE)


def infos(*names):
    return [ImageInfo(name, SHAPE[1], SHAPE[0], f"digest of {name}") for name in names]


def picture_bytes(pixels, format="PNG", **options):
    stream = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(stream, format, **options)
    return stream.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def overlap(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def source_of(entries, names=None, **changes):
    """Two images to an eye. Textures, codes and scores are patterns that a test can recognise."""
    count = len(entries)
    first, second = np.triu_indices(count, 1)
    distances = (first * 7 + second * 3) % 11 / 40 + 0.2 * (first // 2 != second // 2)
    source = ExportSource(
        images=infos(*(names or [f"{index // 2:03}/eye{index}.jpg" for index in range(count)])),
        identities=[Identity(f"{index // 2:03}", "L") for index in range(count)],
        entries=entries,
        layer="mine",
        provenance="Edited with scores in view",
        texture=lambda index: Texture(np.full((64, 512), index, np.uint8), np.eye(64, 512, dtype=bool)),
        code=lambda index: (np.arange(1280).astype(np.uint8), None),
        table=lambda: {"f": np.full(count, 0.5), "z": [float("nan")] * count},
        protocol=lambda: protocol_of(changes.get("identities", source.identities)),
        pixels=lambda index: np.full(SHAPE, index, np.uint8),
        scores=lambda: iter([(first[part], second[part], distances[part]) for part in (slice(5), slice(5, None))]),
    )
    return replace(source, **changes)
