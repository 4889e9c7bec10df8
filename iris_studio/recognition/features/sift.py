"""SIFT keypoints of the texture, matched as mutual nearest neighbours that lie at about the same place."""

import cv2
import numpy as np

from iris_studio.base.kernels import kernel
from iris_studio.recognition.feature import DIFFERENT, NEUTRAL, ONE, Feature
from iris_studio.recognition.rubber_sheet import COLUMNS, ROWS, Texture

MOST_KEYPOINTS = 192
REACH_X, REACH_Y = 20, 5
CONTRAST = 0.005
"""An eighth of the usual threshold, which leaves a pale iris a dozen keypoints. The strongest are kept anyway."""

_DESCRIPTOR = 128
# A template is one row per keypoint, left to right: its descriptor, x as two bytes, y, and 1. Spare rows are 0.
_X_HIGH, _X_LOW, _Y, _USED, _ROW = range(_DESCRIPTOR, _DESCRIPTOR + 5)
_SUBPIXELS = 4


class Sift(Feature):
    title = "SIFT keypoints"
    levels = 10_000
    version = 2
    slow = True

    def encode(self, texture: Texture) -> np.ndarray:
        detector = cv2.SIFT.create(MOST_KEYPOINTS, 3, CONTRAST, 10, 1.6, cv2.CV_8U)
        keypoints, descriptors = detector.detectAndCompute(texture.pixels, None)
        template = np.zeros((MOST_KEYPOINTS, _ROW), np.uint8)
        if keypoints:
            x, y = (np.array([point.pt for point in keypoints]) * _SUBPIXELS).astype(int).T
            rows = np.column_stack([descriptors, x >> 8, x & 255, y, np.ones_like(x)])
            # OpenCV keeps ties beyond its limit, and promises no order.
            kept = np.lexsort((*descriptors.T[:8], y, x, [-point.response for point in keypoints]))[:MOST_KEYPOINTS]
            template[: len(kept)] = rows[kept[np.argsort(x[kept], kind="stable")]]
        return template.ravel()

    def compare(self, probe: np.ndarray, gallery: np.ndarray, *, shifts: int, masks: bool) -> np.ndarray:
        return _scores(probe.reshape(-1, _ROW), gallery.reshape(len(gallery), MOST_KEYPOINTS, _ROW), self.levels)

    def picture(
        self, template: np.ndarray, *, masks: bool, other: np.ndarray | None = None, shift: int = 0
    ) -> np.ndarray:
        """A cross on each keypoint: ONE, or DIFFERENT if it has no match in `other`."""
        points = template.reshape(-1, _ROW)
        matched = np.ones(MOST_KEYPOINTS, bool) if other is None else _matched(points, other.reshape(-1, _ROW))
        return _crosses(points, matched)


@kernel
def _count(points: np.ndarray) -> int:
    count = len(points)
    while count and not points[count - 1, _USED]:
        count -= 1
    return count


@kernel
def _x(points: np.ndarray, index: int) -> np.int64:
    return 256 * np.int64(points[index, _X_HIGH]) + np.int64(points[index, _X_LOW])


@kernel
def _distance(first: np.ndarray, own: int, second: np.ndarray, other: int) -> int:
    square = np.int32(0)
    for at in range(_DESCRIPTOR):
        gap = np.int32(np.int32(first[own, at]) - np.int32(second[other, at]))
        square = np.int32(square + np.int32(gap * gap))
    return int(square)


@kernel
def _is_nearest(first: np.ndarray, own: int, second: np.ndarray, other: int, distance: int) -> bool:
    """Whether `other` alone is nearest to `own`."""
    for rival in range(len(second)):
        if rival != other and _distance(first, own, second, rival) <= distance:
            return False
    return True


@kernel
def _matched(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Which keypoints of `first` have a match.

    Only a neighbour in place can count, so find the nearest of those, then look for any keypoint that beats it.
    Between different eyes one of the first few does, which saves most of the distances.
    """
    matched = np.zeros(len(first), np.bool_)
    first, second = first[: _count(first)], second[: _count(second)]
    start = 0
    for own in range(len(first)):
        x, y = _x(first, own), np.int64(first[own, _Y])
        while start < len(second) and _x(second, start) <= x - REACH_X * _SUBPIXELS:
            start += 1
        best, least = -1, 1 << 30
        for other in range(start, len(second)):
            if _x(second, other) >= x + REACH_X * _SUBPIXELS:
                break
            if abs(np.int64(second[other, _Y]) - y) < REACH_Y * _SUBPIXELS:
                distance = _distance(first, own, second, other)
                if distance < least:
                    best, least = other, distance
        if best >= 0:
            matched[own] = _is_nearest(first, own, second, best, least) and _is_nearest(second, best, first, own, least)
    return matched


@kernel
def _scores(probe: np.ndarray, gallery: np.ndarray, levels: int) -> np.ndarray:
    scores = np.empty(len(gallery), np.uint16)
    for index in range(len(gallery)):
        most = max((_count(probe) + _count(gallery[index])) // 2, 1)
        scores[index] = int(levels * (1 - _matched(probe, gallery[index]).sum() / most) + 0.5)
    return scores


@kernel
def _crosses(points: np.ndarray, matched: np.ndarray) -> np.ndarray:
    picture = np.full((ROWS, COLUMNS), NEUTRAL, np.uint8)
    for index in range(_count(points)):
        x, y = _x(points, index) // _SUBPIXELS, points[index, _Y] // _SUBPIXELS
        colour = ONE if matched[index] else DIFFERENT
        for arm in range(-2, 3):
            picture[y, (x + arm) % COLUMNS] = picture[min(max(y + arm, 0), ROWS - 1), x] = colour
    return picture
