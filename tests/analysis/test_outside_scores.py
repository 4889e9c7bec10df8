import json
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from iris_studio.analysis import outside_scores
from iris_studio.analysis.live import Live
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.cli import app
from iris_studio.formats.identity_types import Identity, IdentityRule
from iris_studio.formats.images import ImageInfo
from iris_studio.project.catalogue import add_folder
from iris_studio.project.changes import Change, Location
from iris_studio.project.contents import Contents
from iris_studio.project.housekeeping import remove_images, restore_removed
from iris_studio.project.image_files import save_copy
from iris_studio.project.merging import merge
from iris_studio.project.project import Project
from iris_studio.project.scores import import_scores, remove_scores
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.scale import Scale
from tests.analysis.plain import assert_figures

SHAPES = {
    "even": lambda scores: scores,
    "heavy tails": lambda scores: np.sinh(6 * scores),
    "ties": lambda scores: np.round(4 * scores),
    "far from zero": lambda scores: 1e6 + 1e-3 * scores,
}


def bare_project(path, eyes):
    """Outside scores need no pixels."""
    count = len(eyes)
    contents = Contents(
        [ImageInfo(f"eye{eye}/c{image}.png", 8, 8, f"{image:064x}") for image, eye in enumerate(eyes)],
        [Location("gone.png", 1, 1)] * count,
        [Identity(f"s{eye}", "L") for eye in eyes],
        attributes={"visit": [float(image % 3) for image in range(count)], "site": ["ab"[eye % 2] for eye in eyes]},
        identity_rule=IdentityRule(guessed=False),
    )
    return Project.create(path, contents)


def embeddings_of(eyes, seed=0, length=12):
    random = np.random.default_rng(seed)
    return random.normal(size=(max(eyes) + 1, length))[eyes] + random.normal(size=(len(eyes), length))


def cosines(embeddings):
    lengths = np.linalg.norm(embeddings, axis=1)
    with np.errstate(invalid="ignore"):
        return embeddings @ embeddings.T / np.outer(lengths, lengths)


def names_of(project):
    return [image.name for image in project.images]


@pytest.mark.parametrize("source", ["embeddings", "signs", "matrix", "table", "sparse"])
@settings(max_examples=5)
@given(seed=st.integers(0, 99), shape=st.sampled_from(list(SHAPES)), higher=st.booleans(), failing=st.booleans())
def test_figures_equal_those_of_the_raw_scores(tmp_path_factory, source, seed, shape, higher, failing):
    folder, random = tmp_path_factory.mktemp("outside"), np.random.default_rng(seed)
    eyes, order = random.integers(14, size=70), random.permutation(70)
    embeddings, known = embeddings_of(eyes, seed), ~np.eye(70, dtype=bool)
    embeddings = np.sign(embeddings) if source == "signs" else embeddings
    embeddings[5] *= not failing
    with bare_project(folder / "p.h5", eyes) as project:
        names, distances = np.array(names_of(project)), -cosines(embeddings)
        if source in ("embeddings", "signs"):
            import_scores(project, embeddings[order], name="x", images=names[order])
        else:
            distances = SHAPES[shape](distances)
            distances[[1, 9], [9, 1]] *= np.nan if failing else 1
            scores = -distances if higher else distances
            if source == "sparse":
                known = np.triu(random.random((70, 70)) < 0.6, 1)
                known |= known.T
            rows = (f"{names[a]},{names[b]},{scores[a, b]}\n" for a, b in np.argwhere(np.tril(known)))
            (folder / "s.csv").write_text("".join(rows))
            given = scores[np.ix_(order, order)] if source == "matrix" else folder / "s.csv"
            import_scores(project, given, name="x", images=names[order] if source == "matrix" else None)
            assert project.contents.scores["x"].higher_is_alike == higher

        visit, listed = np.arange(70) % 3, np.triu(random.random((70, 70)) < 0.2, 1)
        for pairing, pairs, gallery in (
            (ALL_PAIRS, known, None),
            (Pairing(where={"visit": [0, 2]}), np.outer(visit != 1, visit != 1), None),
            (Pairing(gallery={"visit": 0}, probe={"visit": [1, 2]}), np.outer(visit == 0, visit > 0), visit == 0),
            (Pairing(pairs=names[np.argwhere(listed)].tolist()), listed, None),
        ):
            found, pairs = verify(project, scores="x", pairing=pairing, by="site"), (pairs | pairs.T) & known
            assert_figures(found, distances, eyes, pairs, gallery)
            assert_figures(
                found.groups["b"], distances, eyes, pairs & np.outer(eyes % 2, eyes % 2).astype(bool), gallery
            )
            table = found.pairs("all")
            cells = tuple([names.tolist().index(name) for name in table[end]] for end in ("first", "second"))
            assert len(table["score"]) == pairs.sum() // 2
            sign = -1 if found.matcher.scale.higher_is_alike else 1
            assert table["score"] == pytest.approx(sign * distances[cells], nan_ok=True, rel=1e-12)


def test_more_genuine_scores_than_levels_in_single_precision(tmp_path, monkeypatch):
    monkeypatch.setattr(outside_scores, "_MOST_IN_DOUBLE", 0)
    eyes = np.arange(720) % 4
    embeddings = embeddings_of(eyes).astype(np.float32)
    with bare_project(tmp_path / "p.h5", eyes) as project:
        import_scores(project, embeddings, name="x", images=names_of(project))
        found = verify(project, scores="x")
    assert found.rates.genuine > 60_000 and found.compared().side.templates.dtype == np.float32
    assert_figures(found, -cosines(embeddings.astype(float)), eyes, ~np.eye(720, dtype=bool), tolerance=1e-4)


@given(st.lists(st.floats(-1e12, 1e12), min_size=2, max_size=30), st.lists(st.floats(-1e12, 1e12), max_size=30))
def test_a_level_is_the_first_that_holds_the_distance(genuine, others):
    values = np.array(genuine + others)
    scale = Scale.fitted(np.array(genuine), values[:0], (values.min(), values.max()), higher_is_alike=True)
    assert scale.levels_of(values).tolist() == np.searchsorted(scale.distances, values).tolist()
    assert scale.values[scale.levels_of(np.array(genuine))].tolist() == [-each for each in genuine]
    assert scale.levels_of(np.array([np.nan])) == len(scale.distances)


@pytest.fixture
def scored(small):
    small.embeddings = embeddings_of(np.arange(18) // 3)
    import_scores(small, small.embeddings, name="net", images=names_of(small))
    return small


def test_scores_survive_a_crash_removing_restoring_and_merging(scored, small_project_file, tmp_path):
    whole = verify(scored, scores="net").rates
    scored.apply(Change(exclusions={3: True}))
    (crashed := tmp_path / "crashed").mkdir()
    for file in (scored.path, *tmp_path.glob("*journal*")):
        shutil.copy(file, crashed)
    with Project.open(crashed / scored.path.name) as recovered:
        assert verify(recovered, scores="net").rates == verify(scored, scores="net").rates != whole
    scored.apply(Change(exclusions={3: False}))

    remove_images(scored, [0, 7])
    kept = np.delete(np.arange(18), [0, 7])
    assert_figures(verify(scored, scores="net"), -cosines(scored.embeddings[kept]), kept // 3, ~np.eye(16, dtype=bool))
    restore_removed(scored)
    assert list(scored.contents.scores) == ["net"] and verify(scored, scores="net").rates == whole

    with Project.open(shutil.copy(small_project_file, tmp_path / "other.h5")) as other:
        import_scores(other, -scored.embeddings[:, :5], name="net", images=names_of(other))
        for _ in range(2):
            merge(other, scored.path)
        assert len(other.contents.scores) == 2
        remove_scores(other, "net")
    with Project.open(tmp_path / "other.h5") as other, h5py.File(other.path) as file:
        assert verify(other, scores=next(iter(other.contents.scores))).rates == whole
        assert len(file["scores"]) == 1


def test_a_copy_has_the_scores_and_an_added_image_is_uncovered(scored, image_folder, tmp_path):
    before = verify(scored, scores="net")
    (more := tmp_path / "more").mkdir()
    shutil.copy(next(image_folder.rglob("*.png")), more / "G009L01.png")
    add_folder(scored, more)
    save_copy(scored, tmp_path / "copy.h5")
    with Project.open(tmp_path / "copy.h5") as copy:
        after = verify(copy, scores="net")
    assert (after.rates, after.uncovered, after.coverage.total) == (before.rates, 1, 19)


@pytest.mark.parametrize("kind", ["embeddings", "matrix", "pairs", "layer"])
def test_protocols_that_lack_a_kind_of_pair_have_no_rates(small, tmp_path, kind):
    names, vectors = names_of(small), embeddings_of(np.arange(18) // 3)
    (tmp_path / "s.txt").write_text("".join(f"{names[a]} {names[a + 1]} {a / 20}\n" for a in range(12)))
    source = {"matrix": cosines(vectors), "pairs": tmp_path / "s.txt"}.get(kind, vectors)
    import_scores(small, source, name="x", images=names, alike="higher")
    small.apply(Change(attributes={"n": list(map(float, range(18)))}, exclusions={5: True}))
    rated = {"layer": "rough", "feature": "lg"} if kind == "layer" else {"scores": "x"}
    pairings = [Pairing(where={"n": chosen}) for chosen in (5, 0, 17, [0, 1], [2, 3], [16, 17])]
    pairings += [Pairing(gallery={"n": own}, probe={"n": other}) for own, other in ((5, 4), (4, 5), (17, 16), (0, 9))]
    for pairing in pairings:
        found = verify(small, **rated, pairing=pairing, by="eye")
        for each in (found, *found.groups.values()):
            assert each.rates.eer is each.d_prime is each.frr_at_far(0.5) is each.intervals().eer is None
            assert len(each.pairs("all")["first"]) == each.rates.genuine + each.rates.imposter


def test_a_changed_image_is_uncovered_and_a_renamed_one_is_not(scored):
    images = list(scored.images)
    images[0], images[1] = replace(images[0], digest="0" * 64), replace(images[1], name="renamed.png")
    rows = outside_scores.outside_coverage(scored, replace(scored.contents, images=images), "net")[0]
    assert rows.tolist() == [False] + [True] * 17


def test_damaged_scores_are_named_and_block_nothing_else(scored):
    scored.close()
    with h5py.File(scored.path, "r+") as file:
        file["scores"][scored.contents.scores["net"].digest][300] ^= 1
    with Project.open(scored.path) as project:
        project.apply(Change(exclusions={3: True}))
        project.save()
        with pytest.raises(StudioError, match="the scores “net” are damaged"):
            verify(project, scores="net")


def test_live_outside_figures_follow_exclusions_and_no_edit(scored):
    live = Live(scored, Scenario("rough", Matcher.of("lg"), scores="net"))
    live.settle()
    before = live.figures
    live.request(replace(live.scenario, previews={4: scored.entry("truth", 9)}))
    scored.apply(scored.edit_of("rough", {2: scored.entry("truth", 9)}, "edit"))
    assert live.exact and live.figures is before and before.rates == verify(scored, scores="net").rates
    shown = {other: before.matcher.scale.values[score] for other, score in live.scores(4, [3, 4, 5]).items()}
    assert shown == pytest.approx({3: cosines(scored.embeddings)[4, 3], 5: cosines(scored.embeddings)[4, 5]})
    scored.apply(Change(exclusions={3: True}))
    live.settle()
    assert live.figures.rates == verify(scored, scores="net").rates != before.rates
    live.close()


def test_the_commands_do_a_whole_evaluation(tmp_path, monkeypatch):
    def run(line):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        return json.loads(result.stdout) if "--json" in line else result.stdout

    monkeypatch.chdir(tmp_path)
    eyes = np.arange(120) // 6
    with bare_project(tmp_path / "p.h5", eyes) as project:
        names = names_of(project)
    np.save("e.npy", embeddings_of(eyes))
    (tmp_path / "list.txt").write_text("\n".join(names))
    (tmp_path / "a.csv").write_text("file,Day\n" + "".join(f"{name},{1 + at % 2}\n" for at, name in enumerate(names)))
    assert run("attributes p.h5 a.csv --json") == {"attributes": {"Day": {"1": 60, "2": 60}}}
    run("scores p.h5 e.npy --name net --images list.txt")
    protocol = "--gallery day=1 --probe day=2"
    found = run(f"verify p.h5 --scores net {protocol} --by site --far 0.05 --save-scores out.csv --json")
    assert (found["genuine"], found["imposter"], found["probes"]) == (180, 3420, 60)
    assert list(found["frr_at_far"]) == ["5e-2", "1e-2", "1e-3", "1e-4", "1e-5"] and found["frr_at_far"]["1e-4"] is None
    alone = run(f"verify p.h5 --scores net {protocol} --where site=a --intervals --far 0.05 --json")
    assert found["groups"]["a"].items() <= alone.items()
    assert alone["eer_interval"][0] < alone["eer"] < alone["eer_interval"][1]
    assert f"{found['groups']['b']['rank_1']:.3%}" in run(f"verify p.h5 --scores net {protocol} --by site")

    run("scores p.h5 out.csv --name again")
    again, rated = run(f"verify p.h5 --scores again {protocol} --json"), run("rates out.csv --json")
    for key in ("eer", "auc", "d_prime"):
        assert again[key] == pytest.approx(found[key]) == rated[key]
    assert again["cmc"] == found["cmc"]


def test_zeros_that_fill_a_matrix_are_no_perfect_matches(small):
    eyes, names = np.arange(18) // 3, names_of(small)
    noise = np.random.default_rng(0).uniform(0, 0.05, (18, 18))
    distances, first = np.where(eyes[:, None] == eyes, 0.2, 0.4) + noise + noise.T, np.arange(18) % 3 == 0
    filled = np.where(first[:, None] != first, distances, 0)
    with pytest.raises(StudioError, match="blank or just 0"):
        import_scores(small, filled, name="filled", images=names)
    import_scores(small, filled, name="filled", images=names, missing="uncovered")
    rates = verify(small, scores="filled").rates
    assert (rates.eer, rates.genuine, rates.imposter) == (0, 12, 60)

    import_scores(small, np.maximum(0.45 - distances, 0), name="clipped", images=names)
    assert verify(small, scores="clipped").matched.imposter == 135
