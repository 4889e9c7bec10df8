import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iris_studio.analysis.live import Live
from iris_studio.analysis.pairing import Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.project.changes import Change
from iris_studio.project.project import Project
from iris_studio.project.undo import UndoHistory
from iris_studio.recognition.features.lg import LogGabor
from iris_studio.recognition.matcher import Matcher
from tests.analysis.plain import assert_figures
from tests.analysis.test_live import play, steps

VISIT = np.array([1, 2, 3] * 4 + [1, 1, 2, 2, 2, 1])
SITE = np.array(["north"] * 9 + ["south"] * 9)
LISTED = [(0, 1), (2, 0), (1, 0), (4, 4), (3, 5), (0, 3), (17, 16), (17, 2), (9, 4), (6, 12), (7, 8)]
MATCHER = Matcher.of("lg")


def describe(project):
    project.apply(Change(attributes={"visit": VISIT.astype(float).tolist(), "site": SITE.tolist()}))
    return project


def protocol(name, project):
    """The pairing, its pairs as a matrix, and its gallery."""
    names, listed = [image.name for image in project.images], np.zeros((18, 18), bool)
    listed[tuple(np.transpose(LISTED))] = True
    sides = np.outer(VISIT == 1, VISIT > 1)
    pairing, pairs, gallery = {
        "subset": (Pairing(where={"visit": [1, 2]}), np.outer(VISIT < 3, VISIT < 3), None),
        "gallery": (Pairing(gallery={"visit": 1}, probe={"visit": ["2", 3.0]}), sides, VISIT == 1),
        "list": (Pairing(pairs=[(names[first], names[second]) for first, second in LISTED]), listed, None),
    }[name]
    return pairing, (pairs | pairs.T) & ~np.eye(18, dtype=bool), gallery


def plain(project, scenario, pairs):
    """The distances, the eyes, and those of the pairs that count."""
    contents, distances = project.contents, np.full((18, 18), np.nan)
    shapes = {image: shape for image in range(18) if (shape := scenario.segmentation(contents, image))}
    templates = {image: MATCHER.template(project.pixels(image), shape) for image, shape in shapes.items()}
    for first, second in combinations(templates, 2):
        score = MATCHER.compare(templates[first], templates[second][None])[0]
        distances[first, second] = distances[second, first] = score / MATCHER.feature.levels
    counts = [bool(project.identities[image] and scenario.entry(contents, image)) for image in range(18)]
    counts &= contents.included()
    return (
        distances,
        [identity.label if identity else "" for identity in project.identities],
        pairs & np.outer(counts, counts),
    )


@pytest.mark.parametrize("name", ["subset", "gallery", "list"])
def test_each_protocol_and_group_gives_the_plain_figures_also_from_the_cache(small, name):
    pairing, pairs, gallery = protocol(name, describe(small))
    distances, eyes, _ = plain(small, Scenario("rough", MATCHER), pairs)
    for _ in range(2):
        found = verify(small, "rough", feature="lg", pairing=pairing, by="site")
        assert_figures(found, distances, eyes, pairs, gallery)
    assert (found.coverage.images, found.failed) == (pairs.any(axis=1).sum(), 1)
    assert list(found.groups) == ["north", "south"]
    for site, group in found.groups.items():
        assert_figures(group, distances, eyes, pairs & np.outer(site == SITE, site == SITE), gallery)

    table = found.pairs("all")
    first, second = ([small.index(name) for name in table[end]] for end in ("first", "second"))
    assert sorted(map(sorted, zip(first, second, strict=True))) == np.argwhere(np.triu(pairs)).tolist()
    assert np.array_equal(table["score"], distances[first, second], equal_nan=True)
    assert gallery is None or gallery[second].all()
    assert tuple(len(found.pairs(which)["first"]) for which in ("false_rejects", "false_accepts")) == found.errors()
    named = found.pairs(list(zip(table["second"], table["first"], strict=True))[::-1])
    assert np.array_equal(named["score"], table["score"][::-1], equal_nan=True)


@pytest.mark.parametrize("name", ["subset", "gallery", "list"])
@settings(max_examples=10)
@given(steps=steps, regrouped=st.booleans())
def test_live_figures_stay_exact_under_a_protocol(small_project_file, tmp_path_factory, name, steps, regrouped):
    with Project.open(shutil.copy(small_project_file, tmp_path_factory.mktemp("live"))) as project:
        pairing, pairs, gallery = protocol(name, describe(project))
        if regrouped:
            project.apply(Change(attributes={"visit": VISIT[::-1].astype(float).tolist()}))
        live, history = Live(project, Scenario("rough", MATCHER, pairing=pairing)), UndoHistory(project)
        live.settle()
        describe(project)
        for step in steps:
            play(live, history, *step)
            live.settle()
            assert_figures(live.figures, *plain(project, live.scenario, pairs), gallery)
        genuine = live.gallery.genuine_scores()
        assert len({*map(tuple, genuine[:, :2].tolist())}) == len(genuine) == live.figures.rates.genuine
        live.close()


def test_a_drag_under_a_gallery_is_exact_at_once(small):
    pairing, pairs, gallery = protocol("gallery", describe(small))
    live = Live(small, Scenario("truth", MATCHER, pairing=pairing))
    live.settle()
    for image, shape in [(12, 0), (12, 12), (13, 3), (12, 5), (14, 1), (1, 9)]:
        live.request(replace(live.scenario, previews={image: small.entry("truth", shape)}))
        assert live.exact
        assert_figures(live.figures, *plain(small, live.scenario, pairs), gallery)
    live.close()


def test_groups_of_the_attribute_that_parts_the_sides_keep_the_gallery(small):
    pairing, _, _ = protocol("gallery", describe(small))
    groups = verify(small, "rough", feature="lg", pairing=pairing, by="visit").groups
    assert list(groups) == ["2", "3"]
    alone = verify(small, "rough", feature="lg", pairing=Pairing(gallery={"visit": 1}, probe={"visit": 3}))
    assert (groups["3"].rates, groups["3"].rank_1, groups["3"].coverage) == (alone.rates, alone.rank_1, alone.coverage)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": {"session": 1}}, "no attribute “session”. The images have: visit, site, subject, eye"),
        ({"where": {"visit": 4}}, "fits no image. The values of “visit” are: 1, 2, 3"),
        ({"gallery": {"visit": 1}}, "Give both"),
        ({"gallery": {"visit": 1}, "probe": {"site": "North"}}, "share 3 images"),
        ({"pairs": [("a.png", "b.png")]}, "none of the project's images"),
    ],
)
def test_a_protocol_that_cannot_be_meant_is_refused(small, options, message):
    with pytest.raises(StudioError, match=message):
        verify(describe(small), "rough", pairing=Pairing(**options))


def test_values_that_differ_in_letter_case_are_one(small):
    small.apply(Change(attributes={"site": ["north", "North", "south"] * 6}))
    assert (
        Pairing(where={"Site": "NORTH", "eye": ["left", "R"]}).chosen(small.contents).tolist()
        == [True, True, False] * 6
    )


def test_a_table_of_pairs_must_agree_with_the_identities_and_says_what_it_left_out(small, tmp_path):
    a, b, _, d = (image.name for image in small.images[:4])
    (table := tmp_path / "pairs.txt").write_text(f"{a} {b} 1\n{a} {d} 0\n{b} {a} 1\n{d} other.png 0\n")
    found = verify(small, "truth", feature="lg", pairing=Pairing(pairs=table))
    assert (found.rates.genuine, found.rates.imposter) == (1, 1)
    assert "other.png" in small.notices[-2] and "1 row of an image against itself, or" in small.notices[-1]
    table.write_text(f"img1,img2,same\n{a},{b},1\n{a},{d},1\n")
    with pytest.raises(StudioError, match="disagree on 1 pair"):
        verify(small, "truth", pairing=Pairing(pairs=table))


def test_a_feature_may_be_an_object_whose_state_is_never_cached(small):
    class Own(LogGabor):
        blind = False

        def encode(self, texture):
            return super().encode(texture) * np.uint64(not self.blind)

    own = Own()
    assert verify(small, "rough", feature=own).rates == verify(small, "rough", feature="lg").rates
    own.blind = True
    assert verify(small, "rough", feature=own).matched.auc == 0.5
    with pytest.raises(StudioError, match="cannot serve as a feature"):
        verify(small, "rough", feature=len)


def test_genuine_pairs_are_listed_without_matching_the_imposters(small, monkeypatch):
    found, compared, compare = verify(small, "rough", feature="lg"), [], Matcher.compare
    whole = found.pairs("all")
    monkeypatch.setattr(Matcher, "compare", lambda *sides: compared.append(len(sides[2])) or compare(*sides))
    monkeypatch.setattr("iris_studio.analysis.pair_table.MOST_LISTED", found.rates.imposter - 1)
    np.testing.assert_equal(found.pairs(), {name: column[whole["genuine"]] for name, column in whole.items()})
    assert sum(compared) == found.matched.genuine
    with pytest.raises(StudioError, match="too many for a table"):
        found.pairs("all")
