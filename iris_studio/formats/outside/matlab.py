"""Circles in MATLAB files: IRISSEG-CC's ground truth, and the output of Masek's code. Both count pixels from 1."""

import math
import re

import numpy as np

from iris_studio.formats.claims import Claim, Parts, ReaderOutput
from iris_studio.formats.curves import ellipse
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.outside.mat_files import read_variables
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sources import SourceFile
from iris_studio.geometry.masks import Mask

MASEK_NAME = re.compile(r"-houghpara\.mat$", re.IGNORECASE)
_ENDING = re.compile(r"(?:-houghpara|_(?:segmentation|iris|eyelids)_circles)?\.mat$", re.IGNORECASE)
_X_FIRST = {
    "pupil": "pupil",
    "pupil_circle": "pupil",
    "iris": "limbus",
    "sclera_circle": "limbus",
    "upper_eyelid": "upper_lid",
    "lower_eyelid": "lower_lid",
}
_ROW_FIRST = {
    ("circlepupil",): "pupil",
    ("circleiris",): "limbus",
    ("CC_PUPIL", "RADIO_PUPIL"): "pupil",
    ("CC_SCLERA", "RADIO_SCLERA"): "limbus",
}
_NOISE = "imagewithnoise"
_WANTED = {*_X_FIRST, *(name for names in _ROW_FIRST for name in names), _NOISE}
_MAX_BYTES = 1 << 28


def read(file: SourceFile) -> ReaderOutput:
    variables = {
        name: each
        for name, each in read_variables(file.read(), _WANTED.__contains__, _MAX_BYTES).items()
        if each.dtype.kind != "U"
    }
    parts: Parts = {}
    for names, curve in [*(((name,), curve) for name, curve in _X_FIRST.items()), *_ROW_FIRST.items()]:
        values = [value for name in names if name in variables for value in variables[name].ravel()[:4].tolist()]
        if not values or all(map(math.isnan, values)):
            continue
        if len(values) != 3:
            raise Unreadable(f"{' and '.join(names)} should hold a centre and a radius")
        x, y = values[1::-1] if names in _ROW_FIRST else values[:2]
        if values[2] > 0 or not curve.endswith("lid"):
            parts[curve] = ellipse(x - 1, y - 1, values[2], values[2])
    if not parts:
        raise Unreadable("it holds none of the circles of IRISSEG-CC or of Masek's code")
    noise = Mask.of(np.isnan(variables[_NOISE])) if _NOISE in variables and variables[_NOISE].ndim == 2 else None

    def with_noise(image: ImageInfo) -> Parts:
        if noise and (noise.width, noise.height) != (image.width, image.height):
            raise Unreadable(f"it was made from an image of {noise.width} × {noise.height} pixels")
        return {**parts, "noise": noise}

    yield Claim(_ENDING.sub("", file.path), file.name, with_noise if noise else parts)
