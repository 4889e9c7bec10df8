import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.base.errors import Cancelled, StudioError
from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.boundaries import Contour, Ellipse, Parabola
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters import auto
from iris_studio.segmenters.auto.shipped import shipped_network
from iris_studio.segmenters.learning import corrections
from iris_studio.segmenters.learning.corrections import Example, MissingExtra, learn, next_to_correct
from iris_studio.segmenters.learning.samples import Placement, outliner_targets
from iris_studio.segmenters.models.loading import load_model
from iris_studio.segmenters.registry import segment_image
from iris_studio.synthetic.eyes import generate_capture

SHAPE = (280, 320)


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch", reason="needs the extra `learn`")
    torch.set_num_threads(1)
    return torch


def examples(annotate, count=8):
    captures = [generate_capture(5, number // 2, number) for number in range(count)]
    return [Example(made.image.copy, annotate(made), number // 2) for number, made in enumerate(captures)]


def model_of(learned, folder):
    (folder / "learned.onnx").write_bytes(learned.model)
    return load_model(folder / "learned.onnx")


def tight_limbus(made):
    return replace(made.truth, limbus=made.truth.limbus.scaled(0.92))


def without_the_top(made):
    """A mask that no curves of its own describe, as where lashes are cut out."""
    region = iris_region(made.truth, SHAPE)
    region[: round(made.truth.limbus.y - 0.55 * made.truth.limbus.radius)] = False
    return replace(made.truth, region=Mask.of(region))


@pytest.mark.parametrize("annotate", [tight_limbus, without_the_top])
def test_an_annotators_style_is_learned(torch, tmp_path, annotate):
    learned = learn(examples(annotate), rest=[7, 8, 9], steps=40)
    assert (learned.gained, learned.examples, learned.by_subject) == (True, 8, True)
    model, unseen = model_of(learned, tmp_path), [generate_capture(6, eye, 0) for eye in range(4)]

    def error(method):
        pairs = ((segment_image(made.image, method), annotate(made)) for made in unseen)
        return 1 - np.mean([agreement(*(iris_region(entry, SHAPE) for entry in pair)).f for pair in pairs])

    assert error(model) < 0.5 * error("auto")
    assert (segment_image(unseen[0].image, model).region is not None) == (annotate is without_the_top)


def test_without_a_gain_the_old_model_is_kept(torch, tmp_path):
    learned = learn(examples(lambda made: auto.segment(made.image)), steps=3)
    assert (learned.gained, learned.before) == (False, 1)
    assert "Nothing was gained" in str(learned)
    image = generate_capture(6, 0, 0).image
    assert segment_image(image, model_of(learned, tmp_path)) == auto.segment(image)


def test_learning_can_be_cancelled(torch):
    def cancel(done, total):
        if done > total / 10:
            raise Cancelled

    with pytest.raises(Cancelled):
        learn(examples(tight_limbus), cancel, steps=10)


def test_too_few_examples_are_refused(torch):
    with pytest.raises(StudioError, match="at least 5 images with boundaries, not 4"):
        learn([*examples(tight_limbus, 4), *examples(lambda made: Failure("shut"), 2)])


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(corrections, "find_spec", lambda name: None)
    with pytest.raises(MissingExtra, match="with-learning"):
        learn([])


def test_only_training_loads_pytorch():
    script = "import sys, iris_studio.segmenters.learning.corrections; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize(("name", "sides"), [("outliner", (128, 128)), ("finder", (48, 112))])
def test_pytorch_and_opencv_agree_on_the_shipped_networks(torch, name, sides):
    from iris_studio.segmenters.learning.unet import UNet

    network, planes = shipped_network(name), np.random.default_rng(0).standard_normal((4, *sides), np.float32)
    expected = UNet.from_onnx(onnx.load_from_string(network.onnx))(torch.from_numpy(planes)[None])[0]
    np.testing.assert_allclose(network(planes), expected.detach().numpy(), atol=1e-3, rtol=1e-3)


@given(st.lists(st.sampled_from([None, *"abcd"]), min_size=5, max_size=30), st.text("abxy"))
def test_each_example_is_held_out_once_and_with_its_whole_subject_if_that_is_claimed(subjects, rest):
    folds, by_subject = corrections._folds(subjects, list(rest))
    assert sorted(number for fold in folds for number in fold) == list(range(len(subjects)))
    assert all(0 < len(fold) < len(subjects) for fold in folds)
    if by_subject:
        assert None not in subjects
        assert sum(len({subjects[number] for number in fold}) for fold in folds) == len(set(subjects))


@pytest.mark.parametrize(("rest", "by_subject"), [("abcabcx", False), ("axyz", True)])
def test_subjects_are_held_out_where_the_model_will_meet_strangers(rest, by_subject):
    assert corrections._folds(list("aabbcc"), list(rest))[1] == by_subject


@given(st.floats(-1, 1), st.integers(0, 9), st.booleans())
def test_the_targets_lie_where_the_pixels_do(tilt, seed, free):
    limbus = Ellipse(160, 140, 95, 80, 0.4)
    limbus = Contour.evenly(limbus.sample(64)) if free else limbus
    curves = Segmentation(
        Ellipse(165, 138, 30, 34), limbus, Parabola(0.003, 0.2, 0).moved(160, 85), Ellipse.circle(160, 0, 205)
    )
    placement = Placement.close_up(limbus, 0.05, tilt, np.random.default_rng(seed))
    drawn = placement.cut(iris_region(curves, SHAPE) * np.uint8(255), 64)
    targets = outliner_targets(placement, curves, drawn, None, np.ones((128, 128), bool), is_iris=True)
    assert agreement(targets.region > 0.5, drawn > 127).f > 0.985


def test_the_next_images_are_the_least_confident_of_subjects_with_few_examples():
    eye = Segmentation(Ellipse.circle(50, 50, 10), Ellipse.circle(50, 50, 40))
    entries = {image: replace(eye, confidence=trust) for image, trust in enumerate([0.1, 0.2, 0.3, 0.9, 0.5, 0.4])}
    entries[6] = Failure("shut")
    assert next_to_correct(entries, list("aaabbcd"), corrected={0}, count=5) == [6, 5, 4, 1, 3]
    assert next_to_correct(entries, [None] * 7, corrected={0}, count=3) == [6, 1, 2]
