"""A layer's entries as plain arrays, which is how both the project file and the journal hold them."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.images import MAX_IMAGES, ImageInfo
from iris_studio.geometry.boundaries import Boundary, Contour, Ellipse, Lid, Parabola, Spline
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation
from iris_studio.project.store.damage import (
    Columns,
    Damaged,
    Deflated,
    numbers,
    require,
    stored_bytes,
    stored_numbers,
    texts,
)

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
    """Packed rows, checked to make sense. Raises `Damaged` if they do not.

    Deflated ones are inflated and checked when an entry is first unpacked, since most commands need one layer at most.
    """

    def __init__(self, columns: Columns, image_count: int) -> None:
        self.columns = {name: columns[name] for name in _COLUMNS if name in columns}
        self._images = numbers(columns, "image", (None,), "i")
        self.row_count = count = len(self._images)
        self._stored = {name: stored_numbers(columns, name, (count, width), "f") for name, width in _WIDTHS.items()}
        self._failures = texts(columns, "failure", count)
        self._stored_points = stored_numbers(columns, "contour_points", (None, 3), "f")
        self._mask_bytes = numbers(columns, "mask_bytes", (None,), "u")
        require(((self._images >= _ANCHOR_ROW) & (self._images < image_count)).all(), "unknown images")
        if not isinstance(self._stored["pupil"], Deflated):
            _ = self._table, self._points
        self.rows: list[int] = np.flatnonzero(self._images != _ANCHOR_ROW).tolist()
        """Those that are not anchors, in order."""
        self.images: list[int] = self._images[self.rows].tolist()

    @cached_property
    def _points(self) -> np.ndarray:
        points = np.asarray(self._stored_points)
        require(np.isfinite(points).all(), "bad contour points")
        return points

    @cached_property
    def _table(self) -> np.ndarray:
        parts = {name: np.asarray(part) for name, part in self._stored.items()}
        _check(parts, self._stored_points.shape[0])
        return np.hstack(list(parts.values()))

    def outlined(self) -> np.ndarray:
        """For each row, whether it has boundaries or a region."""
        pupils, regions = (np.asarray(self._stored[name]) for name in ("pupil", "region"))
        return (pupils[:, 0] != NO_CURVE) | (regions[:, 1] != 0)

    def require_sizes(self, known: Sequence[ImageInfo], outdated: Mapping[int, ImageInfo]) -> None:
        """Kernels check no bounds, so a mask must have its image's size."""
        for name in ("region", "noise"):
            masks = np.asarray(self._stored[name])
            masked = masks[:, 1] != 0
            infos = [outdated.get(image) or known[image] for image in self._images[masked].tolist()]
            sizes = [[info.height for info in infos], [info.width for info in infos]]
            require(masks[masked, 2:].T.tolist() == sizes, f"a {name} mask of another size than its image")

    def unpack(self, row: int) -> Entry:
        values = self._table[row].tolist()
        if values[0] == NO_CURVE:
            return Failure(self._failures[row], self._mask(*values[27:31]))
        (x, y, confidence), anchor = values[24:27], int(values[35])
        return Segmentation(
            *self._curves(values),
            None if math.isnan(x + y) else (x, y),
            self._mask(*values[27:31]),
            self._mask(*values[31:35]),
            None if math.isnan(confidence) else confidence,
            None if anchor < 0 else Segmentation(*self._curves(self._table[anchor].tolist())),
        )

    def _curves(self, values: list[float]) -> tuple[Any, Any, Any, Any]:
        curve = self._curve
        return curve(*values[:6]), curve(*values[6:12]), curve(*values[12:18]), curve(*values[18:24])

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


def _check(parts: Mapping[str, np.ndarray], point_count: int) -> None:
    bounded = parts["pupil"][:, 0] != NO_CURVE
    for name in CURVES:
        curves = parts[name][bounded]
        kinds = [ELLIPSE, CONTOUR] if name in CURVES[:2] else [NO_CURVE, ELLIPSE, PARABOLA, SPLINE]
        require((curves[:, :1] == kinds).any(axis=1).all() and np.isfinite(curves).all(), f"a bad {name}")
        kind, start, count = curves[(curves[:, 0] == CONTOUR) | (curves[:, 0] == SPLINE), :3].T
        listed = (start >= 0) & (count >= np.where(kind == SPLINE, 2, 3)) & (start + count <= point_count)
        require(listed.all(), f"a bad {name} contour")
    require(all(np.isfinite(parts[name]).all() for name in ("region", "noise", "anchor")), "a bad mask or anchor")
    anchors = parts["anchor"]
    require((anchors < len(bounded)).all() and bounded[anchors[anchors >= 0].astype(int)].all(), "bad anchors")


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
        try:
            return self._unpacked.get(image) or self._unpacked.setdefault(image, self._table.unpack(row))
        except Damaged as error:
            raise _damaged_layer(error) from error

    @cached_property
    def deflated(self) -> Columns:
        """Masks are zlib streams already."""
        return {
            name: Deflated.of(column)
            if isinstance(column, np.ndarray) and column.size and name != "mask_bytes"
            else column
            for name, column in packed_columns(self).items()
        }

    def outlined(self) -> list[int]:
        try:
            marked = self._table.outlined().tolist()
        except Damaged as error:
            raise _damaged_layer(error) from error
        return [image for image, row in self._rows.items() if row is not None and marked[row]]


def packed_columns(entries: Mapping[int, Entry]) -> Columns:
    return (isinstance(entries, PackedEntries) and entries.columns) or pack(entries.items())


def deflated_columns(entries: Mapping[int, Entry]) -> Columns:
    """`packed_columns` as the project file holds them."""
    if not isinstance(entries, PackedEntries):
        entries = PackedEntries(EntryTable(packed_columns(entries), MAX_IMAGES))  # Once deflated, they are not checked.
    return entries.deflated


def outlined(entries: Mapping[int, Entry]) -> list[int]:
    """The images whose entries have boundaries or a region. None is unpacked."""
    if isinstance(entries, PackedEntries):
        return entries.outlined()
    return [image for image, entry in entries.items() if isinstance(entry, Segmentation) or entry.region]


def entries_digest(entries: Mapping[int, Entry]) -> bytes:
    """Differs for any other entries, and unpacks none. Equal entries that are stored otherwise may differ too."""
    digest = hashlib.sha256()
    for name, column in packed_columns(entries).items():
        data = ascii(column).encode() if isinstance(column, list) else stored_bytes(column)
        digest.update(ascii((name, type(column), getattr(column, "dtype", None), len(data))).encode())
        digest.update(data)
    return digest.digest()


def _damaged_layer(error: Damaged) -> StudioError:
    return StudioError(f"A stored layer is damaged ({error}).")
