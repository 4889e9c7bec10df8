"""A layer's histograms in the cache, found without unpacking an entry or reading a template."""

from dataclasses import astuple, fields
from typing import NamedTuple

import numpy as np

from iris_studio.analysis.coverage import Coverage
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.stored_scores import load_arrays
from iris_studio.base.keys import key
from iris_studio.project.contents import Contents
from iris_studio.project.store import cache
from iris_studio.project.store.columns import entries_digest


class Figures(NamedTuple):
    genuine: np.ndarray
    """(levels + 1,) the number of matched pairs at each score. So is `imposter`."""
    imposter: np.ndarray
    eyes: np.ndarray
    """`Protocol.eyes` of the images that were paired, failed ones included."""
    coverage: Coverage


def name_of(contents: Contents, scenario: Scenario) -> str | None:
    """A key of all that a scenario's figures depend on. None for those that are not kept."""
    matcher, pairing = scenario.matcher, scenario.pairing
    passing = scenario.distortion or scenario.previews or (matcher.given and not matcher.given.lasting)
    if passing or scenario.scores is not None or pairing.gallery or pairing.pairs:
        return None
    return key(
        __name__,
        contents.id,
        matcher,
        ",".join([image.digest for image in contents.images]),
        np.array([image.white for image in contents.images], float),
        [(entries_digest(layer.entries), sorted(layer.outdated)) for layer in contents.lineage(scenario.layer)],
        contents.included(),
        pairing.chosen(contents),
        pairing.protocol(contents),
    )


def store(name: str, figures: Figures) -> None:
    """Keep figures, unless an image could not be read: that may be mended without any change to the project."""
    if not figures.coverage.unreadable:
        cache.store(name, figures._asdict() | {"coverage": np.array(astuple(figures.coverage), np.int64)})


def drop(name: str) -> None:
    cache.store(name, {})


def load(name: str, contents: Contents, scenario: Scenario) -> Figures | None:
    histogram = np.int64, (scenario.matcher.feature.levels + 1,)
    eyes, coverage = (np.int32, (len(contents.images),)), (np.int64, (len(fields(Coverage)),))
    found = load_arrays(name, {"genuine": histogram, "imposter": histogram, "eyes": eyes, "coverage": coverage})
    if found is None:
        return None
    return Figures(found["genuine"], found["imposter"], found["eyes"], Coverage(*found["coverage"].tolist()))
