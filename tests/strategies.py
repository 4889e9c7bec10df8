"""Hypothesis strategies for geometry."""

import numpy as np
from hypothesis import strategies as st

from iris_studio.geometry.boundaries import Contour, Ellipse, Parabola, directions
from iris_studio.geometry.segmentation import Segmentation

SHAPE = (280, 320)


def numbers(low, high):
    return st.integers(0, 9973).map(lambda step: low + (high - low) * step / 9973)


def ellipses(low, high):
    return st.builds(
        Ellipse, numbers(152, 168), numbers(132, 148), numbers(low, high), numbers(low, high), numbers(0, 6.28)
    )


@st.composite
def contours(draw, low, high):
    count, phase = draw(st.integers(12, 90)), draw(numbers(0, 6))
    radii = (low + high) / 2 + (high - low) / 2 * np.sin(np.arange(count) * 6 * np.pi / count + phase)
    return Contour.through(directions(count) * radii[:, None] + (draw(numbers(152, 168)), draw(numbers(132, 148))))


def boundaries(low, high):
    return ellipses(low, high) | contours(low, high)


def lids(upper):
    sign = 1 if upper else -1
    parabolas = st.builds(
        lambda bend, y: Parabola(sign * bend, 0, 140 - sign * y).moved(160, 0), numbers(0, 0.005), numbers(50, 110)
    )
    return st.none() | parabolas | st.builds(lambda y: Ellipse.circle(160, 140 + sign * y, 200), numbers(90, 140))


segmentations = st.builds(Segmentation, boundaries(30, 42), boundaries(85, 105), lids(True), lids(False))
