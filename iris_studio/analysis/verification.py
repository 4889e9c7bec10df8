"""From a project's layer to the scores of all its pairs, redoing only what has changed."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields

import numpy as np

from iris_studio import __version__
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, part_of, silent
from iris_studio.evaluation.rates import Rates, rates
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.geometry.segmentation import Entry, Segmentation, usable
from iris_studio.project.contents import UNMARKED, Contents
from iris_studio.project.project import Project
from iris_studio.project.store import cache
from iris_studio.project.store.columns import entry_bytes, text_array, text_list
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import OUT, Side, Tally, tally_pairs

NO_TEMPLATE = 0
"""The key of an image that failed or could not be read."""
# Replacing a row costs four times an image's share of all pairs.
_WORTH_UPDATING = 1 / 6
_WORTH_CACHING = 10


@dataclass(frozen=True)
class Scenario:
    """What is matched: a layer, perhaps distorted, perhaps with an edit that is still being dragged."""

    layer: str | None
    matcher: Matcher
    distortion: Distortion = UNDISTORTED
    scope: frozenset[int] | None = None
    """The images that the distortion applies to; None for all."""
    previews: Mapping[int, Segmentation] = field(default_factory=dict)

    def entry(self, contents: Contents, image: int) -> Entry | None:
        return self.previews.get(image) or contents.entry(self.layer, image)

    def distortion_of(self, image: int) -> Distortion:
        return self.distortion if self.scope is None or image in self.scope else UNDISTORTED

    def segmentation(self, contents: Contents, image: int) -> Segmentation | None:
        return distorted(self.entry(contents, image), self.distortion_of(image))


def distorted(entry: Entry | None, distortion: Distortion) -> Segmentation | None:
    """None where the layer failed, or the distortion made the boundaries cross."""
    found = usable(entry)
    return usable(distortion.apply(found)) if found and distortion else found


@dataclass(frozen=True)
class Verification:
    """Error rates, with the counts of the images that stayed out of the pairs."""

    matcher: Matcher
    rates: Rates
    genuine: np.ndarray
    """The number of genuine pairs at each score."""
    imposter: np.ndarray
    failed: int
    excluded: int
    unidentified: int

    @property
    def left_out(self) -> str:
        unknown = f", {self.unidentified:,} of unknown identity" if self.unidentified else ""
        return f"{self.failed:,} failed, {self.excluded:,} excluded{unknown}"


@dataclass
class Scored:
    """A gallery, and what each of its templates was made from."""

    gallery: Gallery
    keys: np.ndarray
    eye_numbers: dict[str, int]
    unreadable: dict[int, str] = field(default_factory=dict)

    def put(
        self,
        contents: Contents,
        image: int,
        key: int,
        template: np.ndarray | None,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> None:
        self.gallery.update(image, template, eye_number(contents, image, self.eye_numbers), meanwhile)
        self.keys[image] = NO_TEMPLATE if template is None else key

    def holds(self, contents: Contents, image: int, key: int) -> bool:
        same_eye = key == NO_TEMPLATE or self.gallery.eyes[image] == eye_number(contents, image, self.eye_numbers)
        return bool(self.keys[image] == key and same_eye)

    def verification(self, contents: Contents) -> Verification:
        genuine, imposter = (histogram.copy() for histogram in self.gallery.histograms)
        included = contents.included()
        encoded = self.gallery.encoded
        return Verification(
            self.gallery.matcher,
            rates(genuine, imposter),
            genuine,
            imposter,
            failed=int(np.count_nonzero(included & ~encoded)),
            excluded=int(np.count_nonzero(~included)),
            unidentified=int(np.count_nonzero(included & encoded & (self.gallery.eyes == OUT))),
        )


def eye_number(contents: Contents, image: int, numbers: dict[str, int]) -> int:
    """A number for the image's eye, or OUT if it is unknown or excluded. `numbers` grows as needed."""
    identity = contents.identities[image]
    if identity is None or contents.marks.get(image, UNMARKED).excluded:
        return OUT
    return numbers.setdefault(identity.label, len(numbers))


def eye_numbers(contents: Contents, numbers: dict[str, int] | None = None) -> np.ndarray:
    numbers = {} if numbers is None else numbers
    return np.array([eye_number(contents, image, numbers) for image in range(len(contents.images))], np.int32)


def content_key(contents: Contents, image: int, segmentation: Segmentation | None) -> int:
    """A hash of all that a template depends on, but for the matcher."""
    if segmentation is None:
        return NO_TEMPLATE
    content = contents.images[image].digest.encode() + entry_bytes(segmentation)
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())


def score(
    project: Project,
    scenario: Scenario,
    *,
    start: Scored | None = None,
    contents: Contents | None = None,
    progress: Progress = silent,
) -> Scored:
    """Score all pairs, reusing `start` or the cache. `start` may be updated in place, and stays sound if cancelled."""
    contents = contents or project.contents
    matcher, count = scenario.matcher, len(contents.images)
    wanted = [scenario.segmentation(contents, image) for image in range(count)]
    keys = [content_key(contents, image, wanted[image]) for image in range(count)]

    def stale_in(known: Scored | None) -> list[int]:
        if known is None or known.gallery.matcher != matcher or len(known.keys) != count:
            return list(range(count))
        return [image for image in range(count) if not known.holds(contents, image, keys[image])]

    stale = stale_in(start)
    plain = not (scenario.distortion or scenario.previews)
    if len(stale) > _WORTH_UPDATING * count and not (scenario.distortion and scenario.scope is None):
        cached = _from_cache(contents, scenario)
        if len(stale_in_cache := stale_in(cached)) < len(stale):
            start, stale = cached, stale_in_cache
    if start and (start.gallery.matcher != matcher or len(start.keys) != count):
        start = None
    unreadable: dict[int, str] = {}

    def encode(image: int) -> np.ndarray | None:
        if start and start.keys[image] == keys[image]:
            return start.gallery.template(image)
        try:
            segmentation = wanted[image]
            return matcher.template(project.store.pixels(contents, image), segmentation) if segmentation else None
        except StudioError as error:
            unreadable[image] = str(error)
            return None

    if start and len(stale) <= _WORTH_UPDATING * count:
        scored = start
        for done, image in enumerate(stale):
            progress(done, len(stale))
            scored.put(contents, image, keys[image], encode(image))
    else:
        # Encoding takes about as long as matching at a few thousand images.
        split = 2500 / (2500 + count)
        templates = list(
            map_threads(encode, range(count), part_of(progress, 0, split), chunk=1 if matcher.feature.slow else 32)
        )
        numbers: dict[str, int] = {}
        eyes = eye_numbers(contents, numbers)
        gallery = Gallery(
            matcher,
            templates,
            eyes,
            tally_pairs(matcher, Side.of(templates, eyes), progress=part_of(progress, split, 1)),
        )
        scored = Scored(gallery, np.array(keys, np.uint64) * gallery.encoded, numbers)
    scored.unreadable = unreadable
    if plain and len(stale) > _WORTH_CACHING:
        _to_cache(contents, scenario, scored)
    return scored


def verify(
    project: Project,
    layer: str,
    *,
    feature: str | None = None,
    shifts: int | None = None,
    masks: bool | None = None,
    enhance: bool = False,
    distortion: Distortion = UNDISTORTED,
    progress: Progress = silent,
) -> Verification:
    """Match all pairs of a layer. Options left at None take the feature's defaults."""
    matcher = Matcher.of(feature, shifts=shifts, masks=masks, enhance=enhance)
    contents = project.contents
    scored = score(
        project, Scenario(project.layer(layer).name, matcher, distortion), contents=contents, progress=progress
    )
    report_unreadable(project, scored)
    return scored.verification(contents)


def report_unreadable(project: Project, scored: Scored) -> None:
    """List the images that could not be read among the project's notices. With no others, that is an error."""
    causes = [cause for _, cause in sorted(scored.unreadable.items())]
    if causes and not scored.gallery.encoded.any():
        raise StudioError(f"None of the images can be read. {causes[0]}")
    project.notices += [f"Counted as failed: {cause}" for cause in causes]


def _cache_key(contents: Contents, scenario: Scenario) -> str:
    root = contents.root(scenario.layer)
    return repr((__version__, contents.id, root, scenario.matcher, scenario.matcher.feature.version))


def _to_cache(contents: Contents, scenario: Scenario, scored: Scored) -> None:
    gallery, tally = scored.gallery, scored.gallery.tally()
    arrays = {field.name: np.asarray(getattr(tally, field.name)) for field in fields(Tally)}
    arrays |= {"keys": scored.keys, "eyes": gallery.eyes, "labels": text_array(list(scored.eye_numbers))}
    cache.store(_cache_key(contents, scenario), arrays | {"templates": gallery.templates})


def _from_cache(contents: Contents, scenario: Scenario) -> Scored | None:
    if (arrays := cache.load(_cache_key(contents, scenario))) is None:
        return None
    tally = Tally(
        arrays["genuine"], arrays["imposter"], arrays["genuine_pairs"], arrays["closest"], int(arrays["cutoff"])
    )
    templates = [
        row if key != NO_TEMPLATE else None for key, row in zip(arrays["keys"], arrays["templates"], strict=True)
    ]
    numbers = {label: number for number, label in enumerate(text_list(arrays["labels"]))}
    return Scored(Gallery(scenario.matcher, templates, arrays["eyes"], tally), arrays["keys"], numbers)
