"""Two ellipses and up to two lids from an iris mask, so that a mask-only layer can be unwrapped and edited.

Rays from the largest hole find the mask's inner and outer edge. The outer edge is then explained by the limbus and
the lids together, each point belonging to the curve that cuts it off, so that a lid does not bend the limbus.
"""

import math

import cv2
import numpy as np

from iris_studio.base.kernels import fast_kernel, kernel
from iris_studio.geometry.boundaries import Ellipse, Parabola, Point, directions
from iris_studio.geometry.masks import Mask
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
_SETTLED = 0.05
"""A fit has ended when no coefficient moves by this share of the finest tolerance."""
_NEVER = math.inf
_GRID = 24
"""The points per limbic radius at which the curves are compared with the mask."""

# First guesses at which points are not on the ellipse: those with y below the first value or above the second,
# in mean radii from the outline's middle.
_PUPIL_STARTS = np.array([(-_NEVER, _NEVER), (0.0, _NEVER), (-_NEVER, 0.0)])
_LIMBUS_STARTS = np.array([
    (-_NEVER, _NEVER), (-0.6, _NEVER), (-0.2, _NEVER), (-_NEVER, 0.6),
    (-0.75, 0.75), (-0.5, 0.7), (-0.5, 0.5), (-0.15, 0.6), (-0.25, 0.25),
])  # fmt: skip


def fit_mask(mask: np.ndarray | Mask) -> Segmentation | Failure:
    """The curves that describe a boolean (height, width) iris mask. The result keeps the mask as its region."""
    pixels = mask.pixels() if isinstance(mask, Mask) else np.ascontiguousarray(mask, dtype=bool)
    if not pixels.any():
        return Failure("the mask is empty")
    region = mask if isinstance(mask, Mask) else Mask.of(pixels)
    try:
        return Segmentation(*_fit_curves(pixels.view(np.uint8)), region=region)
    except ValueError as error:
        return Failure(str(error), region)


def _fit_curves(mask: np.ndarray) -> tuple[Ellipse, Ellipse, Parabola | None, Parabola | None]:
    # The edges are found within the mask's box, and a margin in which they fade out.
    left, top, width, height = cv2.boundingRect(mask)
    left, top, right, bottom = max(left - 3, 0), max(top - 3, 0), left + width + 3, top + height + 3
    pixels = _without_specks(np.ascontiguousarray(mask[top:bottom, left:right]))
    x, y = _largest_hole(pixels)
    curves = np.full((4, 5), np.nan)
    overlap = _fit_ring(mask, pixels, left, top, x, y, directions(_RAYS), curves)
    if math.isnan(overlap):
        raise ValueError("the mask is not a ring")
    inner, outer, *lids = curves.tolist()
    pupil, limbus = Ellipse(*inner), Ellipse(*outer)
    if pupil.radius < _SMALLEST_PUPIL * limbus.radius:
        raise ValueError("the mask has no hole for the pupil")
    if overlap < _LEAST_OVERLAP or Segmentation(pupil, limbus).fault():
        raise ValueError("the mask is not a ring")
    upper, lower = (None if math.isnan(a) else Parabola(a, b, c).moved(dx, dy) for a, b, c, dx, dy in lids)
    return pupil, limbus, upper, lower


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
    small = cv2.copyMakeBorder(
        pixels[top : top + height : step, left : left + width : step], 1, 1, 1, 1, cv2.BORDER_CONSTANT
    )
    hull = np.zeros(small.shape, np.uint8)
    if outlines := cv2.findContours(small, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(outlines)), 1)
    # Depth in the hull counts too, or a gap left by lashes could beat a small pupil.
    depth = cv2.distanceTransform(cv2.subtract(hull, small), cv2.DIST_L2, 3)
    _, deepest, _, (x, y) = cv2.minMaxLoc(depth * np.sqrt(cv2.distanceTransform(hull, cv2.DIST_L2, 3)))
    if deepest == 0 or depth[y, x] * step < 1.5:
        raise ValueError("the mask has no hole for the pupil")
    return float(left + (x - 1) * step), float(top + (y - 1) * step)


@kernel
def _fit_ring(
    mask: np.ndarray, pixels: np.ndarray, left: int, top: int, x: float, y: float, rays: np.ndarray, curves: np.ndarray
) -> float:
    """Fit the edges that rays from (x, y) find in `pixels`, which is the mask from (left, top) on.

    Fills in `curves` (4, 5) with the pupil, the limbus and the lids, as `_fit_outline` gives them.
    Returns their F against the mask, or NaN if no ellipses fit.
    """
    first, last = _crossings(pixels, x, y, rays)
    _fit_outline(_points(x + left, y + top, first, rays), _PUPIL_STARTS, curves[:1])
    _fit_outline(_points(x + left, y + top, last, rays), _LIMBUS_STARTS, curves[1:])
    return math.nan if math.isnan(curves[0, 0] + curves[1, 0]) else _overlap(mask, curves)


@kernel
def _points(x: float, y: float, reaches: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """(points, 2), for the rays that found an edge."""
    points, count = np.empty(rays.shape), 0
    for ray in range(len(rays)):
        points[count, 0], points[count, 1] = x + reaches[ray] * rays[ray, 0], y + reaches[ray] * rays[ray, 1]
        count += reaches[ray] > 0
    return points[:count]


@kernel
def _fit_outline(points: np.ndarray, starts: np.ndarray, curves: np.ndarray) -> None:
    """The ellipse and, if `curves` has three rows, the upper and lower lid whose common inside has this edge.

    An ellipse's row has the fields of `Ellipse`. A lid's has those of `Parabola`, and then how far to move it.
    A curve that is not found is left as it is.
    """
    if len(points) < _FEWEST_POINTS:
        return
    x, y = points[:, 0], points[:, 1]
    count, middle_x, middle_y, unit = len(x), _middle(x), _middle(y), 0.0
    for point in range(count):
        unit += math.sqrt((x[point] - middle_x) ** 2 + (y[point] - middle_y) ** 2) / count
    # For each curve, the last term − the others · coefficients is about the distance outwards from it.
    terms = np.zeros((len(curves), 6, count))
    for point in range(count):
        u, v = (x[point] - middle_x) / unit, (y[point] - middle_y) / unit
        for term, value in enumerate(((u * u - v * v) / 2, u * v, u, v, 1.0, (u * u + v * v) / 2)):
            terms[0, term, point] = value
        for lid in range(1, len(curves)):
            for term, value in enumerate((u * u, u, 1.0, v if lid == 2 else -v)):
                terms[lid, term + 2, point] = value

    coefficients, misses = np.zeros((len(starts), 3, 5)), np.zeros((len(starts), count))
    used, owners = np.zeros((len(starts), 3), np.bool_), np.empty(count, np.int64)
    tolerance = math.inf
    for start in range(len(starts)):
        for point in range(count):
            owners[point] = (terms[0, 3, point] < starts[start, 0]) + 2 * (terms[0, 3, point] > starts[start, 1])
        _settle(terms, max(0.6 / unit, 0.004), owners, coefficients[start], misses[start], used[start])
        if not math.isnan(_ellipse_of(coefficients[start, 0])[2]):
            tolerance = min(tolerance, 3 * _median_size(misses[start], 1 / (3 * unit)))

    least, best = math.inf, -1
    for start in range(len(starts)):
        _, _, a, b, _ = _ellipse_of(coefficients[start, 0])
        cost = _LID_COST * (used[start, 1] + used[start, 2]) + _FLATNESS_COST * math.log(a / b) ** 2
        for miss in misses[start]:
            cost += miss * miss / (miss * miss + tolerance * tolerance) / count
        if cost < least:
            least, best = cost, start
    if best < 0:
        return
    u, v, a, b, tilt = _ellipse_of(coefficients[best, 0])
    for field, value in enumerate((middle_x + unit * u, middle_y + unit * v, unit * a, unit * b, tilt)):
        curves[0, field] = value
    for lid in range(1, len(curves)):
        if used[best, lid]:
            sign, own = 2 * lid - 3, coefficients[best, lid]
            for field, value in enumerate(
                (sign * own[2] / unit, sign * own[3], sign * own[4] * unit, middle_x, middle_y)
            ):
                curves[lid, field] = value


@kernel
def _middle(values: np.ndarray) -> float:
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    return (low + high) / 2


@kernel
def _median_size(misses: np.ndarray, least: float) -> float:
    """The median of their sizes, or `least` if that is more. Bisection compiles far faster than a sort."""
    low, high = least, 2.0
    for turn in range(24):
        tried, within = (low + high) / 2 if turn else least, 0
        for point in range(len(misses)):
            within += abs(misses[point]) <= tried
        low, high = (low, tried) if 2 * within >= len(misses) else (tried, high)
        if low == high:
            break
    return high


@kernel
def _ellipse_of(conic: np.ndarray) -> tuple[float, float, float, float, float]:
    """The fields of `Ellipse`. NaN where the conic is no ellipse, or a flatter one than any view of an eye gives."""
    stretch, shear, p, q, level = conic[0], conic[1], conic[2], conic[3], conic[4]
    flatness = math.sqrt(stretch * stretch + shear * shear)
    x = ((1 + stretch) * p + shear * q) / (1 - flatness**2)
    y = (shear * p + (1 - stretch) * q) / (1 - flatness**2)
    square = 2 * level + p * x + q * y
    square = square if flatness < 0.8 and square > 0 else math.nan
    a, b = math.sqrt(square / (1 - flatness)), math.sqrt(square / (1 + flatness))
    return x, y, a, b, math.atan2(shear, stretch) / 2 % math.pi


@kernel
def _overlap(mask: np.ndarray, curves: np.ndarray) -> float:
    """The F between the mask and the curves of `_fit_ring`, on a grid."""
    step, hits, total = max(int(curves[1, 3] / _GRID), 1), 0, 0
    cos, sin = (math.cos(curves[0, 4]), math.cos(curves[1, 4])), (math.sin(curves[0, 4]), math.sin(curves[1, 4]))
    for y in range(step // 2, mask.shape[0], step):
        for x in range(step // 2, mask.shape[1], step):
            drawn = True
            for rim in range(2):
                u, v = x - curves[rim, 0], y - curves[rim, 1]
                along, across = (
                    (u * cos[rim] + v * sin[rim]) * curves[rim, 3],
                    (v * cos[rim] - u * sin[rim]) * curves[rim, 2],
                )
                drawn &= (along * along + across * across <= (curves[rim, 2] * curves[rim, 3]) ** 2) == rim
            for lid in range(2, 4):
                u = x - curves[lid, 3]
                below = y - curves[lid, 4] - (curves[lid, 0] * u + curves[lid, 1]) * u - curves[lid, 2]
                drawn &= not (below < 0 if lid == 2 else below > 0)
            hits += drawn & (mask[y, x] != 0)
            total += drawn + (mask[y, x] != 0)
    return 2 * hits / max(total, 1)


@kernel
def _crossings(pixels: np.ndarray, x: float, y: float, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far along each ray the mask first begins and last ends; 0 where it does not, as at the frame."""
    height, width = pixels.shape
    first, last = np.zeros(len(rays)), np.zeros(len(rays))
    corners = np.zeros(pixels.shape, np.uint8)
    for line in range(height - 1):
        above, below, sums = pixels[line], pixels[line + 1], corners[line]
        for left in range(width - 1):
            sums[left] = above[left] + above[left + 1] + below[left] + below[left + 1]
    for ray in range(len(rays)):
        # While the four pixels around a step add up to `even`, the level stays as it was.
        before, even, dx, dy = 0.0, 0, rays[ray, 0], rays[ray, 1]
        for step in range(1, height + width):
            u, v = x + step * dx, y + step * dy
            if not (0 <= u < width - 1 and 0 <= v < height - 1):
                break
            column, row = np.uint32(u), np.uint32(v)
            if corners[row, column] == even:
                continue
            u, v = u - column, v - row
            level = (1 - v) * ((1 - u) * pixels[row, column] + u * pixels[row, column + 1])
            level += v * ((1 - u) * pixels[row + 1, column] + u * pixels[row + 1, column + 1])
            if (level >= 0.5) != (before >= 0.5):
                crossing = step - (level - 0.5) / (level - before)
                last[ray] = crossing if level < 0.5 else 0.0
                if first[ray] == 0:
                    first[ray] = crossing
            before, even = level, 0 if level == 0 else 4 if level == 1 else -1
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
        moved = 0.0
        for curve in range(curves):
            members = 0
            for point in range(count):
                own_weights[point] = weights[point] * (owners[point] == curve)
                members += owners[point] == curve
            used[curve] = curve == 0 or members >= 6
            if not used[curve]:
                continue
            system[:] = 0
            t = terms[curve]
            for i in range(2 if curve else 0, 5):
                s0 = s1 = s2 = s3 = s4 = s5 = 0.0
                for point in range(count):
                    own = own_weights[point] * t[i, point]
                    s0, s1, s2 = s0 + own * t[0, point], s1 + own * t[1, point], s2 + own * t[2, point]
                    s3, s4, s5 = s3 + own * t[3, point], s4 + own, s5 + own * t[5, point]
                for j, total in enumerate((s0, s1, s2, s3, s4, s5)):
                    system[i, j] = total
            for i in range(5):
                system[i, i] += _STIFFNESS * tolerance**2 if i < 2 else 1e-9
            _eliminate(system)
            for i in range(5):
                moved = max(moved, abs(system[i, 5] - coefficients[curve, i]))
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
        if turn >= _ROUNDS // 2 and moved < _SETTLED * finest:
            break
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
