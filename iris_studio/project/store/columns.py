"""A layer's entries as plain arrays, which is how both the project file and the journal hold them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.boundaries import Boundary, Contour, Ellipse, Lid, Parabola
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation

Columns = dict[str, np.ndarray]

NO_CURVE, ELLIPSE, CONTOUR, PARABOLA = range(4)
CURVES = ("pupil", "limbus", "upper_lid", "lower_lid")
_WIDTHS = dict.fromkeys(CURVES, 6) | {"origin": 2, "confidence": 1, "region": 4, "noise": 4, "anchor": 1}
_EDGES = np.cumsum([0, *_WIDTHS.values()]).tolist()
_ANCHOR_ROW = -1


def text_array(texts: list[str]) -> np.ndarray:
    """Fixed-width UTF-8, which, unlike variable-width text, HDF5 can checksum."""
    return np.array([text.encode(errors="surrogateescape") for text in texts], dtype=np.bytes_)


def text_list(array: np.ndarray) -> list[str]:
    return [text.decode(errors="surrogateescape") for text in array.tolist()]


class _Packer:
    def __init__(self) -> None:
        self.images: list[int] = []
        self.rows: list[list[float]] = []
        self.failures: list[str] = []
        self.points: list[np.ndarray] = []
        self.point_count = 0
        self.mask_bytes = bytearray()

    def add(self, image: int, entry: Entry) -> None:
        if isinstance(entry, Failure):
            row = [0.0] * 24 + [math.nan] * 3 + self._mask(entry.region) + self._mask(None) + [-1]
        else:
            if entry.anchor:
                self.add(_ANCHOR_ROW, entry.anchor)
            row = [value for name in CURVES for value in self._curve(getattr(entry, name))]
            row += entry.origin or (math.nan, math.nan)
            row.append(math.nan if entry.confidence is None else entry.confidence)
            row += self._mask(entry.region) + self._mask(entry.noise) + [len(self.rows) - 1 if entry.anchor else -1]
        self.images.append(image)
        self.rows.append(row)
        self.failures.append(entry.reason if isinstance(entry, Failure) else "")

    def _curve(self, curve: Boundary | Lid | None) -> tuple[float, ...]:
        if isinstance(curve, Ellipse):
            return ELLIPSE, curve.x, curve.y, curve.a, curve.b, curve.tilt
        if isinstance(curve, Parabola):
            return PARABOLA, curve.a, curve.b, curve.c, 0, 0
        if isinstance(curve, Contour):
            self.points.append(np.column_stack([curve.points, curve.angles]))
            self.point_count += len(curve.points)
            return CONTOUR, self.point_count - len(curve.points), len(curve.points), 0, 0, 0
        return NO_CURVE, 0, 0, 0, 0, 0

    def _mask(self, mask: Mask | None) -> list[float]:
        if mask is None:
            return [0, 0, 0, 0]
        self.mask_bytes += mask.packed
        return [len(self.mask_bytes) - len(mask.packed), len(mask.packed), mask.height, mask.width]


def pack(entries: Mapping[int, Entry]) -> Columns:
    if isinstance(entries, PackedEntries):
        return entries.columns
    packer = _Packer()
    for image, entry in entries.items():
        packer.add(image, entry)
    rows = np.array(packer.rows, np.float64).reshape(-1, _EDGES[-1])
    return dict(zip(_WIDTHS, np.split(rows, _EDGES[1:-1], axis=1), strict=True)) | {
        "image": np.array(packer.images, np.int32),
        "failure": text_array(packer.failures),
        "contour_points": np.concatenate([np.empty((0, 3)), *packer.points]),
        "mask_bytes": np.frombuffer(packer.mask_bytes, np.uint8),
    }


def entry_bytes(entry: Entry | None) -> bytes:
    """Equal for equal entries, in any process: the stuff of cache keys."""
    if entry is None:
        return b""
    packer = _Packer()
    packer.add(0, entry)
    return b"".join(
        [np.array(packer.rows, np.float64).tobytes(), *map(np.ndarray.tobytes, packer.points), packer.mask_bytes]
    )


class PackedEntries(Mapping[int, Entry]):
    """Unpacks each entry when it is first asked for, so that a large project opens as fast as a small one."""

    def __init__(self, columns: Columns, images: Sequence[ImageInfo]) -> None:
        """Raises ValueError or KeyError for arrays that make no sense."""
        self.columns = columns
        _check(columns, images)
        self._table = np.hstack([columns[name] for name in _WIDTHS])
        self._rows = dict(zip(columns["image"].tolist(), range(len(self._table)), strict=True))
        self._rows.pop(_ANCHOR_ROW, None)
        self._unpacked: dict[int, Entry] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows)

    def __contains__(self, image: object) -> bool:
        return image in self._rows

    def __getitem__(self, image: int) -> Entry:
        return self._unpacked.get(image) or self._unpacked.setdefault(image, self._unpack(self._rows[image]))

    def _unpack(self, row: int) -> Entry:
        values = self._table[row].tolist()
        if values[0] == NO_CURVE:
            return Failure(text_list(self.columns["failure"][row : row + 1])[0], self._mask(*values[27:31]))
        (x, y, confidence), anchor = values[24:27], int(values[35])
        return Segmentation(
            **self._curves(values),
            origin=None if math.isnan(x + y) else (x, y),
            region=self._mask(*values[27:31]),
            noise=self._mask(*values[31:35]),
            confidence=None if math.isnan(confidence) else confidence,
            anchor=None if anchor < 0 else Segmentation(**self._curves(self._table[anchor].tolist())),
        )

    def _curves(self, values: list[float]) -> dict[str, Any]:
        return {name: self._curve(*values[6 * place : 6 * place + 6]) for place, name in enumerate(CURVES)}

    def _curve(self, kind: float, *values: float) -> Boundary | Lid | None:
        if kind == CONTOUR:
            points = self.columns["contour_points"][int(values[0]) : int(values[0] + values[1])]
            return Contour(points[:, :2].copy(), points[:, 2].copy())
        return Ellipse(*values) if kind == ELLIPSE else Parabola(*values[:3]) if kind == PARABOLA else None

    def _mask(self, start: float, length: float, height: float, width: float) -> Mask | None:
        if not length:
            return None
        return Mask(int(height), int(width), self.columns["mask_bytes"][int(start) : int(start + length)].tobytes())


def _check(columns: Columns, known: Sequence[ImageInfo]) -> None:
    images, points, anchors = columns["image"], columns["contour_points"], columns["anchor"]
    require(all(columns[name].shape == (len(images), width) for name, width in _WIDTHS.items()), "uneven columns")
    require(columns["failure"].shape == images.shape and columns["failure"].dtype.kind == "S", "bad failures")
    require(images.dtype.kind == "i" and ((images >= _ANCHOR_ROW) & (images < len(known))).all(), "unknown images")
    require(points.shape[1:] == (3,) and np.isfinite(points).all(), "bad contour points")
    bounded = columns["pupil"][:, 0] != NO_CURVE
    for name in CURVES:
        curves = columns[name][bounded]
        kinds = (ELLIPSE, CONTOUR) if name in CURVES[:2] else (NO_CURVE, ELLIPSE, PARABOLA)
        require(np.isin(curves[:, 0], kinds).all() and np.isfinite(curves).all(), f"a bad {name}")
        start, count = curves[curves[:, 0] == CONTOUR, 1:3].T
        require(((start >= 0) & (count >= 3) & (start + count <= len(points))).all(), f"a bad {name} contour")
    require((anchors < len(images)).all() and bounded[anchors[anchors >= 0].astype(int)].all(), "bad anchors")
    for name in ("region", "noise"):
        masked = columns[name][:, 1] != 0
        require(np.isfinite(columns[name]).all(), f"a bad {name} mask")
        infos = [known[image] for image in images[masked].tolist()]
        sizes = [[info.height for info in infos], [info.width for info in infos]]
        require(columns[name][masked, 2:].T.tolist() == sizes, f"a {name} mask of another size than its image")


def require(condition: object, fault: str) -> None:
    """For checks of stored data, whose readers turn the ValueError into a message that names the file."""
    if not condition:
        raise ValueError(fault)
