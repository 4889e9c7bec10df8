import re
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.recognition import registry
from iris_studio.recognition.features.lg import LogGabor
from iris_studio.recognition.matcher import FEWEST_AT_ONCE, Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_pairs
from iris_studio.recognition.rotation import shift_range_histograms
from iris_studio.study.plan import StudyPlan
from iris_studio.study.results import stored_results
from iris_studio.study.run import run_study

DOCS = (Path(__file__).parents[2] / "docs" / "features.md").read_text(encoding="utf-8")
FAULTY = """
from grey_blocks import GreyBlocks
from iris_studio.recognition.features.lg import LogGabor

class TooFine(GreyBlocks):
    levels = 70_000

class TooFewLevels(LogGabor):
    levels = 100

class Narrow(LogGabor):
    def bits(self, texture):
        return texture.pixels[:4, :64] > 100, None
"""


def example(language):
    return re.search(f"```{language}\n(.*?)```", DOCS, re.DOTALL)[1]


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """The example in the docs, installed beside some broken plug-ins."""
    ((group, points),) = tomllib.loads(example("toml"))["project"]["entry-points"].items()
    points |= {"absent": "no_such_module:X", "fine": "faulty:TooFine", "other": "builtins:dict", "lg": "builtins:dict"}
    points |= {"few": "faulty:TooFewLevels", "narrow": "faulty:Narrow"}
    (tmp_path / "grey_blocks.py").write_text(example("python"))
    (tmp_path / "faulty.py").write_text(FAULTY)
    (info := tmp_path / "grey_blocks-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: grey-blocks\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{name} = {to}\n" for name, to in points.items()))
    monkeypatch.syspath_prepend(tmp_path)
    registry.FEATURES.forget()
    yield
    for module in ("grey_blocks", "faulty"):
        sys.modules.pop(module, None)
    registry.FEATURES.forget()


def test_the_documented_plug_in_works(texture_of):
    assert registry.feature_names()[0] == registry.DEFAULT_FEATURE
    assert "blocks" in registry.feature_names()
    matcher = Matcher.of("blocks")
    templates = [matcher.encode(texture_of(eye, number)) for eye in range(3) for number in range(2)]
    tally = tally_pairs(matcher, Side.of(templates, [0, 0, 1, 1, 2, 2]))
    assert (tally.genuine.sum(), tally.imposter.sum()) == (3, 12)
    assert tally.genuine_pairs[:, 2].mean() < tally.closest[:, 2].mean()
    assert matcher.feature.picture(templates[0], masks=False).shape == (2, 512)


@pytest.mark.parametrize("name, cause", [("absent", "no_such_module"), ("fine", "levels"), ("other", "subclass")])
def test_a_broken_plug_in_breaks_only_itself(name, cause):
    with pytest.raises(StudioError, match=f"{name}.*{cause}"):
        Matcher.of(name)
    assert Matcher.of("blocks").feature.levels == 1024
    assert isinstance(Matcher.of("lg").feature, LogGabor)


@pytest.mark.parametrize("scores", [[0, 1025], [0, -1], [0, 65_536], [0.0, 0.5], [0], [[0, 0]], None])
def test_bad_scores_are_refused(monkeypatch, scores):
    matcher = Matcher.of("blocks")
    monkeypatch.setattr(matcher.feature, "compare", lambda *templates, **settings: scores)
    with pytest.raises(StudioError, match="blocks"):
        matcher.compare(np.ones(128, np.uint8), np.ones((2, 128), np.uint8))


@pytest.mark.parametrize("count", [4, FEWEST_AT_ONCE])
def test_scores_past_the_levels_are_refused_on_every_path(count):
    side = Side.of(np.random.default_rng(0).integers(0, 2**64, (count, 160), np.uint64), np.arange(count) // 2)
    for work in (tally_pairs, lambda *given: shift_range_histograms(*given, [0, 3])):
        with pytest.raises(StudioError, match="outside 0 to 100"):
            work(Matcher.of("few"), side)


def test_a_bit_code_of_the_wrong_width_is_refused(texture_of):
    with pytest.raises(StudioError, match="rows of 512 bits"):
        Matcher.of("narrow").encode(texture_of(0, 0))


def test_changed_code_drops_cached_scores_and_stored_results(small, tmp_path):
    plan = StudyPlan(("truth",), ("blocks",), experiments=("recognition",))
    before = verify(small, "truth", feature="blocks")
    assert not run_study(small, plan).stale
    (tmp_path / "grey_blocks.py").write_text(example("python").replace("differing, self", "differing // 2, self"))
    del sys.modules["grey_blocks"]
    registry.FEATURES.forget()
    after = verify(small, "truth", feature="blocks")
    assert after.imposter.nonzero()[0].max() == before.imposter.nonzero()[0].max() // 2
    assert stored_results(small, plan).stale
