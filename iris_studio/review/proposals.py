"""Other boundaries for one image, and the choice among them. No score, identity or ground truth has a say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Entry, Segmentation, usable
from iris_studio.project.contents import Contents
from iris_studio.project.editing import by_copying
from iris_studio.project.layers import Role
from iris_studio.project.project import Project
from iris_studio.project.provenance import Provenance, Way
from iris_studio.project.segmenting import by_segmenter
from iris_studio.review.rules.measures import measure
from iris_studio.segmenters.registry import DEFAULT_METHOD, estimate_limits, limits_around, segment_image

_CLASSIC = ("caht", "osiris", "wahet")
"""One method each for circles, free contours and ellipses."""
_TRUSTED = 20
"""How many more votes a candidate has if its maker is sure of it."""
_KEENNESS = 3
"""A candidate's votes grow by e to this power for each whole edge that it has more."""
_ON_THE_PUPIL = 0.6
_CLEAR_GAIN, _UNTRUSTED, _LEAST_GAIN = 0.09, 0.08, 0.02
"""In expected F: what a proposal must gain, how much more if nobody vouches for it, and the least in any case."""
_EDGE_CREDIT, _MOST_CREDIT, _WORSE_FIT = 0.1, 0.5, -0.15
"""A better fit to the image lowers the gain that is asked for, and one this much worse rules a proposal out."""


class Candidate(NamedTuple):
    entry: Segmentation
    provenance: Provenance
    source: str
    """A segmenter's name, or a layer's as in: layer “caht”."""
    trust: float
    """From 0 to 1: a segmenter's confidence, or 1 for a person's work."""


@dataclass(frozen=True, slots=True)
class Proposal:
    """Boundaries that fit an image clearly better than a layer's."""

    image: int
    before: Entry | None
    entry: Segmentation
    provenance: Provenance
    source: str
    """A segmenter's name, or a layer's as in: layer “caht”."""


class Choice(NamedTuple):
    best: Candidate
    """Of those that differ from the layer's entry."""
    improves: bool


def propose(project: Project, layer: str | None, image: int, *, truth: str | None = None) -> Proposal | None:
    """The best boundaries that the segmenters and the other layers have for an image, if they beat the layer's.

    Parameters
    ----------
    layer
        The layer to improve on. Where it has failed or has nothing, any boundaries that can be trusted beat it.
    image
        The image's number.
    truth
        A further layer to keep out of it. Ground truths, and all that was copied from one, are kept out anyway.
    """
    contents, image = project.contents, project.number(image)
    layer = layer and project.layer(layer).name
    pixels = project.store.pixels(contents, image)
    own = own_candidate(contents, layer, image)
    choice = choose(pixels, own, [*from_segmenters(pixels, own), *from_layers(contents, layer, image, truth)])
    if choice is None or not choice.improves:
        return None
    return Proposal(image, contents.entry(layer, image), *choice.best[:3])


def from_segmenters(pixels: np.ndarray, own: Candidate | None = None) -> Iterator[Candidate]:
    """What the default segmenter finds, unless `own` is that, and then the classic ones. Each runs when it is asked."""
    made = by_segmenter(DEFAULT_METHOD)
    found: Segmentation | None
    if own and replace(own.provenance, author="", date="") == made:
        found = own.entry
    elif found := usable(segment_image(pixels)):
        yield Candidate(found, made, DEFAULT_METHOD, found.confidence or 0)
    limits = limits_around([found]) if found else estimate_limits([pixels])
    for method in _CLASSIC:
        if entry := usable(segment_image(pixels, method, limits=limits)):
            yield Candidate(entry, by_segmenter(method, limits), method, 0)


def from_layers(contents: Contents, layer: str | None, image: int, truth: str | None = None) -> Iterator[Candidate]:
    """The other layers' boundaries, less any that owe something to a ground truth."""
    truths = {name for name, each in contents.layers.items() if each.role == Role.GROUND_TRUTH or name == truth}
    known = [entry for name in truths if isinstance(entry := contents.entry(name, image), Segmentation)]
    for name in contents.layers:
        if name != layer and (candidate := own_candidate(contents, name, image)):
            entry, copy = candidate.entry, by_copying(contents, name, image)
            twin = any(entry.pupil == other.pupil or entry.limbus == other.limbus for other in known)
            if not (twin or copy.from_truth or truths.intersection(copy.copied_from)):
                yield candidate._replace(provenance=copy)


def own_candidate(contents: Contents, layer: str | None, image: int) -> Candidate | None:
    """A layer's entry as a candidate, if it is usable."""
    holder, entry = contents.holder(layer, image), usable(contents.entry(layer, image))
    if holder is None or entry is None:
        return None
    record, trust = holder.provenance_of(image), 0.0
    if record.way == Way.DRAWN or record.corrected or holder.role == Role.GROUND_TRUTH:
        trust = 1.0
    elif record.way == Way.SEGMENTER:
        trust = entry.confidence or 0
    return Candidate(entry, record, f"layer “{layer}”", 0 if record.altered else trust)


def choose(pixels: np.ndarray, own: Candidate | None, offers: Sequence[Candidate]) -> Choice | None:
    """Let the candidates vote. None if no offer differs from `own`.

    Each stands in for the unknown truth, with more votes the better it fits the image and the more it is trusted. A
    candidate's expected F is its mean F against all of them, by their votes.
    """
    candidates = [own] if own else []
    for offer in offers:
        if all(offer.entry != other.entry for other in candidates):
            candidates.append(offer)
    first = int(own is not None)
    if len(candidates) == first:
        return None
    regions = [np.asarray(iris_region(each.entry, (pixels.shape[0], pixels.shape[1]))) for each in candidates]
    f = np.eye(len(candidates))
    for row, column in zip(*np.triu_indices(len(f), 1), strict=True):
        f[row, column] = f[column, row] = agreement(regions[row], regions[column]).f
    fits, trust = _fits(pixels, candidates), np.array([each.trust for each in candidates])
    votes = np.exp(_KEENNESS * fits) * (1 + _TRUSTED * trust)
    expected = f @ votes / votes.sum()
    best = first + int(expected[first:].argmax())
    if own is None:
        # Alone and untrusted, it may be what a classic method finds in any picture.
        return Choice(candidates[best], bool(trust[best] or np.delete(f[best], best).max(initial=0) > 1 - _CLEAR_GAIN))
    closer = fits[best] - fits[0]
    asked = max(_CLEAR_GAIN - _EDGE_CREDIT * min(closer, _MOST_CREDIT), _LEAST_GAIN) + _UNTRUSTED * (1 - trust[best])
    return Choice(candidates[best], bool(expected[best] - expected[0] >= asked and closer > _WORSE_FIT))


def _fits(pixels: np.ndarray, candidates: Sequence[Candidate]) -> np.ndarray:
    """Each candidate's two edges as shares of the best, less the share of its region that is no iris."""
    looks = [measure(pixels, each.entry) for each in candidates]
    pupil, limbus, foreign = np.array([(look.pupil_edge, look.limbus_edge, look.foreign) for look in looks]).T
    pupil = np.clip(pupil / max(pupil.max(), 0.01), 0, 1)
    # A limbus that lies on the pupil's edge has the strongest of all, so it must not set the standard.
    return pupil + np.clip(limbus / limbus[pupil > _ON_THE_PUPIL].max(initial=0.01), 0, 1) - foreign
