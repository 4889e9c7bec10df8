"""OSIRIS: the two contours in `_para.txt`, with `_mask` beside it as the iris region."""

import re

import numpy as np

from iris_studio.formats.claims import BOUNDARIES, Claim, ReaderOutput
from iris_studio.formats.curves import contour, points_of
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.tables import read_numbers
from iris_studio.geometry.boundaries import TAU, Contour
from iris_studio.geometry.segmentation import Segmentation

NAME = re.compile(r"_para\.txt$", re.IGNORECASE)
_POINTS = 256


def read(file: SourceFile) -> ReaderOutput:
    values = [value for line in read_numbers(file.text()) for value in line]
    counts = values[:2]
    if len(counts) < 2 or any(count < 0 or count % 1 for count in counts) or len(values) != 2 + 3 * sum(counts):
        raise Unreadable("it does not hold the points that its first two lines announce")
    if 0 in counts:
        yield Claim(NAME.sub("", file.path), file.name, {"failure": "OSIRIS found no contour"})
        return
    triples = np.split(points_of(values[2:], 3), [int(counts[0])])
    # OSIRIS's angles run anticlockwise.
    parts = {name: contour(each[:, :2], -each[:, 2]) for name, each in zip(BOUNDARIES, triples, strict=True)}
    yield Claim(NAME.sub("", file.path), file.name, parts)


def write(segmentation: Segmentation) -> bytes:
    """OSIRIS reads whole pixels only, so the points are rounded."""
    lines = []
    for boundary, rim in zip((segmentation.pupil, segmentation.limbus), segmentation.rims(_POINTS), strict=True):
        outline = boundary if isinstance(boundary, Contour) and not segmentation.origin else Contour.evenly(rim)
        triples = sorted(zip((-outline.angles % TAU).tolist(), outline.points.tolist(), strict=True))
        lines.append([f"{round(x)} {round(y)} {angle:.7g}" for angle, (x, y) in triples])
    return "".join([f"{len(line)}\n" for line in lines] + [" ".join(line) + "\n" for line in lines]).encode()
