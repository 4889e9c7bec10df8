"""IRISSEG-EP's points, which USIT's `manuseg` reads: a file per curve, a point per line."""

import re

import numpy as np

from iris_studio.formats.claims import BOUNDARIES, LIDS, Claim, ReaderOutput
from iris_studio.formats.curves import ellipse_through, lid_through, points_of
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.tables import read_numbers
from iris_studio.geometry.boundaries import lid_line
from iris_studio.geometry.segmentation import Segmentation

CURVES = {"inner": "pupil", "outer": "limbus", "upper": "upper_lid", "lower": "lower_lid"}
_CURVE = rf"({'|'.join(CURVES)})(?:[-_.]?(?:eye)?lid)?"
NAME = re.compile(rf"[-_./]{_CURVE}\.txt$|/{_CURVE}(?=/[^/]+\.txt$)", re.IGNORECASE)
"""`x.inner.txt`, `x/inner.txt` or `inner/x.txt`."""
_POINTS, _CHOICES = 32, 128


def read(file: SourceFile) -> ReaderOutput:
    named = [*NAME.finditer(file.path)][-1:]
    if not named:
        raise Unreadable("its name does not end in .inner.txt, .outer.txt, .upper.txt or .lower.txt")
    name = CURVES[(named[0][1] or named[0][2]).lower()]
    rows = read_numbers(file.text())
    if any(len(row) != 2 for row in rows):
        raise Unreadable("each line needs two numbers, x and y")
    path = file.path[: named[0].start()] + file.path[named[0].end() :]
    if rows:
        yield Claim(path, file.name, {name: (lid_through if name in LIDS else ellipse_through)(points_of(rows))})
    elif name in BOUNDARIES:
        raise Unreadable("it holds no points")


def write(segmentation: Segmentation) -> list[bytes | None]:
    """The files in the order of `CURVES`."""
    count = _POINTS * _CHOICES
    curves: list[np.ndarray | None] = [segmentation.pupil.sample(count), segmentation.limbus.sample(count)]
    for lid, upper in ((segmentation.upper_lid, True), (segmentation.lower_lid, False)):
        curves.append(lid_line(lid, segmentation.limbus, count, upper=upper) if lid else None)
    return [None if points is None else _lines(points) for points in curves]


def _lines(points: np.ndarray) -> bytes:
    """`manuseg` truncates decimals. So each stretch of the curve gives the point that this moves least."""
    stretches = points.round(5).reshape(_POINTS, _CHOICES, 2)
    least = np.abs(stretches - np.trunc(stretches)).sum(axis=2).argmin(axis=1)
    return "".join(f"{x:.5f} {y:.5f}\n" for x, y in stretches[np.arange(_POINTS), least]).encode()
