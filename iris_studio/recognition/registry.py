"""Features by name, built in or plugged in. Each one's module is imported when it is first asked for."""

from functools import cache
from pkgutil import resolve_name

from iris_studio.base.errors import StudioError
from iris_studio.recognition.feature import Feature

DEFAULT_FEATURE = "studio"
ENTRY_POINTS = "iris_studio.features"
MOST_LEVELS = 65_535

_BUILT_IN = {
    "studio": "iris_studio.recognition.features.studio:Studio",
    "lg": "iris_studio.recognition.features.lg:LogGabor",
    "qsw": "iris_studio.recognition.features.qsw:QuadraticSpline",
    "ko": "iris_studio.recognition.features.ko:CumulativeSums",
    "cr": "iris_studio.recognition.features.cr:IntensityPaths",
    "dct": "iris_studio.recognition.features.dct:CosinePatches",
    "sift": "iris_studio.recognition.features.sift:Sift",
}


def feature_names() -> list[str]:
    """The default first, plug-ins last. A plug-in is listed even if `load_feature` will find it broken."""
    return list(_BUILT_IN | _plug_ins())


@cache
def load_feature(name: str) -> Feature:
    if name in _BUILT_IN:
        return resolve_name(_BUILT_IN[name])()
    if name not in _plug_ins():
        raise StudioError(f"There is no feature “{name}”. Choose from: {', '.join(feature_names())}.")
    target = _plug_ins()[name]
    try:
        return _checked(resolve_name(target)())
    except Exception as error:
        raise StudioError(f"The plug-in feature “{name}” ({target}) cannot be loaded: {error}") from error


@cache
def _plug_ins() -> dict[str, str]:
    from importlib.metadata import entry_points

    return dict(sorted((point.name, point.value) for point in entry_points(group=ENTRY_POINTS)))


def _checked(feature: object) -> Feature:
    if not isinstance(feature, Feature):
        raise TypeError("it is not a subclass of Feature")
    if not isinstance(feature.title, str):
        raise TypeError("its title is not text")
    if not (isinstance(feature.levels, int) and 0 < feature.levels <= MOST_LEVELS):
        raise ValueError(f"its levels are not a whole number from 1 to {MOST_LEVELS}")
    return feature
