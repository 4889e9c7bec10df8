"""From a project's outside scores to what the loop over pairs takes."""

from dataclasses import replace

import numpy as np

from iris_studio.base.keys import key
from iris_studio.formats.outside.score_data import ScoreData
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.project.scores import score_set
from iris_studio.project.store.score_blobs import load_scores
from iris_studio.recognition.matcher import GivenFeature, Matcher
from iris_studio.recognition.outside import Cosines, OutsideScores, ScoreList, ScoreMatrix
from iris_studio.recognition.pairs.blocks import Side
from iris_studio.recognition.pairs.listed import ListedPairs
from iris_studio.recognition.pairs.protocol import Protocol

_MOST_IN_DOUBLE = 8000
"""More embeddings than this, if they came in single precision, are multiplied in it: that takes half the time."""


def outside_protocol(project: Project, contents: Contents, name: str, protocol: Protocol) -> Protocol:
    """The protocol, less the images and the pairs that the scores were never asked about."""
    return _narrowed(protocol, *_data_and_rows(project, contents, name))


def outside_coverage(project: Project, contents: Contents, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Two (images,) bool arrays: those that the scores cover, and those among them that the matcher failed on."""
    data, rows = _data_and_rows(project, contents, name)
    return rows >= 0, (rows >= 0) & data.failed[rows]


def outside_side(project: Project, contents: Contents, name: str, protocol: Protocol) -> tuple[Matcher, Side]:
    """A matcher that gives these scores, and its templates under `outside_protocol`."""
    data, rows = _data_and_rows(project, contents, name)
    protocol = _narrowed(protocol, data, rows)
    images = np.flatnonzero(protocol.paired & ~data.failed[rows]).astype(np.int32)
    feature: OutsideScores
    if data.kind == "embeddings":
        single = data.values.dtype == np.float32 and len(images) > _MOST_IN_DOUBLE
        feature = Cosines(np.float32 if single else np.float64)
        templates = feature.templates(data.values[rows[images]])
    elif data.kind == "matrix":
        feature, templates = ScoreMatrix(data.values, data.matrix_rows, data.higher_is_alike), rows[images, None]
    else:
        feature, templates = (
            ScoreList(data.values, data.pairs, len(data.failed), data.higher_is_alike),
            rows[images, None],
        )
    side = Side(protocol, images, templates)
    return fitted(Matcher(name, 0, False, given=GivenFeature(feature, token=key(contents.scores[name]))), side), side


def fitted(matcher: Matcher, side: Side) -> Matcher:
    """An outside matcher with levels that keep this side's rates exact. Any other is returned as it is."""
    if not (matcher.given and isinstance(feature := matcher.feature, OutsideScores)):
        return matcher
    genuine = np.searchsorted(side.images, side.protocol.within(~side.failures).genuine_pairs())
    feature = feature.fitted(side.templates, genuine)
    return replace(matcher, given=GivenFeature(feature, token=key(matcher.given.token, side.protocol, side.images)))


def _data_and_rows(project: Project, contents: Contents, name: str) -> tuple[ScoreData, np.ndarray]:
    stored = load_scores(project.store, score_set(contents, name))
    return stored.data, stored.rows(contents.images)


def _narrowed(protocol: Protocol, data: ScoreData, rows: np.ndarray) -> Protocol:
    protocol = protocol.within(rows >= 0)
    if data.kind != "pairs":
        return protocol
    images = np.full(len(data.failed), -1, np.int32)
    images[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    pairs = images[data.pairs]
    return protocol.restricted(ListedPairs(pairs[(pairs >= 0).all(axis=1)], len(rows)))
