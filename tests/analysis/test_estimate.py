from dataclasses import replace

import numpy as np
import pytest

from iris_studio.analysis import estimate as estimating
from iris_studio.analysis import templates
from iris_studio.analysis.estimate import Estimate, Estimator, sampled
from iris_studio.analysis.live import Live
from iris_studio.analysis.pairing import Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.verification import verify
from iris_studio.formats.identity_types import Identity, IdentityRule
from iris_studio.project.attributes import import_attributes
from iris_studio.project.changes import Change
from iris_studio.project.scores import import_scores
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.listed import ListedPairs
from iris_studio.recognition.pairs.protocol import OUT, Protocol
from tests.analysis.oracle import assert_exact
from tests.analysis.test_outside_scores import embeddings_of, names_of

ROUGH = Scenario("rough", Matcher.paper())


def sample_only(monkeypatch, images):
    monkeypatch.setattr(estimating, "FIRST_IMAGES", len(images) // 3)
    monkeypatch.setattr(estimating, "sampled", lambda protocol, _: np.isin(np.arange(len(protocol.eyes)), images))


def test_a_sample_is_of_whole_eyes_from_all_over_the_protocol_and_always_the_same():
    eyes = np.random.default_rng(1).integers(-1, 400, 3000).astype(np.int32)
    chosen = sampled(Protocol(eyes), 300)
    assert np.array_equal(chosen, sampled(Protocol(eyes), 300))
    assert np.array_equal(chosen, np.isin(eyes, eyes[chosen]))
    assert 280 < chosen.sum() <= 300 and OUT not in eyes[chosen]
    assert set(eyes[chosen] // 100) == {0, 1, 2, 3}


def test_eyes_with_very_many_captures_are_thinned():
    eyes = np.arange(30_000, dtype=np.int32) // 500
    chosen = sampled(Protocol(eyes), 300)
    assert (chosen.sum(), len(set(eyes[chosen]))) == (300, 20)


def test_a_sparse_list_of_pairs_gives_both_kinds():
    first = np.arange(0, 20_000, 4)
    pairs = np.concatenate([np.column_stack([first, first + 1]), np.column_stack([first + 2, first[::-1] + 3])])
    protocol = Protocol(np.arange(20_000, dtype=np.int32) // 4, listed=ListedPairs(pairs, 20_000))
    assert protocol.within(sampled(protocol, 300)).pair_counts() == (75, 75)


@pytest.mark.parametrize("source", [{"layer": "rough", "feature": "lg"}, {"scores": "net"}])
@pytest.mark.parametrize("sides", [{}, {"gallery": {"visit": 0}, "probe": {"visit": [1, 2]}}])
def test_an_estimate_is_the_exact_result_of_its_sample(small, monkeypatch, source, sides):
    images = [0, 1, 2, 6, 7, 8, 15, 16, 17]
    sample_only(monkeypatch, images)
    import_attributes(small, {"visit": np.arange(18) % 3, "drawn": np.isin(np.arange(18), images).astype(int)})
    import_scores(small, embeddings_of(np.arange(18) // 3), name="net", images=names_of(small))
    scenario = replace(ROUGH, pairing=Pairing(**sides), scores=source.get("scores"))
    found = Estimator(small, small.contents, scenario).first()
    exact = verify(small, **source, pairing=Pairing({"drawn": 1}, **sides))
    assert (found.eer, found.pairs) == (exact.rates.eer, (exact.rates.genuine, exact.rates.imposter))
    assert (found.basis, found.failed) == ("from 9 of 18 images", "layer" in source)


def test_no_rate_is_estimated_from_identities_that_may_be_wrong(small, monkeypatch):
    sample_only(monkeypatch, range(3, 15))
    merged = {image: Identity(str(image % 2), "") for image in range(18)}
    small.apply(Change("Guess", identities=merged, identity_rule=IdentityRule(guessed=True)))
    assert Estimator(small, small.contents, ROUGH).first().eer_text is None
    small.apply(Change("State", identity_rule=IdentityRule(guessed=False)))
    assert Estimator(small, small.contents, ROUGH).first().eer > 0.3


def test_estimates_encode_nothing_twice_and_leave_the_figures_exact(small, monkeypatch, tmp_path):
    monkeypatch.setenv("IRIS_STUDIO_HOME", str(tmp_path))
    monkeypatch.setattr(estimating, "FIRST_IMAGES", 6)
    monkeypatch.setattr(estimating, "_FEWEST_EYES", 2)
    monkeypatch.setattr(estimating, "_SECOND_SHARE", 0.7)
    encoded, sent, encode = [], [], templates.encode_image
    monkeypatch.setattr(templates, "encode_image", lambda *given: encoded.append(1) or encode(*given))
    monkeypatch.setattr(Live, "_send", lambda _, estimate: sent.append(estimate.images))
    live = Live(small, ROUGH)
    live.settle()
    live.request(replace(ROUGH, matcher=replace(ROUGH.matcher, shifts=3)))
    live.settle()
    assert_exact(live)
    Live(small, ROUGH).settle()  # These figures are in the cache by now.
    assert (len(encoded), sent) == (17, [6, 12, 6, 12])


@pytest.mark.parametrize(
    ("eer", "images", "genuine", "text"),
    [
        (0, 300, 900, "< 3%"),
        (0.002, 300, 900, "< 3%"),
        (0, 300, 50, "< 8%"),
        (0, 4400, 13_000, "< 0.2%"),
        (0.0123, 300, 900, "0.3–5%"),
        (0.0123, 4400, 13_000, "0.84–1.8%"),
        (0.3149, 300, 900, "24–40%"),
    ],
)
def test_an_estimate_has_no_more_digits_than_its_sample_bears_out(eer, images, genuine, text):
    assert Estimate(ROUGH.matcher, None, None, (genuine, 40_000), images, 0, 26_390, eer).eer_text == text
