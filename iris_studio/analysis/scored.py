"""From a project's layer to the scores of all its pairs, redoing only what has changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from iris_studio.analysis import stored_scores
from iris_studio.analysis.coverage import Coverage
from iris_studio.analysis.labels import eye_number, eye_numbers
from iris_studio.analysis.pairing import Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.templates import FAILED, UNCOVERED, UNREADABLE, Reader, content_key, encode_entries, reader
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_and_rank
from iris_studio.recognition.pairs.protocol import OUT, Protocol

# Replacing a row costs four times an image's share of all pairs.
_WORTH_UPDATING = 1 / 6
_WORTH_CACHING = 10


@dataclass
class Scored:
    """A gallery, and what each of its templates was made from."""

    gallery: Gallery
    keys: np.ndarray
    """(images,) uint64 of `template_key`, or UNREADABLE."""
    eye_numbers: dict[str, int]
    chosen: np.ndarray
    """(images,) bool: those that the protocol speaks of. The others are not encoded, and have the key UNCOVERED."""
    unreadable: dict[int, str] = field(default_factory=dict)
    """The causes, as the last `score` found them."""

    def eye(self, contents: Contents, image: int, key: int, included: np.ndarray) -> int:
        """The image's eye in the protocol, if it has this key."""
        paired = included[image] and key not in (UNCOVERED, UNREADABLE)
        return eye_number(contents, image, self.eye_numbers) if paired else OUT

    def put(
        self, image: int, key: int, eye: int, template: np.ndarray | None, meanwhile: Callable[[], object] = list
    ) -> None:
        """Bring one image up to date, unless it is. See `Gallery.update`."""
        if (self.keys[image], self.gallery.protocol.eyes[image]) != (key, eye):
            self.gallery.update(image, template, eye, meanwhile)
            self.keys[image] = key

    def coverage(self, contents: Contents, among: np.ndarray | None = None) -> Coverage:
        """Of the whole protocol, or of the images that an (images,) bool array marks."""
        selected = self.chosen if among is None else self.chosen & among
        included, paired = contents.included() & selected, self.gallery.protocol.paired
        failed, excluded, uncovered, unreadable, unidentified, unselected = (
            int(np.count_nonzero(chosen))
            for chosen in (
                selected & paired & (self.keys == FAILED),
                selected & ~included,
                included & (self.keys == UNCOVERED),
                included & (self.keys == UNREADABLE),
                included & (self.keys >= FAILED) & ~paired,
                ~selected,
            )
        )
        return Coverage(len(included), failed, excluded, uncovered, unreadable, unidentified, unselected)


def template_key(contents: Contents, scenario: Scenario, image: int, segmentation: Segmentation | None) -> int:
    """The `content_key` of the scenario's segmentation of an image; FAILED or UNCOVERED if there is none."""
    if segmentation:
        return content_key(contents.images[image], segmentation)
    return UNCOVERED if scenario.entry(contents, image) is None else FAILED


def score(
    project: Project,
    scenario: Scenario,
    *,
    start: Scored | None = None,
    contents: Contents | None = None,
    read: Reader | None = None,
    made: Mapping[int, np.ndarray] | None = None,
    before_matching: Callable[[Mapping[int, np.ndarray]], object] = lambda _: None,
    progress: Progress = silent,
) -> Scored:
    """Score the pairs of the scenario's protocol.

    Parameters
    ----------
    start
        An earlier result, whose templates and scores are reused as the cache's are. It may be updated in place, and
        stays sound if the work is cancelled.
    contents
        The state of the project to work on; by default its present one.
    read
        Gives the pixels of the images that must be encoded; by default the project's.
    made
        Templates of this very scenario that the caller has made already, by image.
    before_matching
        Called with all templates, by image, if all pairs are about to be matched afresh.
    """
    contents = contents or project.contents
    if scenario.scores is not None:
        return _score_outside(project, contents, scenario.scores, scenario.pairing, progress)
    matcher, count, chosen = scenario.matcher, len(contents.images), scenario.pairing.chosen(contents)
    asked = scenario.pairing.protocol(contents)
    wanted = {image: scenario.segmentation(contents, image) for image in np.flatnonzero(chosen).tolist()}
    keys = np.full(count, UNCOVERED, np.uint64)
    keys[chosen] = np.array([template_key(contents, scenario, *case) for case in wanted.items()], np.uint64)

    def protocol(numbers: dict[str, int]) -> Protocol:
        paired = asked.paired & (keys != UNCOVERED) & (keys != UNREADABLE)
        return replace(asked, eyes=eye_numbers(contents, numbers)).within(paired)

    def outdated(known: Scored) -> list[int]:
        moved = known.gallery.protocol.eyes != protocol(known.eye_numbers).eyes
        return np.flatnonzero((known.keys != keys) | moved).tolist()

    def updatable(known: Scored | None) -> bool:
        alike = known and known.gallery.matcher == matcher and known.gallery.protocol.pairs_alike(asked)
        return bool(known and alike and len(outdated(known)) <= _WORTH_UPDATING * len(wanted))

    if start and (start.gallery.matcher.encoder != matcher.encoder or len(start.keys) != count):
        start = None
    templates = _unchanged(keys, start.keys, start.gallery.templates) if start else {}
    templates |= made or {}
    if not (updatable(start) or scenario.distorts_all) and (cached := stored_scores.load(contents, scenario)):
        templates |= _unchanged(keys, cached.keys, cached.templates)
        start = Scored(cached.gallery, cached.keys, cached.eye_numbers, chosen) if cached.gallery else start

    lacking = {image: wanted[image] for image in np.flatnonzero(keys != UNCOVERED).tolist() if image not in templates}
    # Encoding takes about as long as matching at a few thousand images.
    split = 2500 / (2500 + count) * len(lacking) / max(count, 1)
    encoded = encode_entries(
        read or reader(project, contents), lacking, [matcher.encoder], progress=part_of(progress, 0, split)
    )
    templates |= encoded.templates[matcher.encoder]
    keys[list(encoded.unreadable)] = UNREADABLE

    if start and updatable(start):
        scored, images, eyes = start, outdated(start), protocol(start.eye_numbers).eyes
        for done, image in enumerate(images):
            part_of(progress, split, 1)(done, len(images))
            scored.put(image, int(keys[image]), int(eyes[image]), templates.get(image))
        redone = len(images)
    else:
        before_matching(templates)
        numbers: dict[str, int] = {}
        rows = [templates.get(image) for image in range(count)]
        gallery = _matched(matcher, rows, protocol(numbers), part_of(progress, split, 1))
        scored, redone = Scored(gallery, keys, numbers, chosen), count
    scored.unreadable, scored.chosen = encoded.unreadable, chosen
    if redone > _WORTH_CACHING and not (scenario.distortion or scenario.previews):
        stored_scores.store(contents, scenario, scored.gallery, scored.keys, scored.eye_numbers)
    return scored


def _score_outside(project: Project, contents: Contents, name: str, pairing: Pairing, progress: Progress) -> Scored:
    """Always afresh: the levels are fitted to the genuine pairs, so none of an earlier tally would hold."""
    from iris_studio.analysis.outside_scores import outside_coverage, outside_side

    matcher, side = outside_side(project, contents, name, pairing.protocol(contents))
    counted = tally_and_rank(matcher, side, progress)
    chosen, (covered, failed) = pairing.chosen(contents), outside_coverage(project, contents, name)
    if pairing.pairs and (listed := side.protocol.listed):
        covered &= listed.images
    keys = np.where(chosen & covered, np.where(failed, FAILED, FAILED + 1), UNCOVERED).astype(np.uint64)
    templates = dict(zip(side.images.tolist(), side.templates, strict=True))
    gallery = Gallery(matcher, [templates.get(image) for image in range(len(keys))], side.protocol, *counted)
    return Scored(gallery, keys, {}, chosen)


def _matched(matcher: Matcher, templates: list[np.ndarray | None], protocol: Protocol, progress: Progress) -> Gallery:
    side = Side.of(templates, protocol)
    stacked = side.templates if len(side) == len(templates) else None
    return Gallery(matcher, templates, protocol, *tally_and_rank(matcher, side, progress), stacked=stacked)


def _unchanged(keys: np.ndarray, known: np.ndarray, templates: np.ndarray) -> dict[int, np.ndarray]:
    """Those of the templates, by image, that were made from what `keys` stands for."""
    return {image: templates[image] for image in np.flatnonzero((keys == known) & (keys > FAILED)).tolist()}
