"""A layer's templates and their tally in the cache. They are two entries, so that other shifts encode nothing.

Kernels check no bounds, so an entry is used only if every array has the shape and the range that it must have.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from iris_studio.analysis.pairing import ALL_PAIRS
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.templates import FAILED
from iris_studio.base.keys import key
from iris_studio.project.contents import Contents
from iris_studio.project.store import cache
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.pairs.protocol import OUT
from iris_studio.recognition.pairs.reducers import Tally
from iris_studio.recognition.rubber_sheet import COLUMNS, ROWS, Texture

_TALLIED = "genuine", "imposter", "genuine_pairs", "closest", "cutoff"

Layout = dict[str, tuple[type | np.dtype, tuple[int | None, ...]]]
"""Each array's type and shape, by name. None stands for any length."""


class CachedScores(NamedTuple):
    keys: np.ndarray
    """(images,) of what each template was made from."""
    templates: np.ndarray
    """(images, length)."""
    gallery: Gallery | None
    """If the scores of these very templates are stored too."""
    eye_numbers: dict[str, int]


def load_arrays(name: str, layout: Layout) -> dict[str, np.ndarray] | None:
    """A cache entry, if it has just this layout."""
    arrays = cache.load(name)
    if arrays is None or arrays.keys() != layout.keys():
        return None
    for part, (kind, shape) in layout.items():
        array = arrays[part]
        if not np.issubdtype(array.dtype, kind) or array.ndim != len(shape):
            return None
        if any(wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)):
            return None
    return arrays


def store(contents: Contents, scenario: Scenario, gallery: Gallery, keys: np.ndarray, eyes: dict[str, int]) -> None:
    """Keep a gallery, with the keys of its templates and the numbers of its eyes."""
    if scenario.matcher.given and not scenario.matcher.given.lasting:
        return
    cache.store(_name(contents, scenario, scenario.matcher.encoder), {"keys": keys, "templates": gallery.templates})
    if not (scenario.pairing.gallery or scenario.pairing.pairs):
        tally = gallery.tally()
        arrays = {name: np.asarray(getattr(tally, name)) for name in _TALLIED}
        arrays |= {"keys": keys, "eyes": gallery.protocol.eyes, "labels": np.array(list(eyes), np.str_)}
        cache.store(_name(contents, scenario, scenario.matcher), arrays)


def holds(contents: Contents, scenario: Scenario) -> bool:
    """Whether `load` is likely to find a tally, without reading it."""
    return cache.holds(_name(contents, scenario, scenario.matcher))


def load(contents: Contents, scenario: Scenario) -> CachedScores | None:
    """What is stored for the scenario's layer, or for another with the same root. Compare the keys before use."""
    matcher, count = scenario.matcher, len(contents.images)
    layout: Layout = {"keys": (np.uint64, (count,))}
    noise = np.random.default_rng(0).integers(256, size=(ROWS, COLUMNS), dtype=np.uint8)
    example = matcher.encode(Texture(noise, np.ones(noise.shape, bool)))
    made = load_arrays(
        _name(contents, scenario, matcher.encoder), layout | {"templates": (example.dtype, (count, len(example)))}
    )
    if made is None:
        # The templates of all images serve any protocol.
        return load(contents, replace(scenario, pairing=ALL_PAIRS)) if scenario.pairing else None
    keys, templates = made["keys"], made["templates"]
    layout |= dict.fromkeys(("genuine", "imposter"), (np.int64, (matcher.feature.levels + 1,)))
    layout |= dict.fromkeys(("genuine_pairs", "closest"), (np.int32, (None, 3)))
    layout |= {"cutoff": (np.int64, ()), "eyes": (np.int32, (count,)), "labels": (np.str_, (None,))}
    counted = load_arrays(_name(contents, scenario, matcher), layout)
    if counted is None or not np.array_equal(counted["keys"], keys):
        return CachedScores(keys, templates, None, {})
    lists = counted["genuine_pairs"], counted["closest"]
    tally = Tally(counted["genuine"], counted["imposter"], *lists, int(counted["cutoff"]))
    rows = [row if made_from > FAILED else None for made_from, row in zip(keys.tolist(), templates, strict=True)]
    gallery = Gallery(matcher, rows, counted["eyes"], tally, stacked=templates)
    numbers = {label: number for number, label in enumerate(counted["labels"].tolist())}
    sound = (
        len(numbers) == len(counted["labels"])
        and ((counted["eyes"] >= OUT) & (counted["eyes"] < len(numbers))).all()
        and all(((pairs >= 0) & (pairs < (count, count, len(tally.genuine)))).all() for pairs in lists)
        and [*map(len, lists)] == [tally.genuine.sum(), tally.imposter[: tally.cutoff].sum()]
        and gallery.matched.failed_pairs(tally.genuine, tally.imposter) == (0, 0)
    )
    return CachedScores(keys, templates, gallery if sound else None, numbers)


def _name(contents: Contents, scenario: Scenario, settings: object) -> str:
    return key(__name__, contents.id, contents.root(scenario.layer), scenario.pairing, settings)
