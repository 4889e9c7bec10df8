from dataclasses import replace

import numpy as np
import pytest

from iris_studio.base.errors import StudioError
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import ring_less_lids
from iris_studio.review.landscape import score_landscape


@pytest.fixture
def mates(project, truth, matcher):
    return np.array([matcher.template(project.pixels(image), truth[image]) for image in (1, 2, 3)])


def test_the_scale_plane_leads_from_the_collarette_to_the_limbus(project, truth, mates, matcher):
    cut = Distortion(cut=0.25).apply(truth[0])
    landscape = score_landscape(project.pixels(0), cut, mates, matcher, "scale")
    assert landscape.distances.shape == (len(landscape.y), len(landscape.x))
    best = landscape.distortion(*landscape.best).apply(cut)
    assert best.limbus.radius == pytest.approx(truth[0].limbus.radius, rel=0.07)
    distance = matcher.compare(matcher.template(project.pixels(0), best), mates).mean() / matcher.feature.levels
    assert np.nanmin(landscape.distances) == pytest.approx(distance)
    assert np.isnan(landscape.distances[-1, 0]), "the largest pupil crosses the smallest limbus"
    assert 1 in landscape.x and 1 in landscape.y


def test_the_centre_plane_undoes_a_shift(project, truth, mates, matcher):
    shifted = Distortion(shift_x=0.15, shift_y=-0.09).apply(truth[0])
    landscape = score_landscape(project.pixels(0), shifted, mates, matcher, "centre")
    best = landscape.distortion(*landscape.best)
    assert (best.shift_x, best.shift_y) == pytest.approx((-0.15, 0.09), abs=0.031)


def test_a_region_mask_counts(project, truth, mates, matcher):
    region = ring_less_lids(truth[0], project.pixels(0).shape)
    region[: round(truth[0].limbus.y)] = False
    masked = replace(truth[0], region=Mask.of(region))
    landscape = score_landscape(project.pixels(0), masked, mates, matcher, "centre")
    distance = matcher.compare(matcher.template(project.pixels(0), masked), mates).mean() / matcher.feature.levels
    assert landscape.distances[landscape.y == 0, landscape.x == 0] == pytest.approx(distance, abs=0.003)


def test_an_only_capture_is_refused(project, truth, mates, matcher):
    with pytest.raises(StudioError, match="another capture"):
        score_landscape(project.pixels(0), truth[0], mates[:0], matcher, "scale")
