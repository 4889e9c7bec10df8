"""Segmenters by name, and the size limits that some take. Each one's module is imported when it is first used."""

import inspect
import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.plug_ins import Registry, one_line
from iris_studio.geometry.boundaries import Contour, Ellipse, Lid, Point
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import Failure, Segmentation

DEFAULT_METHOD = "auto"
SAMPLE_SIZE = 40
"""`estimate_limits` reads no more images than this."""
SMALLEST_DIAMETER, LARGEST_DIAMETER = 2, 32_000
WIDEST_IRIS_RANGE = 8
"""The largest iris over the smallest. The search grows with the cube of this."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class SizeLimits:
    """Diameters in pixels."""

    smallest_pupil: float
    largest_pupil: float
    smallest_iris: float
    largest_iris: float

    def __post_init__(self) -> None:
        if not all(
            isinstance(size, Real) and SMALLEST_DIAMETER <= float(size) <= LARGEST_DIAMETER for size in astuple(self)
        ):
            raise StudioError(f"Size limits are diameters from {SMALLEST_DIAMETER} to {LARGEST_DIAMETER:,} pixels.")
        for name, smallest, largest in (
            ("pupil", self.smallest_pupil, self.largest_pupil),
            ("iris", self.smallest_iris, self.largest_iris),
        ):
            if smallest >= largest:
                raise StudioError(f"The smallest {name} ({smallest:g}) must be less than the largest ({largest:g}).")
        if self.smallest_pupil >= self.smallest_iris or self.largest_pupil >= self.largest_iris:
            raise StudioError("Each limit of the pupil must be less than the same limit of the iris.")
        if self.largest_iris > WIDEST_IRIS_RANGE * self.smallest_iris:
            raise StudioError(f"The largest iris may be at most {WIDEST_IRIS_RANGE} times the smallest.")

    def __str__(self) -> str:
        return "pupil {:g}–{:g} px, iris {:g}–{:g} px".format(*astuple(self))


@dataclass(frozen=True, slots=True)
class Crash(Failure):
    """The segmenter itself broke. That says nothing about the image, so it is not to be stored as the image's entry."""


@dataclass(frozen=True, slots=True)
class Model:
    """A segmenter that `load_model` read from a file. It can be pickled, and stands in for a method's name."""

    name: str
    """The file's name."""
    digest: str
    """SHA-256 of the network, weights included."""
    results_key: str
    """Equal for models that give the same results: it covers the digest and the way that the network is run."""
    description: str
    """How it is run, in a few words."""
    segment: Callable[..., Any]

    def __str__(self) -> str:
        return self.name


class _BuiltIn(NamedTuple):
    module: str
    version: str
    """Raise it whenever the method's results change."""
    description: str


class _Method(NamedTuple):
    segment: Callable[..., Any]
    options: frozenset[str]
    """Which of `limits` and `hint` the function takes."""


def _method_of(segment: Callable[..., Any]) -> _Method:
    return _Method(segment, frozenset({"limits", "hint"} & inspect.signature(segment).parameters.keys()))


_BUILT_IN = {
    "auto": _BuiltIn("auto", "2.2", "Ellipses, lids, lashes and reflections, with no settings"),
    "caht": _BuiltIn("classic.caht", "1.0", "Contrast-adjusted Hough transform: two circles and a lid mask"),
    "wahet": _BuiltIn("classic.wahet", "1.0", "Weighted adaptive Hough and ellipsopolar transform: two ellipses"),
    "ifpp": _BuiltIn("classic.ifpp", "1.0", "Iterative Fourier-series push and pull: two smooth contours"),
    "osiris": _BuiltIn("classic.osiris", "1.0", "Best paths in the polar image: free contours and a mask"),
    "gst": _BuiltIn("classic.gst", "1.0", "Generalised structure tensor: two circles"),
}
_METHODS = Registry(
    "segmenter",
    "iris_studio.segmenters",
    {name: f"iris_studio.segmenters.{method.module}:segment" for name, method in _BUILT_IN.items()},
    _method_of,
)


def _load(method: str | Model) -> _Method:
    return _method_of(method.segment) if isinstance(method, Model) else _METHODS.load(method)


def method_names() -> list[str]:
    """The built-in methods, `auto` first, and then the plug-ins."""
    return _METHODS.names()


def check_method(method: str | Model) -> None:
    """Raise StudioError if the method is unknown, or a plug-in that cannot be loaded."""
    _load(method)


def method_version(method: str | Model) -> str:
    """Changes whenever the results may: “1.0” for a built-in, “code 3fa81c07d2” for a plug-in."""
    if isinstance(method, Model):
        return f"sha256 {method.digest[:12]}"
    return _BUILT_IN[method].version if method in _BUILT_IN else f"code {_METHODS.code_key(method)[:10]}"


def takes_limits(method: str | Model) -> bool:
    """Whether size limits mean anything to the method. False for a plug-in that cannot be loaded."""
    if isinstance(method, str) and method in _BUILT_IN:
        return method != "auto"
    try:
        return "limits" in _load(method).options
    except StudioError:
        return False


def describe(method: str) -> str:
    """One line for a menu. A plug-in's is the first line of its docstring, or why it cannot be loaded."""
    if method in _BUILT_IN:
        return _BUILT_IN[method].description
    try:
        return (inspect.getdoc(_METHODS.load(method).segment) or "A plug-in").splitlines()[0].rstrip(".")
    except StudioError as error:
        return str(error).rstrip(".")


def estimate_limits(images: Iterable[np.ndarray]) -> SizeLimits:
    """Size limits from what `auto` finds in the first `SAMPLE_SIZE` images. Pass images from all over the set."""
    sample = [(segment_image(image), min(image.shape[:2])) for image in islice(images, SAMPLE_SIZE)]
    if not sample:
        raise StudioError("Size limits cannot be estimated without a readable image.")
    if crash := next((entry for entry, _ in sample if isinstance(entry, Crash)), None):
        raise StudioError(f"Size limits cannot be estimated: {crash.reason}.")
    eyes = [entry for entry, _ in sample if isinstance(entry, Segmentation)]
    return limits_around(eyes) if eyes else _limits_of_frame(int(np.median([side for _, side in sample])))


def segment_image(
    image: np.ndarray,
    method: str | Model = DEFAULT_METHOD,
    *,
    limits: SizeLimits | None = None,
    hint: Point | None = None,
) -> Segmentation | Failure:
    """Find the iris in one image.

    Parameters
    ----------
    image
        uint8, (height, width) grey or (height, width, 3) RGB. Any other array raises StudioError.
    method
        One of `method_names()`, or a Model.
    limits
        For a method that takes them. By default they are estimated from this image.
    hint
        (x, y) of a point in the pupil, in pixels: x right, y down, pixel centres at whole numbers.

    Returns
    -------
    A Segmentation, or a Failure if the method found no iris. If the method raised an exception or returned something
    invalid, the Failure is a `Crash`.
    """
    # Imported here so that listing the methods loads no OpenCV.
    from iris_studio.base.pixels import checked_image

    segment, wanted = _load(method)
    height, width = checked_image(image).shape[:2]
    if hint is not None:
        hint = float(hint[0]), float(hint[1])
        if not (-0.5 <= hint[0] <= width - 0.5 and -0.5 <= hint[1] <= height - 0.5):
            return Failure("the click is outside the image")
    if limits is None and "limits" in wanted:
        eye = segment_image(image, hint=hint)
        if isinstance(eye, Crash):
            return eye
        limits = limits_around([eye]) if isinstance(eye, Segmentation) else _limits_of_frame(min(height, width))
    options = {name: value for name, value in (("limits", limits), ("hint", hint)) if name in wanted}
    try:
        # A copy, since a plug-in may draw on its input.
        return _checked(segment(image.copy(), **options), (height, width), hint)
    except (Exception, SystemExit) as error:
        _log.info("%s crashed on an image", method, exc_info=True)
        return Crash(f"{method} crashed ({one_line(error)})")


def _checked(result: object, shape: tuple[int, int], hint: Point | None) -> Segmentation | Failure:
    """A segmenter's result as an entry that the rest of the program can rely on."""
    if isinstance(result, np.ndarray):
        from iris_studio.geometry.mask_fit import fit_mask

        if result.shape != shape or result.dtype != bool:
            raise TypeError("a mask must be boolean and of the image's size")
        result = fit_mask(result)
    if not isinstance(result, Segmentation | Failure):
        raise TypeError(f"it returned {type(result).__name__}, not a Segmentation, a Failure or a mask")
    for mask in (result.region, getattr(result, "noise", None)):
        if mask is not None and not (isinstance(mask, Mask) and (mask.height, mask.width) == shape):
            raise TypeError("a region or noise must be a Mask of the image's size")
    if isinstance(result, Failure):
        return Failure(str(result.reason), result.region)
    if not all(isinstance(rim, Ellipse | Contour) for rim in (result.pupil, result.limbus)):
        raise TypeError("a boundary must be an Ellipse or a Contour")
    if not all(np.isfinite(rim.outline()).all() for rim in (result.pupil, result.limbus)):
        return Failure("a boundary is not finite")
    for lid in filter(None, (result.upper_lid, result.lower_lid)):
        if not isinstance(lid, Lid):
            raise TypeError("a lid must be a Parabola, a Spline or an Ellipse")
        if not np.isfinite(astuple(lid)).all():
            return Failure("a lid is not finite")
    if result.confidence is not None and not 0 <= result.confidence <= 1:
        raise ValueError("a confidence must be from 0 to 1")
    if fault := result.fault():
        return Failure(fault)
    if hint is not None and not result.limbus.contains(np.array([hint], float))[0]:
        return Failure("no iris was found at the click")
    return result


def limits_around(eyes: Sequence[Segmentation]) -> SizeLimits:
    """Limits that hold these eyes, less the odd one, with room for those that a sample misses."""
    diameters = [(2 * eye.pupil.radius, 2 * eye.limbus.radius) for eye in eyes]
    low_pupil, low_iris = np.quantile(diameters, 0.05, axis=0, method="nearest")
    high_pupil, high_iris = np.quantile(diameters, 0.95, axis=0, method="nearest")
    largest_iris = min(1.2 * high_iris, LARGEST_DIAMETER)
    smallest_iris = max(0.82 * low_iris, (largest_iris + 1) / WIDEST_IRIS_RANGE + 1)
    return _whole(min(0.65 * low_pupil, 0.5 * smallest_iris), min(1.45 * high_pupil, 0.8 * largest_iris),
                  smallest_iris, largest_iris)  # fmt: skip


def _limits_of_frame(side: int) -> SizeLimits:
    """Wide limits for images whose shorter side is all that is known."""
    side = min(max(side, 40), LARGEST_DIAMETER)
    return _whole(0.08 * side, 0.6 * side, 0.3 * side, side)


def _whole(*diameters: float) -> SizeLimits:
    return SizeLimits(*(max(math.ceil(size), SMALLEST_DIAMETER + rank) for rank, size in enumerate(diameters)))
