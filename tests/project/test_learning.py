"""Models and functions as segmenters of a project, and what Learn takes for examples."""

import numpy as np
import pytest

import iris_studio as studio
from iris_studio.base.errors import StudioError
from iris_studio.project.changes import Change
from iris_studio.project.layers import ACCEPTED, FLAGGED, Verdict
from iris_studio.project.learning import examples_in, learn_and_segment, worth_correcting


@pytest.fixture
def corrected(small):
    """`auto`, with four images corrected, two accepted, and two more corrected in vain."""
    studio.segment(small)
    small.apply(small.edit_of("auto", {image: small.entry("truth", image) for image in (0, 1, 2, 3, 8, 9)}, "Take"))
    verdicts = {4: Verdict(ACCEPTED), 5: Verdict(ACCEPTED), 8: Verdict(FLAGGED)}
    small.apply(Change("Judge", "auto edited", verdicts=verdicts, exclusions={9: True}))
    return small


def test_a_segmenters_own_results_are_no_examples(corrected, tmp_path):
    assert examples_in(corrected.contents, "auto edited") == [0, 1, 2, 3, 4, 5]
    assert len(examples_in(corrected.contents, "rough")) == 16
    assert not {*worth_correcting(corrected.contents, "auto edited")} & {0, 1, 2, 3, 4, 5, 8, 9}
    with pytest.raises(StudioError, match="“auto” has 0"):
        studio.learn(corrected, "auto", tmp_path / "m.onnx")


def test_a_round_of_learning_keeps_the_examples_and_segments_the_rest(corrected, quick_learning):
    _, model, layer = learn_and_segment(corrected, "auto edited")
    assert (layer, model.is_file()) == ("learned edited", True)
    assert corrected.entries(layer)[:6] == corrected.entries("auto edited")[:6]
    assert corrected.entries(layer)[6:] == corrected.entries("learned")[6:] != corrected.entries("auto")[6:]
    assert examples_in(corrected.contents, layer) == [0, 1, 2, 3, 4, 5]
    quick_learning.gain, layers = 0, list(corrected.layers)
    _, model, layer = learn_and_segment(corrected, layer)
    assert (layer, model.exists(), list(corrected.layers)) == (None, False, layers)


def test_images_that_a_model_learned_from_are_no_fair_test_of_it(small, quick_learning, tmp_path):
    small.apply(Change("Hold out", exclusions=dict.fromkeys(range(6, 18), True)))
    studio.learn(small, "truth", tmp_path / "lab.onnx")
    small.apply(Change("Include", exclusions=dict.fromkeys(range(6, 18), False)))
    assert studio.segment(small, model=tmp_path / "lab.onnx") == "lab"
    assert studio.accuracy(small, "lab", "truth").copies == [0, 1, 2, 3, 4, 5]
    assert "which had them as examples" in small.provenance("lab")
    with pytest.raises(StudioError, match="exists already"):
        studio.learn(small, "truth", tmp_path / "lab.onnx")


def test_two_models_never_mix_in_one_layer(small, quick_learning, tmp_path):
    for _ in range(2):
        studio.learn(small, "truth", tmp_path / "lab.onnx", overwrite=True)
        if "lab" not in small.layers:
            assert {studio.segment(small, model=tmp_path / "lab.onnx") for _ in range(2)} == {"lab"}
    with pytest.raises(StudioError, match="another model"):
        studio.segment(small, model=tmp_path / "lab.onnx")


def test_a_function_segments_into_a_new_layer(small):
    def ring(image):
        radii = np.hypot(*np.ogrid[-140:140, -160:160])
        return (radii > 30) & (radii < 90)

    assert studio.segment(small, ring, processes=True) == "ring"
    assert small.entry("ring", 3).limbus.radius == pytest.approx(90, abs=0.5)
    assert small.provenance("ring").startswith("18 from ring (a Python function); by ")
    with pytest.raises(StudioError, match="already has a layer"):
        studio.segment(small, ring)
