import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from iris_studio.base.errors import StudioError
from iris_studio.recognition import registry
from iris_studio.recognition.features.lg import LogGabor
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_pairs

DOCS = (Path(__file__).parents[2] / "docs" / "features.md").read_text(encoding="utf-8")
FAULTY = """
from grey_blocks import GreyBlocks

class TooFine(GreyBlocks):
    levels = 70_000
"""


def example(language):
    return re.search(f"```{language}\n(.*?)```", DOCS, re.DOTALL)[1]


def forget_features():
    registry._plug_ins.cache_clear()
    registry.load_feature.cache_clear()


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """The example in the docs, installed beside some broken plug-ins."""
    ((group, points),) = tomllib.loads(example("toml"))["project"]["entry-points"].items()
    points |= {"absent": "no_such_module:X", "fine": "faulty:TooFine", "other": "builtins:dict", "lg": "builtins:dict"}
    (tmp_path / "grey_blocks.py").write_text(example("python"))
    (tmp_path / "faulty.py").write_text(FAULTY)
    (info := tmp_path / "grey_blocks-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: grey-blocks\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{name} = {to}\n" for name, to in points.items()))
    monkeypatch.syspath_prepend(tmp_path)
    forget_features()
    yield
    forget_features()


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
