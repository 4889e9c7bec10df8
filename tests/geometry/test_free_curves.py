import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.geometry.boundaries import Contour, Ellipse, Parabola, Spline, directions, lid_covers, rotation
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.editing import Action, Grip, Part, dragged, drawn_lid, with_point, without_point
from iris_studio.geometry.knots import clicked_contour, knots_of
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import between_lids, fill, iris_region, ring_less_lids
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.geometry.splines import offsets_from, smooth_line
from iris_studio.project.store.columns import EntryTable, entry_bytes, pack
from iris_studio.recognition.rubber_sheet import unwrap
from tests.strategies import SHAPE, numbers

CENTRE = np.array([160.3, 140.2])
EYE = Segmentation(Ellipse.circle(*CENTRE, 35), Ellipse.circle(*CENTRE, 100))
WAVY = np.array([[-110, -20], [-80, -45], [-45, -52], [-20, -68], [15, -66], [50, -50], [85, -44], [110, -15.0]])
PIXELS = np.argwhere(np.ones(SHAPE))[:, ::-1].astype(float)


def turned(points, angle):
    return points @ rotation(angle).T + CENTRE


def test_points_on_a_circle_give_that_circle():
    points = 50 * directions(36)[[0, 3, 10, 17, 20, 29]]
    for closed in (True, False):
        assert np.hypot(*smooth_line(points, closed=closed).T) == pytest.approx(50, abs=0.02)


@given(numbers(0, 6.28), st.permutations(range(8)), st.booleans())
def test_a_lid_meets_every_click_and_hides_the_same_at_any_tilt(angle, order, upper):
    part, level = (Part.UPPER_LID, WAVY) if upper else (Part.LOWER_LID, -WAVY)
    level = level * (1, 1.25)
    clicks = turned(level, angle)
    lid = drawn_lid(clicks[order], EYE, part)
    assert max(offsets_from(lid.line, click).min() for click in clicks) < 1e-9
    eye = EYE.edited(**{part: lid})
    assert np.array_equal(between_lids(eye, SHAPE).ravel(), ~lid_covers(lid, PIXELS, upper=upper))
    # The oracle: heights on the level eye, which each pixel is turned back to.
    x, y = ((PIXELS - CENTRE) @ rotation(angle)).T
    line = smooth_line(level[np.argsort(level[:, 0])], closed=False)
    depth = (y - np.interp(x, *line.T)) * (1 if upper else -1)
    told = (np.abs(depth) > 1e-6) & (np.abs(x) < 110)
    assert np.array_equal(between_lids(eye, SHAPE).ravel()[told], depth[told] > 0)


def test_a_lid_that_droops_past_the_pupils_centre_still_hides_what_is_above():
    lid = drawn_lid(WAVY * (1, 0.2) + CENTRE + (0, 35), EYE, Part.UPPER_LID)
    assert lid_covers(lid, CENTRE + np.array([[0, 0], [0, 60]]), upper=True).tolist() == [True, False]


def test_three_clicks_give_a_parabola_only_on_a_level_eye():
    three = WAVY[[0, 3, 7]]
    assert [type(drawn_lid(turned(three, angle), EYE, Part.UPPER_LID)) for angle in (0.1, 0.9)] == [Parabola, Spline]


def test_a_spline_along_a_parabola_masks_the_texture_as_that_does_also_when_distorted():
    parabola, x = Parabola(0.004, 0, 0).moved(160, 80), np.linspace(30, 290, 9)
    eyes = [EYE.edited(upper_lid=lid) for lid in (parabola, Spline.through(np.column_stack([x, parabola.height(x)])))]
    for distortion in (Distortion(), Distortion(limbus=1.2, shift_y=-0.1)):
        first, second = (unwrap(np.zeros(SHAPE, np.uint8), distortion.apply(eye)).usable for eye in eyes)
        assert (first != second).mean() < 0.002 < 0.05 < (~first).mean()


@given(numbers(0, 6.28))
def test_a_notch_in_a_mask_goes_along_with_its_spline(angle):
    eye = EYE.edited(upper_lid=Spline.through(turned(WAVY, angle)))
    step, spot = rotation(angle) @ (0, -12), turned(np.array([-2, -62]), angle)
    region = ring_less_lids(eye, SHAPE) & ~fill(Ellipse.circle(*spot, 5), SHAPE)
    moved = Segmentation(EYE.pupil, EYE.limbus, eye.upper_lid, region=Mask.of(region))
    moved = moved.edited(upper_lid=eye.upper_lid.moved(*step))
    notch = np.argwhere(ring_less_lids(moved, SHAPE) & ~iris_region(moved, SHAPE))
    assert notch.mean(axis=0)[::-1] == pytest.approx(spot + step, abs=3)


@given(st.lists(numbers(28, 42), min_size=5, max_size=14), st.randoms())
def test_a_contour_meets_every_click_and_remembers_them(radii, dice):
    clicks = directions(len(radii)) * np.array(radii)[:, None] + CENTRE
    contour = clicked_contour(np.array(dice.sample(list(clicks), len(clicks))))
    assert sorted(knots_of(contour).tolist()) == sorted(clicks.tolist())
    for changed in (contour.scaled(1.3).moved(4, -2), contour.transformed(rotation(2))):
        assert len(knots_of(changed)) == len(clicks)
    assert knots_of(Contour.evenly(contour.sample(len(contour.points)) + np.eye(len(contour.points), 2))) is None


def test_a_keyhole_pupil_keeps_its_shape():
    pupil = clicked_contour(directions(8) * 30 + CENTRE)
    eye = EYE.edited(pupil=pupil)
    index = int(knots_of(pupil)[:, 1].argmax())
    pulled = dragged(eye, Grip(Part.PUPIL, Action.PULL, index), (0, 0), (45, 25)).pupil
    outline = smooth_line(knots_of(pulled), closed=True)
    assert fill(pulled, SHAPE).sum() == pytest.approx(cv2.contourArea(outline.astype(np.float32)), rel=0.01)
    assert np.abs(knots_of(pulled) - CENTRE - (45, 55)).sum(axis=1).min() < 1e-9
    assert (np.diff(pulled.angles) >= 0).all()


@pytest.mark.parametrize("part", [Part.PUPIL, Part.LIMBUS, Part.UPPER_LID])
def test_points_are_added_to_any_curve_and_removed_down_to_the_fewest(part):
    eye = EYE.edited(upper_lid=Parabola(0.004, 0, 0).moved(160, 80))
    point = (181, 81.764) if part == Part.UPPER_LID else tuple(getattr(eye, part).sample(16)[1])
    free = with_point(eye, part, point)
    assert list(point) in knots_of(getattr(free, part)).tolist()
    assert (ring_less_lids(free, SHAPE) != ring_less_lids(eye, SHAPE)).sum() < 40
    while fewer := without_point(free, Grip(part, Action.PULL, 1)):
        assert len(knots_of(getattr(fewer, part))) == len(knots_of(getattr(free, part))) - 1
        free = fewer
    assert free.fault() is None
    assert len(knots_of(getattr(free, part))) <= (2 if part == Part.UPPER_LID else 6)


@given(st.integers(0, 7), numbers(-200, 200), numbers(-200, 200))
def test_no_pull_of_a_point_leaves_boundaries_that_cannot_be_unwrapped(index, dx, dy):
    eye = EYE.edited(pupil=clicked_contour(directions(8) * 30 + CENTRE))
    pulled = dragged(eye, Grip(Part.PUPIL, Action.PULL, index), (0, 0), (dx, dy))
    assert pulled.fault() is None
    assert len(knots_of(pulled.pupil)) == 8


def test_free_curves_are_stored_exactly_and_tell_keys_apart():
    lid = Spline.through(turned(WAVY, 1))
    eye = Segmentation(clicked_contour(directions(7) * 30 + CENTRE), EYE.limbus, lid, Spline(((0, 250), (300, 240))))
    table = EntryTable(pack([(0, eye)]), 1)
    assert table.unpack(table.rows[0]) == eye
    assert entry_bytes(eye) != entry_bytes(eye.edited(upper_lid=Spline(lid.points[::-1])))
