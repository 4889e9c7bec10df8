"""Finds out how a user's network is run: each way is tried on sample images, and compared with what `auto` finds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

import cv2
import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.networks import Network
from iris_studio.base.plug_ins import one_line
from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.raster import iris_region
from iris_studio.segmenters import auto
from iris_studio.segmenters.models.own_network import SCALINGS, Feed, IrisClass, OwnNetwork, class_scores

_SAMPLES, _MOST_IMAGES_READ = 4, 20
_MOST_CLASSES = 64
_LONGEST_SIDE = 4096
_COMMON_SIZES = ((256, 256), (224, 224), (320, 240), (512, 512), (128, 128))
_LEAST_F = 0.7
"""The F against `auto` under which a way of running the network cannot be the right one."""
_GOOD_F = 0.93
"""Above this, no further size is tried."""
_CLEARLY_BETTER = 0.02
"""The F by which a rarer size, rule or order of colours must beat the common one."""
_TIED, _SAME_MASKS = 0.005, 0.98
_ASKED = {"scaling": f"its scaling ({', '.join(SCALINGS)})", "iris_class": "its iris class", "size": "its input size"}


@dataclass(frozen=True, slots=True)
class ModelOptions:
    """What the user knows of their network. Whatever is None is found out."""

    size: tuple[int, int] | None = None
    """(width, height) of its input, where the file leaves that open."""
    scaling: str | None = None
    """One of `SCALINGS`."""
    iris_class: int | None = None
    """The output's channel, counted from 0, or the iris's value in a map of labels."""
    bgr: bool | None = None
    """Whether it takes blue first."""


class UnclearModel(StudioError):
    """The samples do not tell how to run the network. `options` names the fields of ModelOptions to ask for."""

    def __init__(self, message: str, options: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.options = tuple(options)


class _Trial(NamedTuple):
    way: OwnNetwork
    masks: list[np.ndarray]
    f: float
    """Against `auto`."""


def probed(
    name: str, network: Network, shape: Sequence[int], images: Iterable[np.ndarray], options: ModelOptions
) -> OwnNetwork:
    """The way to run a network.

    Parameters
    ----------
    name
        The file's name, for messages.
    shape
        The shape of its input, batch axis first, with 0 where the file leaves a length open.
    images
        uint8 grey or RGB pictures of eyes. Only the first few are read.
    """
    samples, regions = _samples(name, images)
    groups = _feeds_by_size(name, shape, options, colour=any(image.ndim == 3 for image in samples))
    trials: list[_Trial] = []
    fault = None
    for feeds in groups:
        try:
            found = [trial for feed in feeds for trial in _trials(network, feed, samples, regions, options.iris_class)]
        except (cv2.error, ValueError) as error:
            fault = fault or error
            continue
        if not found:
            raise StudioError(f"“{name}” gives no class {options.iris_class}. Classes are counted from 0.")
        if not trials or _best(found).f > _best(trials).f + _CLEARLY_BETTER:
            trials = found
        if _best(trials).f > _GOOD_F:
            break
    if not trials:
        assert fault
        message = f"“{name}” cannot be run ({one_line(fault)})."
        raise UnclearModel(f"{message} State its input size.", ["size"]) if len(groups) > 1 else StudioError(message)

    best = _best(trials)
    unstated = [option for option in ("scaling", "iris_class") if getattr(options, option) is None]
    unstated += ["size"] * (len(groups) > 1)
    if unstated and best.f < _LEAST_F:
        raise UnclearModel(
            f"No way of running “{name}” finds the irises in the sample images. The best ({best.way}) agrees with "
            f"auto to an F of {best.f:.2f}. State {' and '.join(_ASKED[option] for option in unstated)}.",
            unstated,
        )
    for other in trials:
        rivals = other.way.feed.scaling != best.way.feed.scaling and other.f > best.f - _TIED
        if rivals and _mean_f(other.masks, best.masks) < _SAME_MASKS:
            raise UnclearModel(
                f"“{name}” does as well with the scaling {best.way.feed.scaling} as with {other.way.feed.scaling}, but "
                "draws other masks. State the scaling that it was trained with.",
                ["scaling"],
            )
    return best.way


def _samples(name: str, images: Iterable[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The images that `auto` is surest of, and its regions. Where it finds no iris, the region is empty."""
    found = [(image, auto.segment(image)) for image in islice(images, _MOST_IMAGES_READ)]
    if not found:
        raise StudioError(f"“{name}” cannot be tried without a readable image.")
    found.sort(key=lambda pair: -getattr(pair[1], "confidence", 0))
    regions = [(image, iris_region(entry, image.shape[:2])) for image, entry in found[:_SAMPLES]]
    usable = [(image, region) for image, region in regions if region is not None]
    usable = usable or [(image, np.zeros(image.shape[:2], bool)) for image, _ in regions]
    return [image for image, _ in usable], [region for _, region in usable]


def _feeds_by_size(name: str, shape: Sequence[int], options: ModelOptions, *, colour: bool) -> list[list[Feed]]:
    """The feeds that the file and the options allow, the most common first."""
    if len(shape) != 4 or not {shape[1], shape[3]} & {1, 3}:
        lengths = " × ".join(str(length or "any") for length in shape)
        raise StudioError(
            f"“{name}” takes an input of the shape {lengths}, which is no batch of grey or colour images."
        )
    if options.scaling not in (None, *SCALINGS):
        raise StudioError(f"There is no scaling “{options.scaling}”. Choose from: {', '.join(SCALINGS)}.")
    last = shape[1] not in (1, 3)
    channels, height, width = (shape[3], *shape[1:3]) if last else shape[1:]
    sizes: list[tuple[int, int] | None] = [options.size] if options.size else [None, *_COMMON_SIZES]
    if height and width:
        if options.size and tuple(options.size) != (width, height):
            raise StudioError(f"“{name}” takes images of {width} × {height} pixels only.")
        sizes = [(width, height)]
    if sizes[0] and not 1 <= min(sizes[0]) <= max(sizes[0]) <= _LONGEST_SIDE:
        raise StudioError(f"The sides of the input of “{name}” must be from 1 to {_LONGEST_SIDE:,} pixels.")
    scalings = (
        [options.scaling] if options.scaling else [each for each in SCALINGS if channels == 3 or each != "imagenet"]
    )
    if channels == 1 and "imagenet" in scalings:
        raise StudioError(f"“{name}” takes grey images, and the scaling imagenet is for colour.")
    orders = [False, True] if options.bgr is None and colour and channels == 3 else [bool(options.bgr)]
    return [[Feed(size, *way, channels, last) for way in product(scalings, orders)] for size in sizes]


def _trials(
    network: Network, feed: Feed, samples: list[np.ndarray], regions: list[np.ndarray], iris_class: int | None
) -> Iterator[_Trial]:
    outputs = [class_scores(network(feed(image))) for image in samples]
    for iris in _possible_classes(outputs, iris_class):
        masks = [iris.mask(scores, image.shape) for scores, image in zip(outputs, samples, strict=True)]
        yield _Trial(OwnNetwork(network, feed, iris), masks, _mean_f(masks, regions))


def _possible_classes(outputs: list[np.ndarray], stated: int | None) -> list[IrisClass]:
    channels, values = len(outputs[0]), np.concatenate([scores.ravel() for scores in outputs])
    if channels > _MOST_CLASSES:
        raise ValueError(f"its output has {channels} classes, and at most {_MOST_CLASSES} are read")
    rule = "probability" if values.min() >= 0 and values.max() <= 1 else "logit"
    if channels > 1:
        numbers = [number for number in range(channels) if stated in (None, number)]
        return [IrisClass(*way) for way in product(numbers, ("highest", rule))]
    if values.min() >= 0 and values.max() > 1 and (values == np.rint(values)).all():
        labels = np.unique(values)[:_MOST_CLASSES].astype(int).tolist() if stated is None else [stated]
        return [IrisClass(label, "label") for label in labels]
    # People call the iris of a plain mask either channel 0 or class 1.
    return [IrisClass(0, rule)] if stated in (None, 0, 1) else [IrisClass(stated or 0, "label")]


def _best(trials: list[_Trial]) -> _Trial:
    def merit(trial: _Trial) -> float:
        rarities = trial.way.feed.bgr + (trial.way.iris.rule != "highest")
        return trial.f - _CLEARLY_BETTER * rarities

    return max(trials, key=merit)


def _mean_f(masks: list[np.ndarray], others: list[np.ndarray]) -> float:
    return float(np.mean([agreement(*pair).f for pair in zip(masks, others, strict=True)]))
