"""A layer's entries as plain arrays, which is how both the project file and the journal hold them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.boundaries import Boundary, Contour, Ellipse, Lid, Parabola, Spline
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation
from iris_studio.project.store.damage import Columns, numbers, require, texts

NO_CURVE, ELLIPSE, CONTOUR, PARABOLA, SPLINE = range(5)
CURVES = ("pupil", "limbus", "upper_lid", "lower_lid")
_WIDTHS = dict.fromkeys(CURVES, 6) | {"origin": 2, "confidence": 1, "region": 4, "noise": 4, "anchor": 1}
_EDGES = np.cumsum([0, *_WIDTHS.values()]).tolist()
_COLUMNS = (*_WIDTHS, "image", "failure", "contour_points", "mask_bytes")
_ANCHOR_ROW = -1


class _Packer:
    def __init__(self) -> None:
        self.images: list[int] = []
        self.rows: list[list[float]] = []
        self.failures: list[str] = []
        self.points: list[np.ndarray] = []
        self.point_count = 0
        self.mask_bytes = bytearray()
        self._mask_starts: dict[bytes, int] = {}

    def add(self, image: int, entry: Entry) -> None:
        require(isinstance(entry, Segmentation | Failure), f"a {type(entry).__name__} in place of an entry")
        anchor, origin, confidence = (getattr(entry, name, None) for name in ("anchor", "origin", "confidence"))
        if anchor:
            self.add(_ANCHOR_ROW, anchor)
        row = [value for name in CURVES for value in self._curve(getattr(entry, name, None))]
        row += origin or (math.nan, math.nan)
        row.append(math.nan if confidence is None else confidence)
        row += self._mask(getattr(entry, "region", None)) + self._mask(getattr(entry, "noise", None))
        row.append(len(self.rows) - 1 if anchor else -1)
        self.images.append(image)
        self.rows.append(row)
        self.failures.append(str(entry.reason) if isinstance(entry, Failure) else "")

    def _curve(self, curve: Boundary | Lid | None) -> tuple[float, ...]:
        if isinstance(curve, Ellipse):
            return ELLIPSE, curve.x, curve.y, curve.a, curve.b, curve.tilt
        if isinstance(curve, Parabola):
            return PARABOLA, curve.a, curve.b, curve.c, 0, 0
        if isinstance(curve, Contour):
            return self._listed(CONTOUR, np.column_stack([curve.points, curve.angles]))
        if isinstance(curve, Spline):
            return self._listed(SPLINE, np.column_stack([curve.points, np.zeros(len(curve.points))]))
        return NO_CURVE, 0, 0, 0, 0, 0

    def _listed(self, kind: int, points: np.ndarray) -> tuple[float, ...]:
        self.points.append(points)
        self.point_count += len(points)
        return kind, self.point_count - len(points), len(points), 0, 0, 0

    def _mask(self, mask: Mask | None) -> list[float]:
        if mask is None:
            return [0, 0, 0, 0]
        # The versions of one image mostly share their masks.
        if mask.packed not in self._mask_starts:
            self._mask_starts[mask.packed] = len(self.mask_bytes)
            self.mask_bytes += mask.packed
        return [self._mask_starts[mask.packed], len(mask.packed), mask.height, mask.width]


def pack(entries: Iterable[tuple[int, Entry]]) -> Columns:
    """One row for each (image, entry), and one before it for its anchor, if it has one."""
    packer = _Packer()
    for image, entry in entries:
        packer.add(image, entry)
    rows = np.array(packer.rows, np.float64).reshape(-1, _EDGES[-1])
    return {
        **dict(zip(_WIDTHS, np.split(rows, _EDGES[1:-1], axis=1), strict=True)),
        "image": np.array(packer.images, np.int32),
        "failure": packer.failures,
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


class EntryTable:
    """Packed rows, checked to make sense. Raises `Damaged` if they do not."""

    def __init__(self, columns: Columns, image_count: int) -> None:
        self.columns = {name: columns[name] for name in _COLUMNS if name in columns}
        self._images = numbers(columns, "image", (None,), "i")
        count = len(self._images)
        self._parts = {name: numbers(columns, name, (count, width), "f") for name, width in _WIDTHS.items()}
        self._table = np.hstack(list(self._parts.values()))
        self._failures = texts(columns, "failure", count)
        self._points = numbers(columns, "contour_points", (None, 3), "f")
        self._mask_bytes = numbers(columns, "mask_bytes", (None,), "u")
        require(((self._images >= _ANCHOR_ROW) & (self._images < image_count)).all(), "unknown images")
        self._check()
        self.rows: list[int] = np.flatnonzero(self._images != _ANCHOR_ROW).tolist()
        """Those that are not anchors, in order."""
        self.images: list[int] = self._images[self.rows].tolist()

    def require_sizes(self, known: Sequence[ImageInfo], outdated: Mapping[int, ImageInfo]) -> None:
        """Kernels check no bounds, so a mask must have its image's size."""
        for name in ("region", "noise"):
            masked = self._parts[name][:, 1] != 0
            infos = [outdated.get(image) or known[image] for image in self._images[masked].tolist()]
            sizes = [[info.height for info in infos], [info.width for info in infos]]
            require(self._parts[name][masked, 2:].T.tolist() == sizes, f"a {name} mask of another size than its image")

    def _check(self) -> None:
        require(np.isfinite(self._points).all(), "bad contour points")
        bounded = self._parts["pupil"][:, 0] != NO_CURVE
        for name in CURVES:
            curves = self._parts[name][bounded]
            kinds = [ELLIPSE, CONTOUR] if name in CURVES[:2] else [NO_CURVE, ELLIPSE, PARABOLA, SPLINE]
            require(np.isin(curves[:, 0], kinds).all() and np.isfinite(curves).all(), f"a bad {name}")
            kind, start, count = curves[np.isin(curves[:, 0], [CONTOUR, SPLINE]), :3].T
            listed = (start >= 0) & (count >= np.where(kind == SPLINE, 2, 3)) & (start + count <= len(self._points))
            require(listed.all(), f"a bad {name} contour")
        require(np.isfinite(self._table[:, _EDGES[-4] :]).all(), "a bad mask or anchor")
        anchors = self._parts["anchor"]
        require((anchors < len(bounded)).all() and bounded[anchors[anchors >= 0].astype(int)].all(), "bad anchors")

    def unpack(self, row: int) -> Entry:
        values = self._table[row].tolist()
        if values[0] == NO_CURVE:
            return Failure(self._failures[row], self._mask(*values[27:31]))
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
        if kind in (CONTOUR, SPLINE):
            points = self._points[int(values[0]) : int(values[0] + values[1])]
            return (
                Spline.through(points[:, :2]) if kind == SPLINE else Contour(points[:, :2].copy(), points[:, 2].copy())
            )
        return Ellipse(*values) if kind == ELLIPSE else Parabola(*values[:3]) if kind == PARABOLA else None

    def _mask(self, start: float, length: float, height: float, width: float) -> Mask | None:
        if not length:
            return None
        return Mask(int(height), int(width), self._mask_bytes[int(start) : int(start + length)].tobytes())


class PackedEntries(Mapping[int, Any]):
    """Unpacks each entry when it is first asked for, so that a large project opens as fast as a small one."""

    def __init__(self, table: EntryTable, rows: dict[int, int | None] | None = None) -> None:
        """`rows` picks a row, or None, for each image. By default it is the whole table."""
        self.columns = table.columns if rows is None else None
        self._table = table
        self._rows = dict(zip(table.images, table.rows, strict=True)) if rows is None else rows
        self._unpacked: dict[int, Any] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows)

    def __contains__(self, image: object) -> bool:
        return image in self._rows

    def __getitem__(self, image: int) -> Any:
        if (row := self._rows[image]) is None:
            return None
        return self._unpacked.get(image) or self._unpacked.setdefault(image, self._table.unpack(row))


def packed_columns(entries: Mapping[int, Entry]) -> Columns:
    return (isinstance(entries, PackedEntries) and entries.columns) or pack(entries.items())
