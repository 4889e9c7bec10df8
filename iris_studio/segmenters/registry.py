"""Segmenters by name. Each one's module is imported when it is first used."""

import inspect
import logging
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import astuple
from functools import cache
from itertools import islice
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.geometry.boundaries import Contour, Ellipse, Parabola, Point
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import Failure, Segmentation
from iris_studio.segmenters.limits import SizeLimits, limits_around, limits_of_frame

__all__ = ["DEFAULT_METHOD", "SAMPLE_SIZE", "SizeLimits", "check_method", "describe", "estimate_limits", "method_names",
           "segment_image", "takes_limits"]  # fmt: skip

DEFAULT_METHOD = "auto"
ENTRY_POINTS = "iris_studio.segmenters"
SAMPLE_SIZE = 40
"""`estimate_limits` reads no more images than this."""
_BUILT_IN = {
    "auto": "Ellipses, lids, lashes and reflections, with no settings",
    "caht": "Contrast-adjusted Hough transform: two circles and a lid mask",
    "wahet": "Weighted adaptive Hough and ellipsopolar transform: two ellipses",
    "ifpp": "Iterative Fourier-series push and pull: two smooth contours",
    "osiris": "Best paths in the polar image: free contours and a mask",
    "gst": "Generalised structure tensor: two circles",
}
_log = logging.getLogger(__name__)


class _Method(NamedTuple):
    segment: Callable[..., Any]
    options: frozenset[str]
    """Which of `limits` and `hint` the function takes."""


def method_names() -> list[str]:
    """The built-in methods, `auto` first, and then the plug-ins."""
    return [*_BUILT_IN, *_plug_ins()]


def check_method(method: str) -> None:
    """Raise StudioError if the method is unknown, or a plug-in that cannot be loaded."""
    _load(method)


def takes_limits(method: str) -> bool:
    if method in _BUILT_IN:
        return method != "auto"
    loaded = _try_load(method)
    return isinstance(loaded, _Method) and "limits" in loaded.options


def describe(method: str) -> str:
    """One line for a menu. A plug-in's is the first line of its docstring."""
    if method in _BUILT_IN:
        return _BUILT_IN[method]
    loaded = _try_load(method)
    if isinstance(loaded, str):
        return f"Cannot be loaded ({loaded})"
    return (inspect.getdoc(loaded.segment) or "A plug-in").splitlines()[0].rstrip(".")


def estimate_limits(images: Iterable[np.ndarray]) -> SizeLimits:
    """Size limits from what `auto` finds in the first `SAMPLE_SIZE` images. Pass images from all over the set."""
    sample = [(min(image.shape[:2]), segment_image(image)) for image in islice(images, SAMPLE_SIZE)]
    if not sample:
        raise StudioError("Size limits cannot be estimated without a readable image.")
    eyes = [entry for _, entry in sample if isinstance(entry, Segmentation)]
    return limits_around(eyes) if eyes else limits_of_frame(int(np.median([side for side, _ in sample])))


def segment_image(
    image: np.ndarray, method: str = DEFAULT_METHOD, *, limits: SizeLimits | None = None, hint: Point | None = None
) -> Segmentation | Failure:
    """Segment a uint8 grey or RGB image. Whatever goes wrong on this image comes back as a Failure.

    `hint` is a point in the pupil. Without `limits`, a method that takes them gets those estimated from this image.
    """
    segment, wanted = _load(method)
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)) or not image.size:
        return Failure("the image is not 8-bit grey or RGB")
    height, width = image.shape[:2]
    if hint is not None:
        hint = float(hint[0]), float(hint[1])
        if not (-0.5 <= hint[0] <= width - 0.5 and -0.5 <= hint[1] <= height - 0.5):
            return Failure("the click is outside the image")
    if limits is None and "limits" in wanted:
        eye = segment_image(image, hint=hint)
        limits = limits_around([eye]) if isinstance(eye, Segmentation) else limits_of_frame(min(height, width))
    options = {name: value for name, value in (("limits", limits), ("hint", hint)) if name in wanted}
    try:
        # A copy, since a plug-in may draw on its input.
        return _checked(segment(image.copy(), **options), (height, width), hint)
    except (Exception, SystemExit) as error:
        _log.info("%s failed on an image", method, exc_info=True)
        return Failure(f"{method} failed ({_one_line(error)})")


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
        raise ValueError("a boundary must be finite")
    for lid in (result.upper_lid, result.lower_lid):
        if lid is not None and not (isinstance(lid, Parabola | Ellipse) and np.isfinite(astuple(lid)).all()):
            raise TypeError("a lid must be a finite Parabola or Ellipse")
    if result.confidence is not None and not 0 <= result.confidence <= 1:
        raise ValueError("a confidence must be from 0 to 1")
    if fault := result.fault():
        return Failure(fault)
    if hint is not None and not result.limbus.contains(np.array([hint], float))[0]:
        return Failure("no iris was found at the click")
    return result


@cache
def _plug_ins() -> dict[str, Callable[[], Any]]:
    from importlib.metadata import entry_points

    found = {point.name: point.load for point in entry_points(group=ENTRY_POINTS)}
    return {name: found[name] for name in sorted(found) if name not in _BUILT_IN}


def _load(method: str) -> _Method:
    loaded = _try_load(method)
    if isinstance(loaded, str):
        raise StudioError(f"The segmenter “{method}” cannot be loaded ({loaded}).")
    return loaded


@cache
def _try_load(method: str) -> _Method | str:
    """The method, or why it is broken."""
    if method not in _BUILT_IN and method not in _plug_ins():
        raise StudioError(f"There is no segmenter “{method}”. Choose from: {', '.join(method_names())}.")
    try:
        built_in = method in _BUILT_IN
        home = "auto" if method == "auto" else f"classic.{method}"
        segment = resolve_name(f"iris_studio.segmenters.{home}:segment") if built_in else _plug_ins()[method]()
        return _Method(segment, frozenset({"limits", "hint"} & inspect.signature(segment).parameters.keys()))
    except (Exception, SystemExit) as error:
        _log.info("%s cannot be loaded", method, exc_info=True)
        return _one_line(error)


def _one_line(error: BaseException) -> str:
    return textwrap.shorten(f"{type(error).__name__}: {error}", 200)
