"""Two ellipses and up to two lids from an iris mask, so that a mask-only layer can be unwrapped and edited.

Rays from the largest hole find the mask's inner and outer edge. The outer edge is then explained by the limbus and
the lids together, each point belonging to the curve that cuts it off, so that a lid does not bend the limbus.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from iris_studio.base.kernels import fast_kernel, kernel
from iris_studio.geometry.boundaries import Ellipse, Parabola, Point, directions
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import ring_less_lids
from iris_studio.geometry.segmentation import Failure, Segmentation

_RAYS = 256
_FEWEST_POINTS = 24
_SPECK = 0.03
"""Pieces smaller than this share of the largest one are ignored."""
_SMALLEST_PUPIL = 0.08
"""In limbic radii. A smaller hole is a reflection."""
_LEAST_OVERLAP = 0.6
"""The F between the curves and the mask below which the mask is no ring."""
_STIFFNESS = 400.0
"""How firmly an ellipse is held round where its points leave the shape open."""
_LID_COST = 0.01
"""A lid must explain this share of the outline."""
_FLATNESS_COST = 1.5
_MOST_ARCHED, _MOST_SAGGING = -1.0, 0.3
"""The range of a lid's x² coefficient, in mean radii. The limbus itself has −0.5."""
_ROUNDS = 14
_NEVER = math.inf

# First guesses at which points are not on the ellipse: those with y below the first value or above the second,
# in mean radii from the outline's middle.
_PUPIL_STARTS = np.array([(-_NEVER, _NEVER), (0.0, _NEVER), (-_NEVER, 0.0)])
_LIMBUS_STARTS = np.array([
    (-_NEVER, _NEVER), (-0.6, _NEVER), (-0.2, _NEVER), (-_NEVER, 0.6),
    (-0.75, 0.75), (-0.5, 0.7), (-0.5, 0.5), (-0.15, 0.6), (-0.25, 0.25),
])  # fmt: skip


def fit_mask(mask: np.ndarray) -> Segmentation | Failure:
    """The curves that describe a boolean (height, width) iris mask. The result keeps the mask as its region."""
    mask = np.ascontiguousarray(mask, dtype=bool)
    if not mask.any():
        return Failure("the mask is empty")
    region = Mask.of(mask)
    try:
        return replace(_fit_curves(mask), region=region)
    except ValueError as error:
        return Failure(str(error), region)


def _fit_curves(mask: np.ndarray) -> Segmentation:
    # The edges are found within the mask's box, and a margin in which they fade out.
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    left, top, right, bottom = max(left - 3, 0), max(top - 3, 0), left + width + 3, top + height + 3
    pixels = _without_specks(np.ascontiguousarray(mask[top:bottom, left:right]).view(np.uint8))
    seed = _largest_hole(pixels)
    rays = directions(_RAYS)
    first, last = _crossings(pixels, seed[0], seed[1], rays)
    inner, outer = (((seed[0] + left, seed[1] + top) + reach[:, None] * rays)[reach > 0] for reach in (first, last))
    if min(len(inner), len(outer)) < _FEWEST_POINTS:
        raise ValueError("the mask is not a ring")
    pupil, _, _ = _fit_outline(inner, _PUPIL_STARTS, lids=False)
    curves = Segmentation(pupil, *_fit_outline(outer, _LIMBUS_STARTS, lids=True))
    if pupil.radius < _SMALLEST_PUPIL * curves.limbus.radius:
        raise ValueError("the mask has no hole for the pupil")
    drawn = ring_less_lids(curves, (mask.shape[0], mask.shape[1]))
    overlap = 2 * np.count_nonzero(drawn & mask) / (np.count_nonzero(drawn) + np.count_nonzero(mask))
    if curves.fault() or overlap < _LEAST_OVERLAP:
        raise ValueError("the mask is not a ring")
    return curves


def _without_specks(pixels: np.ndarray) -> np.ndarray:
    count, labels = cv2.connectedComponents(pixels)
    if count == 2:
        return pixels
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    return (areas >= _SPECK * areas.max()).view(np.uint8).take(labels)


def _largest_hole(pixels: np.ndarray) -> Point:
    """The point inside the mask's convex hull that lies deepest in a hole. The hull closes a pupil that is cut open."""
    left, top, width, height = cv2.boundingRect(pixels)
    step = 1 + max(width, height) // 128
    small = np.pad(pixels[top : top + height : step, left : left + width : step], 1)
    hull = np.zeros_like(small)
    if outlines := cv2.findContours(small, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(outlines)), 1)
    # Depth in the hull counts too, or a gap left by lashes could beat a small pupil.
    depth = cv2.distanceTransform(cv2.subtract(hull, small), cv2.DIST_L2, 3)
    _, deepest, _, (x, y) = cv2.minMaxLoc(depth * np.sqrt(cv2.distanceTransform(hull, cv2.DIST_L2, 3)))
    if deepest == 0 or depth[y, x] * step < 1.5:
        raise ValueError("the mask has no hole for the pupil")
    return float(left + (x - 1) * step), float(top + (y - 1) * step)


def _fit_outline(
    points: np.ndarray, starts: np.ndarray, *, lids: bool
) -> tuple[Ellipse, Parabola | None, Parabola | None]:
    """The ellipse, upper lid and lower lid whose common inside has `points` as its edge."""
    x, y = points.T
    middle = float(x.min() + x.max()) / 2, float(y.min() + y.max()) / 2
    x, y = x - middle[0], y - middle[1]
    unit = float(np.hypot(x, y).mean())
    x, y = x / unit, y / unit
    # For each curve, the last term − the others · coefficients is about the distance outwards from it.
    terms = np.zeros((3, 6, len(x)))
    terms[0, :4], terms[0, 5], terms[:, 4] = ((x * x - y * y) / 2, x * y, x, y), (x * x + y * y) / 2, 1
    terms[1:, 2:4], terms[1:, 5] = (x * x, x), (-y, y)
    owners = (y < starts[:, :1]) + 2 * (y > starts[:, 1:])
    coefficients, misses, used = np.zeros((len(starts), 3, 5)), np.zeros(owners.shape), np.zeros((len(starts), 3), bool)
    for start in range(len(starts)):
        _settle(
            terms[: 3 if lids else 1],
            max(0.6 / unit, 0.004),
            owners[start],
            coefficients[start],
            misses[start],
            used[start],
        )
    rims = {
        start: rim
        for start, conic in enumerate(coefficients[:, 0].tolist())
        if (rim := _ellipse_of(conic, middle, unit))
    }
    if not rims:
        raise ValueError("the mask is not a ring")
    squares = np.square(misses[[*rims]])
    ordered = np.sort(squares)
    least = (ordered[:, (len(x) - 1) // 2] + ordered[:, len(x) // 2]).min() / 2  # The median, at a fifth of the cost.
    tolerance = max(1 / unit, 3 * math.sqrt(least))
    oddness = [
        _LID_COST * sum(used[start].tolist()) + _FLATNESS_COST * math.log(rim.a / rim.b) ** 2
        for start, rim in rims.items()
    ]
    best = [*rims][((squares / (squares + tolerance**2)).mean(axis=1) + oddness).argmin()]

    def lid(curve: int, sign: int) -> Parabola | None:
        a, b, c = (sign * coefficients[best, curve, 2:]).tolist()
        return Parabola(a / unit, b, c * unit).moved(*middle) if used[best, curve] else None

    return rims[best], lid(1, -1), lid(2, 1)


def _ellipse_of(coefficients: list[float], middle: Point, unit: float) -> Ellipse | None:
    """None where the conic is no ellipse, or a flatter one than any view of an eye gives."""
    stretch, shear, p, q, level = coefficients
    flatness = math.hypot(stretch, shear)
    if not flatness < 0.8:
        return None
    x = ((1 + stretch) * p + shear * q) / (1 - flatness**2)
    y = (shear * p + (1 - stretch) * q) / (1 - flatness**2)
    square = 2 * level + p * x + q * y
    if not square > 0:
        return None
    a, b = unit * math.sqrt(square / (1 - flatness)), unit * math.sqrt(square / (1 + flatness))
    return Ellipse(middle[0] + unit * x, middle[1] + unit * y, a, b, math.atan2(shear, stretch) / 2 % math.pi)


@kernel
def _crossings(pixels: np.ndarray, x: float, y: float, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far along each ray the mask first begins and last ends; 0 where it does not, as at the frame."""
    height, width = pixels.shape
    first, last = np.zeros(len(rays)), np.zeros(len(rays))
    for ray in range(len(rays)):
        before = 0.0
        for step in range(1, height + width):
            u, v = x + step * rays[ray, 0], y + step * rays[ray, 1]
            if not (0 <= u < width - 1 and 0 <= v < height - 1):
                break
            column, row = np.uint32(u), np.uint32(v)
            corners = (
                pixels[row, column] + pixels[row, column + 1] + pixels[row + 1, column] + pixels[row + 1, column + 1]
            )
            if corners == 4 * before and (before == 0 or before == 1):
                continue
            u, v = u - column, v - row
            level = (1 - v) * ((1 - u) * pixels[row, column] + u * pixels[row, column + 1])
            level += v * ((1 - u) * pixels[row + 1, column] + u * pixels[row + 1, column + 1])
            if (level >= 0.5) != (before >= 0.5):
                crossing = step - (level - 0.5) / (level - before)
                last[ray] = crossing if level < 0.5 else 0.0
                if first[ray] == 0:
                    first[ray] = crossing
            before = level
    return first, last


@fast_kernel
def _settle(
    terms: np.ndarray, finest: float, owners: np.ndarray, coefficients: np.ndarray, misses: np.ndarray, used: np.ndarray
) -> None:
    """In turn, fit each curve to its points and give each point to the curve that it is farthest outside of.

    Fills in the coefficients (3, 5), each point's distance from its curve, and which curves are in use.
    The innermost loops run along the points, so that they vectorise.
    """
    curves, _, count = terms.shape
    system, weights, own_weights = np.zeros((5, 6)), np.ones(count), np.ones(count)
    tolerance = 0.05
    for turn in range(_ROUNDS):
        for curve in range(curves):
            members = 0
            for point in range(count):
                own_weights[point] = weights[point] * (owners[point] == curve)
                members += owners[point] == curve
            used[curve] = curve == 0 or members >= 6
            if not used[curve]:
                continue
            system[:] = 0
            for i in range(2 if curve else 0, 5):
                for j in range(i, 6):
                    total = 0.0
                    for point in range(count):
                        total += own_weights[point] * terms[curve, i, point] * terms[curve, j, point]
                    system[i, j] = total
                    if j < 5:
                        system[j, i] = total
            for i in range(5):
                system[i, i] += _STIFFNESS * tolerance**2 if i < 2 else 1e-9
            _eliminate(system)
            for i in range(5):
                coefficients[curve, i] = system[i, 5]
            used[curve] = curve == 0 or turn < _ROUNDS // 2 or _MOST_ARCHED < coefficients[curve, 2] < _MOST_SAGGING
        misses[:] = -np.inf
        for curve in range(curves):
            if used[curve]:
                c, t = coefficients[curve], terms[curve]
                c0, c1, c2, c3, c4 = c[0], c[1], c[2], c[3], c[4]
                for point in range(count):
                    outside = t[5, point] - (
                        c0 * t[0, point] + c1 * t[1, point] + c2 * t[2, point] + c3 * t[3, point] + c4
                    )
                    owners[point] = curve if outside > misses[point] else owners[point]
                    misses[point] = outside if outside > misses[point] else misses[point]
        spread = 0.0
        for point in range(count):
            doubt = 1 + misses[point] * misses[point] / (4 * tolerance * tolerance)
            weights[point] = 1 / (doubt * doubt)
            spread += abs(misses[point]) if abs(misses[point]) < tolerance else tolerance
        tolerance = max(finest, 1.5 * spread / count, 0.6 * tolerance)


@kernel
def _eliminate(system: np.ndarray) -> None:
    """Solve positive definite equations in place, leaving the answer in the last column. LAPACK would load SciPy."""
    size = len(system)
    for pivot in range(size):
        for j in range(size, pivot - 1, -1):
            system[pivot, j] /= system[pivot, pivot]
        for i in range(size):
            if i != pivot:
                for j in range(size, pivot - 1, -1):
                    system[i, j] -= system[i, pivot] * system[pivot, j]
