import math
from dataclasses import replace

import numpy as np
import pytest

from iris_studio import StudioError, accuracy, verify
from iris_studio.analysis import accuracy as measuring
from iris_studio.analysis import agreement, image_errors
from iris_studio.analysis import quality as qualities
from iris_studio.analysis.agreement import LayerAgreement, disagreement
from iris_studio.analysis.image_table import ImageTable, error_against_discard, image_table
from iris_studio.analysis.pairing import Pairing
from iris_studio.analysis.quality import quality
from iris_studio.evaluation.quality import image_quality
from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.raster import iris_region
from iris_studio.project.changes import Change
from iris_studio.project.layers import Layer
from iris_studio.project.scores import import_scores
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs import reducers

DIAGONAL = math.hypot(280, 320)
LG = Matcher.of("lg")


@pytest.fixture
def three(small):
    """With a third layer, which covers the first twelve images."""
    entries = {image: Distortion(0.8 + 0.01 * image).apply(small.entry("truth", image)) for image in range(12)}
    small.add_layer(Layer("part", entries=entries))
    return small


def calls_of(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or original(*arguments))
    return calls


def test_distances_are_worked_out_on_first_use_and_count_a_failure_as_the_diagonal(small, monkeypatch):
    calls = calls_of(monkeypatch, measuring, "hausdorff_95")
    result = accuracy(small, "rough", "truth")
    assert (result.mean.iou, calls) == (pytest.approx(np.mean(result.column("f") / (2 - result.column("f")))), [])
    assert result.distances()[17] == pytest.approx([DIAGONAL] * 5)
    assert not result.distances()[1:17].any()
    assert result.mean_distances.pupil_centre == pytest.approx(DIAGONAL / 18)
    assert result.median_distances.hausdorff_95 == 0
    again = measuring.remeasured(result, small.contents, "rough", "truth", [3], distortion=Distortion(0.81))
    assert again.column("limbus_radius")[3] == pytest.approx(small.entry("truth", 3).limbus.radius / 10)
    assert len(calls) == 19


def test_quality_is_cached_and_follows_an_edit(three, cold_cache, monkeypatch):
    first = quality(three, "rough")
    assert first.table[4].tolist() == list(image_quality(three.pixels(4), three.entry("rough", 4)))
    assert str(first.coverage) == "on 18 of 18 images, of which 1 failed"
    calls = calls_of(monkeypatch, qualities, "image_quality")
    change = three.edit_of("rough", {4: three.entry("part", 4)}, "Edit")
    three.apply(replace(change, exclusions={5: True}))
    second = quality(three, change.layer)
    assert len(calls) == 1
    assert np.flatnonzero(second.column("iris_radius")[:17] != first.column("iris_radius")[:17]).tolist() == [4, 5]
    assert str(quality(three, "part").coverage) == "on 11 of 18 images (1 excluded, 6 uncovered)"


def test_an_unreadable_image_is_named_and_tried_again(linked, image_folder, cold_cache):
    file = image_folder / linked.images[2].name
    file.rename(away := image_folder.parent / "away")
    assert (quality(linked, "truth").coverage.unreadable, file.name in " ".join(linked.notices)) == (1, True)
    away.rename(file)
    assert len(quality(linked, "truth").images) == 18


@pytest.mark.parametrize("listed", [5000, 1])
def test_errors_equal_a_count_pair_by_pair(three, cold_cache, monkeypatch, listed):
    monkeypatch.setattr(reducers, "CLOSEST", listed)
    threshold, eyes = verify(three, "rough", feature="lg").rates.threshold, np.arange(18) // 3
    templates = np.array([LG.template(three.pixels(image), three.entry("rough", image)) for image in range(17)])
    scores = np.full((18, 18), np.inf)
    scores[:17, :17] = [LG.compare(template, templates) for template in templates]
    genuine = (eyes[:, None] == eyes) > np.eye(18)
    table = image_table(three, "rough", matcher=LG)
    assert table["false_rejects"].tolist() == (genuine & (scores > threshold)).sum(axis=1).tolist()
    assert table["false_accepts"].tolist() == ((eyes[:, None] != eyes) & (scores <= threshold)).sum(axis=1).tolist()
    assert table["false_accepts"].sum() > 2
    assert table["mean_genuine_distance"][0] == pytest.approx(scores[0, 1:3].mean() / LG.feature.levels)
    curve = error_against_discard(three, "rough", "f", truth="truth", matcher=LG)
    kept = [np.ix_(images, images) for images in (range(18), range(17), range(1, 17))]
    assert curve.frr == pytest.approx([(scores[each] > threshold)[genuine[each]].mean() for each in kept])


def test_a_protocol_chooses_the_rows_and_the_pairs(small):
    small.apply(Change("Add", attributes={"visit": [1.0, 2.0, 3.0] * 6}, exclusions={1: True, 2: True}))
    pairing = Pairing(gallery={"visit": 1}, probe={"visit": 3})
    table = image_table(small, "rough", matcher=LG, pairing=pairing)
    found = verify(small, "rough", feature="lg", pairing=pairing)
    assert table["visit"].tolist() == [1, 3] * 6
    assert tuple(np.nansum([table["false_rejects"], table["false_accepts"]], axis=1) / 2) == found.errors()
    assert (
        error_against_discard(small, "rough", "sharpness", matcher=LG, pairing=pairing).frr[0] == found.errors()[0] / 5
    )
    chosen = accuracy(small, "rough", "truth", pairing=pairing)
    assert chosen.coverage == quality(small, "rough", pairing=pairing).coverage == found.coverage
    assert chosen.mean_distances.pupil_centre == pytest.approx(DIAGONAL / 11)


def test_outside_scores_take_the_matchers_place(small):
    rng, eyes = np.random.default_rng(0), np.arange(18) // 3
    vectors = rng.normal(size=(6, 12))[eyes] + rng.normal(size=(18, 12))
    import_scores(small, vectors, name="net", images=[image.name for image in small.images])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines, genuine = vectors @ vectors.T, (eyes[:, None] == eyes) > np.eye(18)
    found = verify(small, scores="net")
    accepted = cosines >= found.matcher.scale.values[found.rates.threshold]
    table = image_table(small, "rough", scores="net")
    assert table["mean_genuine_distance"] == pytest.approx(-(cosines * genuine).sum(axis=1) / 2, abs=1e-4)
    assert table["false_rejects"].tolist() == (genuine > accepted).sum(axis=1).tolist()
    assert table["false_accepts"].tolist() == ((eyes[:, None] != eyes) & accepted).sum(axis=1).tolist()
    assert error_against_discard(small, "rough", "margin", scores="net").frr[0] == (~accepted)[genuine].mean() > 0


def test_only_the_columns_asked_for_and_the_images_edited_are_worked_out(three, cold_cache, monkeypatch):
    watched = (qualities, "image_quality"), (measuring, "hausdorff_95"), (agreement, "agreement")
    calls = [calls_of(monkeypatch, *each) for each in (*watched, (image_errors, "false_accepts"))]
    before = ImageTable(three, "rough", truth="truth")
    before.as_dict(["f", "limbus_radius"])
    assert not any(calls)
    before.as_dict()
    change = three.edit_of("rough", {4: three.entry("part", 4)}, "Edit")
    three.apply(change)
    for each in calls:
        each.clear()
    after = ImageTable(three, change.layer, truth="truth", earlier=before).as_dict()
    assert [*map(len, calls)] == [1, 1, 1, 1]
    np.testing.assert_equal(after, image_table(three, change.layer, truth="truth"))
    assert after["disagreement"][4] == 0 < before.column("disagreement")[4]


def test_attributes_are_columns_and_never_hide_one(small):
    small.apply(Change("Add", attributes={"f": [1.0, None] * 9, "sensor": ["a", None] * 9}))
    table = image_table(small, "rough", truth="truth", columns=["f", "attribute_f", "sensor", "failed"])
    assert [(name, values.dtype.kind) for name, values in table.items()] == [
        ("image", "O"), ("f", "f"), ("attribute_f", "f"), ("sensor", "O"), ("failed", "b")
    ]  # fmt: skip
    assert (table["f"][1], np.isnan(table["attribute_f"][1]), table["failed"].sum()) == (1, True, 1)
    for name, cause in (("f", "needs a ground truth"), ("sensor", "holds text"), ("blur", "no column “blur”")):
        with pytest.raises(StudioError, match=cause):
            error_against_discard(small, "rough", name)


def test_layers_are_compared_on_the_images_that_both_cover(three):
    three.apply(Change("Exclude", exclusions={1: True}))
    layers = ["truth", "rough", "part"]
    whole, partly, _ = LayerAgreement(three.contents, layers).summary()
    assert [(pair.images, pair.failed) for pair in (whole, partly)] == [(17, 1), (11, 0)]
    expected = accuracy(three, "part", "truth")
    assert (partly.f, partly.iou) == pytest.approx((expected.mean.f, expected.mean.iou))
    assert partly.hausdorff_95 == pytest.approx(expected.mean_distances.hausdorff_95)
    regions = [iris_region(three.entry(name, 0), (280, 320)) for name in layers]
    lowest = min(2 * (one & other).sum() / (one.sum() + other.sum()) for one in regions for other in regions)
    found = disagreement(three.contents, layers)
    assert found[[0, 1, 12, 17]] == pytest.approx([1 - lowest, np.nan, 0, 1], nan_ok=True)
    assert np.isnan(disagreement(three.contents, ["truth", "part"])[12:]).all()
    assert np.isnan(disagreement(three.contents, ["truth"])).all()
