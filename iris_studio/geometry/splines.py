"""Smooth lines through points, and distances from lines. Arrays of points have the shape (n, 2)."""

import numpy as np

STEPS = 12
"""The straight pieces that stand for the curve between two of its points."""
_TINY = 1e-12
_ALONG = np.arange(STEPS) / STEPS
_BEZIER = np.column_stack([(1 - _ALONG) ** 3, 3 * _ALONG * (1 - _ALONG) ** 2, 3 * _ALONG**2 * (1 - _ALONG), _ALONG**3])


def smooth_line(points: np.ndarray, *, closed: bool) -> np.ndarray:
    """A line without corners through the points, in their order. Every `STEPS`-th of its points is one of them.

    At each point it runs along the circle through that point and its two neighbours. So points on a circle give that
    circle, moving one changes only the two stretches on either side, and turning them all turns the line.
    """
    knots = points[:, 0] + 1j * points[:, 1]
    starts, ends = (knots, np.roll(knots, -1)) if closed else (knots[:-1], knots[1:])
    lengths, chords = np.abs(ends - starts), _unit(ends - starts)
    leaving = _unit(np.roll(chords, 1) * lengths + chords * np.roll(lengths, 1))
    arriving = np.roll(leaving, -1)
    if not closed and len(knots) > 2:
        # An end has one neighbour, and mirrors its direction in the chord, as an arc does.
        leaving[0], arriving[-1] = chords[0] ** 2 * arriving[0].conj(), chords[-1] ** 2 * leaving[-1].conj()

    def handle(tangents: np.ndarray) -> np.ndarray:
        return tangents * lengths * (2 / 3) / (1 + np.maximum((tangents * chords.conj()).real, 0))

    controls = np.column_stack([starts, starts + handle(leaving), ends - handle(arriving), ends])
    line = (controls[:, None] * _BEZIER).sum(axis=2).ravel()
    line = line if closed else np.append(line, knots[-1])
    return np.column_stack([line.real, line.imag])


def evenly_along(line: np.ndarray, count: int) -> np.ndarray:
    """`count` points at equal distances along a line, from its first to its last."""
    travelled = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
    wanted = np.linspace(0, travelled[-1], count)
    return np.column_stack([np.interp(wanted, travelled, axis) for axis in line.T])


def offsets_from(line: np.ndarray, point: np.ndarray | tuple[float, float]) -> np.ndarray:
    """The distance of a point from each straight piece of a line."""
    steps, offsets = np.diff(line, axis=0), point - line[:-1]
    along = ((offsets * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), _TINY)).clip(0, 1)
    return np.hypot(*(offsets - steps * along[:, None]).T)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.abs(vectors), _TINY)
