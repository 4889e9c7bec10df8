"""What every feature promises."""

from dataclasses import replace

import numpy as np
import pytest

from iris_studio.base.errors import StudioError
from iris_studio.geometry.boundaries import Ellipse
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.recognition.feature import DIFFERENT, MASKED, NEUTRAL, Feature
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.rubber_sheet import Texture
from iris_studio.synthetic.eyes import generate_capture

SHIFTING = [Matcher.of(name, masks=masks) for name in ("studio", "lg", "qsw") for masks in (False, True)]
SHIFTING += [Matcher.of("cr")]
ALL = [*SHIFTING, Matcher.of("ko"), Matcher.of("dct"), Matcher.of("sift")]
every_matcher = pytest.mark.parametrize("matcher", ALL, ids=str)
shifting = pytest.mark.parametrize("matcher", SHIFTING, ids=str)


def rolled(texture, columns):
    return Texture(np.roll(texture.pixels, columns, axis=1), np.roll(texture.usable, columns, axis=1))


@pytest.fixture
def templates(matcher, texture_of):
    return np.array([matcher.encode(texture_of(eye, number)) for eye in range(4) for number in range(2)])


@every_matcher
def test_scores_are_symmetric_and_tell_eyes_apart(matcher, templates):
    scores = np.array([matcher.compare(probe, templates) for probe in templates])
    assert scores.dtype == np.uint16
    assert (scores == scores.T).all()
    assert not scores.diagonal().any()
    assert (np.argsort(scores)[:, 1] == np.arange(8) ^ 1).sum() >= (6 if matcher.name in ("cr", "ko") else 8)


@every_matcher
def test_a_score_depends_on_its_pair_alone(matcher, templates):
    scores = matcher.compare(templates[0], templates)
    assert [matcher.compare(templates[0], other[None])[0] for other in templates] == scores.tolist()
    assert (matcher.compare(templates[0], templates[::-2]) == scores[::-2]).all()
    assert matcher.compare(templates[0], templates[:0]).shape == (0,)


@every_matcher
@pytest.mark.parametrize("grey", [0, 77, 255])
def test_a_blank_texture_matches_nothing(matcher, templates, grey):
    blank = matcher.encode(Texture(np.full((64, 512), grey, np.uint8), np.ones((64, 512), bool)))
    assert (matcher.compare(blank, np.array([blank, *templates])) == matcher.feature.levels).all()
    assert matcher.compare(templates[0], blank[None])[0] == matcher.feature.levels
    assert matcher.best_shift(blank, templates[0]) == 0


@pytest.mark.parametrize("matcher", [matcher for matcher in ALL if matcher.masks], ids=str)
def test_masks(matcher, texture_of):
    texture = texture_of(0, 0)
    template = matcher.encode(texture)
    for columns in (0, 16):
        sliver = matcher.encode(Texture(texture.pixels, texture.usable & (np.arange(512) < columns)))
        assert (matcher.compare(sliver, np.array([sliver, template])) == matcher.feature.levels).all()
        assert (matcher.feature.picture(sliver, masks=True)[:, 32:] == MASKED).all()
    assert not texture.usable.all()
    painted_over = Texture(np.where(texture.usable, texture.pixels, 255 - texture.pixels), texture.usable)
    assert (matcher.encode(painted_over) == template).all()


@every_matcher
def test_pictures_mark_differences(matcher, templates):
    def picture(other=None):
        shift = 0 if other is None else matcher.best_shift(templates[0], other)
        return matcher.feature.picture(templates[0], masks=matcher.masks, other=other, shift=shift)

    alone = picture()
    assert alone.ndim == 2 and alone.dtype == np.uint8 and alone.max() <= NEUTRAL
    assert (picture(templates[0]) == alone).all()
    assert 0 == (alone == DIFFERENT).sum() < (picture(templates[1]) == DIFFERENT).sum()
    assert (picture(templates[1]) == DIFFERENT).sum() < (picture(templates[2]) == DIFFERENT).sum()


@every_matcher
def test_exports_are_bytes(matcher, templates):
    code, mask = matcher.feature.exported(templates[0], masks=matcher.masks)
    assert code.dtype == np.uint8 and code.ndim == 1 and code.any()
    # Even without masks, studio hides lashes and reflections by their grey.
    assert mask.shape == code.shape if matcher.masks or matcher.name == "studio" else mask is None


@shifting
@pytest.mark.parametrize("columns", [-7, -2, 1, 5, 7])
def test_the_best_shift_is_the_rotation(matcher, texture_of, columns):
    matcher = replace(matcher, shifts=7)
    upright, turned = (matcher.encode(rolled(texture_of(0, 0), by)) for by in (0, columns))
    assert matcher.best_shift(upright, turned) == columns == -matcher.best_shift(turned, upright)
    assert matcher.compare(upright, turned[None])[0] < 0.2 * matcher.feature.levels
    assert matcher.best_shift(upright, matcher.feature.turned(upright, columns)) == columns
    assert (
        matcher.feature.picture(upright, masks=matcher.masks, other=turned, shift=columns) == DIFFERENT
    ).mean() < 0.2


@shifting
def test_profiles_and_ranges_agree_with_compare(matcher, templates):
    ranges = np.array([0, 1, 3, 7, 8, 22, 256])
    for shifts, scores in zip(ranges, matcher.compare_block(templates[:1], templates, ranges)[:, 0], strict=True):
        ranged = replace(matcher, shifts=int(shifts))
        assert (scores == ranged.compare(templates[0], templates)).all()
        profiles = np.array([ranged.profile(templates[0], other) for other in templates])
        assert profiles.shape[1] == 2 * shifts + 1
        assert (profiles.min(axis=1) == scores).all()


def test_templates_of_other_settings_are_refused(texture_of):
    plain, masked = (Matcher.of("lg", masks=masks).encode(texture_of(0, 0)) for masks in (False, True))
    with pytest.raises(StudioError, match="differ in length"):
        Matcher.of("lg").compare(plain, masked[None])


@pytest.mark.parametrize(
    "name, options", [("ko", {"shifts": 3}), ("cr", {"masks": True}), ("lg", {"shifts": -1}), ("lg", {"shifts": 257})]
)
def test_options_that_a_feature_lacks_are_refused(name, options):
    with pytest.raises(StudioError):
        Matcher.of(name, **options)


def test_enhancement_spreads_the_greys_whatever_the_size_of_the_image():
    capture = generate_capture(0, 0, 0)
    image, curves = capture.image // 4, capture.truth.curves()
    plain, enhanced = (Matcher.of(enhance=enhance).texture(image, curves) for enhance in (False, True))
    assert plain.pixels.std() < 20 and enhanced.pixels.std() > 60
    assert (plain.usable == enhanced.usable).all()
    assert (Matcher.of(enhance=True).texture(np.pad(image, (0, 400)), curves).pixels == enhanced.pixels).all()


@pytest.mark.parametrize("kind", [np.float32, np.uint16])
def test_an_image_that_is_not_uint8_is_refused(kind):
    ring = Segmentation(Ellipse.circle(64, 64, 20), Ellipse.circle(64, 64, 60))
    with pytest.raises(StudioError, match="uint8"):
        Matcher.of("lg").template(np.ones((128, 128), kind), ring)


@pytest.mark.parametrize("enhance", [False, True])
def test_a_feature_gets_the_colour_of_a_colour_image(enhance):
    class Redness(Feature):
        title, levels = "Red less blue", 255

        def encode(self, texture):
            return np.array([0 if texture.colour is None else np.median(texture.colour @ [1, 0, -1])], np.int16)

        def compare(self, probe, gallery, *, shifts, masks):
            return np.abs(gallery - probe)[:, 0]

    grey = np.random.default_rng(0).integers(60, 160, (100, 100), np.uint8)
    ring = Segmentation(Ellipse.circle(50, 50, 10), Ellipse.circle(50, 50, 40))
    matcher = Matcher.of(Redness(), enhance=enhance)
    assert matcher.template(np.dstack([grey + 30, grey, grey]), ring)[0] == pytest.approx(30, abs=1)
    assert matcher.template(grey, ring)[0] == 0
