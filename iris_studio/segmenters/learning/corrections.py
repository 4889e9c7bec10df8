"""Learns a model from a user's corrected images, and proposes which to correct next."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from itertools import chain, pairwise, zip_longest
from typing import NamedTuple

import numpy as np
import onnx

from iris_studio.base.errors import StudioError
from iris_studio.base.networks import Network
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.base.wording import counted
from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Entry, Segmentation, usable
from iris_studio.segmenters import auto
from iris_studio.segmenters.auto.shipped import shipped_network
from iris_studio.segmenters.auto.style import Style
from iris_studio.segmenters.models.loading import STYLE_PROPERTY

FEWEST_EXAMPLES, MOST_EXAMPLES = 5, 200
"""Of more than the most, that many are used, spread over the subjects."""
STEPS = 500
_FOLDS, _TRIAL_SHARE = 3, 0.2
"""Each example is held out of one of this many trials, and a trial takes this share of the steps."""
_LEAST_GAIN = 0.001
_OWN_SHAPE = 0.997
"""Masks whose F against their own curves is lower say more than curves can."""


class Example(NamedTuple):
    read_image: Callable[[], np.ndarray]
    """Gives the uint8 grey or RGB image. It is called only for examples that are used."""
    truth: Entry
    """As the user wants it. An example without usable boundaries is passed over."""
    subject: Hashable = None
    """Equal for images of one person, and None if unknown."""


@dataclass(frozen=True, slots=True)
class Learned:
    model: bytes
    """The contents of an ONNX file, for `load_model`. Unless `gained`, it segments just as `auto` does."""
    examples: int
    held_out: int
    """The examples that the gain was measured on."""
    by_subject: bool
    """Whether whole subjects were held out, and not single images."""
    before: float
    """The mean F of `auto` on the examples, with a failed image as 0."""
    after: float
    """The same of the trial models, each on the examples that were held out from it."""

    @property
    def gained(self) -> bool:
        return self.after >= self.before + _LEAST_GAIN

    def __str__(self) -> str:
        unseen = "subjects" if self.by_subject else "images"
        test = f"On held-out {unseen}, F went from {self.before:.3f} to {self.after:.3f}."
        if not self.gained:
            return f"Nothing was gained from {counted(self.examples, 'example')}, so the model is still auto's. {test}"
        return f"Learned from {counted(self.examples, 'example')}. {test}"


class MissingExtra(StudioError):
    """PyTorch is not installed."""


def learn(
    examples: Sequence[Example], progress: Progress = silent, *, rest: Sequence[Hashable] = (), steps: int = STEPS
) -> Learned:
    """Tune `auto` to one sensor's look and one annotator's style.

    Three short trials measure the gain, each on a third of the examples that it did not see. If there is one, the model
    learns from them all. It then derives from biometric data.

    Parameters
    ----------
    rest
        The subject of each image that the model is meant for. If most are of people that no example shows, whole
        subjects are held out, so that the test is like the use.

    Raises
    ------
    MissingExtra
        If the extra `learn` is not installed.
    StudioError
        If fewer than `FEWEST_EXAMPLES` have boundaries.
    """
    if not find_spec("torch"):
        raise MissingExtra('Learning needs PyTorch. Run `python3 run.py with-learning`, or `pip install ".[learn]"`.')
    from iris_studio.segmenters.learning.tuning import Labelled, tuned

    chosen = _spread_over_subjects([example for example in examples if usable(example.truth)])[:MOST_EXAMPLES]
    if len(chosen) < FEWEST_EXAMPLES:
        raise StudioError(f"Learning needs at least {FEWEST_EXAMPLES} images with boundaries, not {len(chosen)}.")
    folds, by_subject = _folds([example.subject for example in chosen], rest)
    labelled, seen = [], []
    for done, example in enumerate(chosen):
        part_of(progress, 0, 0.05)(done, len(chosen))
        image = example.read_image()
        seen.append(_Seen.of(image, example.truth))
        labelled.append(Labelled.of(image, seen[-1].truth.curves(), seen[-1].noise.pixels(), seen[-1].region.pixels()))

    shipped = shipped_network("outliner").onnx

    def trained(without: Collection[int], steps: int, start: float, end: float) -> tuple[bytes, Style]:
        numbers = [number for number in range(len(chosen)) if number not in without]
        style, lessons = _style_of([seen[number] for number in numbers]), [labelled[number] for number in numbers]
        return tuned(shipped, lessons, steps, part_of(progress, start, end), free_region=style.free_region), style

    held_out = []
    for fold, stretch in zip(folds, pairwise(np.linspace(0.05, 0.4, len(folds) + 1)), strict=True):
        outliner, style = trained(fold, math.ceil(_TRIAL_SHARE * steps), *stretch)
        segment = partial(auto.segment_with, outliner=Network(outliner), style=style)
        held_out += [seen[number].f_of(segment(chosen[number].read_image())) for number in fold]
    before, after = float(np.mean([each.f_of(each.by_auto) for each in seen])), float(np.mean(held_out))
    result = Learned(_model_file(shipped, Style()), len(chosen), len(held_out), by_subject, before, after)
    return replace(result, model=_model_file(*trained((), steps, 0.4, 1))) if result.gained else result


def next_to_correct(
    entries: Mapping[int, Entry], subjects: Sequence[Hashable], corrected: Collection[int], count: int = 10
) -> list[int]:
    """The images that would teach most: the least confident of each subject, first of those with the fewest examples.

    Parameters
    ----------
    entries
        A segmenter's results, by image number. A failure counts as the least confident.
    subjects
        Each image's subject, by image number; None where it is unknown.
    corrected
        The images that are examples already.
    """

    def confidence(image: int) -> float:
        found = usable(entries[image])
        return -1 if found is None else 1 if found.confidence is None else found.confidence

    taken = Counter(subjects[image] for image in corrected)
    ranked: list[tuple[int, int, int]] = []
    for image in sorted(entries.keys() - set(corrected), key=lambda image: (confidence(image), image)):
        ranked.append((0 if subjects[image] is None else taken[subjects[image]], len(ranked), image))
        taken[subjects[image]] += 1
    return [image for _, _, image in sorted(ranked)[:count]]


class _Seen(NamedTuple):
    """What is kept of an example, once its full image is let go."""

    truth: Segmentation
    region: Mask
    noise: Mask
    by_auto: Entry

    @classmethod
    def of(cls, image: np.ndarray, entry: Entry) -> "_Seen":
        by_auto, truth, shape = auto.segment(image), usable(entry), image.shape[:2]
        assert truth
        region = iris_region(truth, shape)
        assert region is not None
        # An example with no noise mask does not say that its iris is clean.
        noise = truth.noise or auto.noise_within(image, truth)
        if not region.shape == (noise.height, noise.width) == shape:
            raise StudioError("An example's mask is not of its image's size.")
        return cls(truth, Mask.of(region), noise, by_auto)

    def f_of(self, entry: Entry) -> float:
        found = iris_region(entry, (self.region.height, self.region.width))
        return agreement(found, self.region.pixels()).f


def _style_of(examples: Sequence[_Seen]) -> Style:
    """The outliner learns where the lids go. The pupil is moved onto its edge afterwards, so it needs a margin."""
    widenings = [
        (each.truth.pupil.radius - found.pupil.radius) / found.limbus.radius
        for each in examples
        if (found := usable(each.by_auto))
    ]
    fits = [each.f_of(each.truth.curves()) for each in examples]
    margin = Style().pupil_margin + float(np.clip(np.median(widenings or [0]), -0.05, 0.05))
    return Style(margin, lid_drop=0, free_region=bool(np.mean(fits) < _OWN_SHAPE))


def _spread_over_subjects(examples: Sequence[Example]) -> list[Example]:
    """One of each subject, then another of each, and so on."""
    by_subject = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(examples)):
        by_subject[examples[index].subject].append(examples[index])
    return [example for example in chain.from_iterable(zip_longest(*by_subject.values())) if example]


def _folds(subjects: Sequence[Hashable], rest: Sequence[Hashable]) -> tuple[list[list[int]], bool]:
    """The examples' numbers in groups of about one size, and whether each subject lies in one group."""
    counts = Counter(subjects)
    strangers = sum(subject not in counts for subject in rest)
    if None in counts or len(counts) < 2 or (2 * strangers <= len(rest) and len(counts) < len(subjects)):
        place = {subject: place for place, subject in enumerate(counts)}
        order = sorted(range(len(subjects)), key=lambda number: place[subjects[number]])
        return [order[start::_FOLDS] for start in range(_FOLDS)], False
    folds: list[list[int]] = [[] for _ in range(min(_FOLDS, len(counts)))]
    for subject, _ in counts.most_common():
        min(folds, key=len).extend(number for number, each in enumerate(subjects) if each == subject)
    return folds, True


def _model_file(outliner: bytes, style: Style) -> bytes:
    proto = onnx.load_from_string(outliner)
    onnx.helper.set_model_props(proto, {STYLE_PROPERTY: style.to_json()})
    return proto.SerializeToString()
