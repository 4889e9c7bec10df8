import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.editing import LIDS, RIMS, Action, Grip, Part, dragged, grown, lid_points
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.geometry.snapping import snap_boundary, snap_point
from iris_studio.synthetic.eyes import generate_capture
from tests.strategies import numbers, segmentations

RING = Segmentation(Ellipse.circle(160, 140, 40), Ellipse(160, 140, 100, 90))
rim_actions = st.sampled_from([action for action in Action if action not in (Action.BEND, Action.PULL)])
grips = st.builds(Grip, st.sampled_from(RIMS), rim_actions, st.integers(0, 3)) | st.builds(
    Grip, st.sampled_from([Part.CENTRE, Part.ORIGIN]), st.just(Action.MOVE)
)
points = st.tuples(numbers(-100, 420), numbers(-100, 380))


@given(segmentations, st.lists(st.tuples(grips, points, points), min_size=1, max_size=6))
def test_no_run_of_drags_crosses_the_boundaries(start, drags):
    for grip, grabbed, cursor in drags:
        assert dragged(start, grip, grabbed, grabbed) is start
        start = dragged(start, grip, grabbed, cursor)
        assert start.fault() is None


def test_each_grip_follows_the_pointer():
    def limbus(action, grabbed, cursor, index=0):
        return dragged(RING, Grip(Part.LIMBUS, action, index), grabbed, cursor).limbus

    assert limbus(Action.MOVE, (0, 0), (5, -3)) == Ellipse(165, 137, 100, 90)
    assert limbus(Action.SCALE, (260, 140), (280, 140)) == Ellipse(160, 140, 120, 108)
    assert limbus(Action.STRETCH, (260, 140), (270, 155)) == Ellipse(165, 140, 105, 90)
    assert limbus(Action.TURN, (260, 140), (160, 240)).tilt == pytest.approx(np.pi / 2)
    reshaped = limbus(Action.RESHAPE, (260, 140), (275, 140)).sample(4)
    assert reshaped == pytest.approx(np.array([[275, 140], [160, 230], [60, 140], [160, 50]]), abs=0.01)


def test_a_drag_stops_just_short_of_the_other_boundary():
    assert 86 < dragged(RING, Grip(Part.PUPIL, Action.SCALE), (200, 140), (300, 140)).pupil.radius < 90
    assert grown(RING, Part.PUPIL, -100).pupil.radius >= 2


@given(segmentations, st.sampled_from(LIDS), st.integers(0, 2), numbers(1, 20))
def test_bending_a_lid_moves_one_of_its_points(start, part, index, dy):
    if getattr(start, part):
        expected = lid_points(start, part)
        expected[index, 1] += dy
        bent = dragged(start, Grip(part, Action.BEND, index), (0, 0), (0, dy))
        assert getattr(bent, part).height(expected[:, 0]) == pytest.approx(expected[:, 1])


@pytest.mark.parametrize("eye", range(4))
def test_snapping_finds_the_true_boundaries(eye):
    capture = generate_capture(0, eye, 0)
    truth = capture.truth
    for part, tolerance in ((Part.PUPIL, 1.0), (Part.LIMBUS, 3.0)):
        rim = getattr(truth, part)
        snapped = snap_boundary(capture.image, truth.edited(**{part: rim.scaled(0.92).moved(2, -1)}), part)
        assert np.hypot(*(snapped.sample(32) - rim.sample(32)).T).mean() < tolerance
    clicks = truth.pupil.scaled(1.08).sample(8)
    landed = np.array([snap_point(capture.image, tuple(click), 6) for click in clicks]) - truth.pupil.centre
    reach = truth.pupil.reach(truth.pupil.centre, landed / np.hypot(*landed.T)[:, None])
    assert np.median(np.abs(np.hypot(*landed.T) - reach)) < 1


def test_snapping_leaves_things_alone_on_a_blank_image():
    blank = np.full((280, 320), 90, np.uint8)
    assert snap_point(blank, (50.5, 60.0), 6) == (50.5, 60.0)
    assert snap_boundary(blank, RING, Part.LIMBUS).matrix == pytest.approx(RING.limbus.matrix, abs=0.01)
