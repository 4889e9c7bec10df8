"""Features by name, built in or plugged in."""

from iris_studio.base.plug_ins import Registry
from iris_studio.recognition.feature import MOST_LEVELS, Feature

DEFAULT_FEATURE = "studio"

_BUILT_IN = {
    "studio": "iris_studio.recognition.features.studio:FourFilters",
    "lg": "iris_studio.recognition.features.lg:LogGabor",
    "qsw": "iris_studio.recognition.features.qsw:QuadraticSpline",
    "ko": "iris_studio.recognition.features.ko:CumulativeSums",
    "cr": "iris_studio.recognition.features.cr:IntensityPaths",
    "dct": "iris_studio.recognition.features.dct:CosinePatches",
    "sift": "iris_studio.recognition.features.sift:Sift",
}


def checked_feature(feature: object) -> Feature:
    """Raises TypeError or ValueError for what cannot serve as a feature."""
    if not isinstance(feature, Feature):
        raise TypeError("it is not a subclass of Feature")
    if not isinstance(feature.title, str):
        raise TypeError("its title is not text")
    if not (isinstance(feature.levels, int) and 0 < feature.levels <= MOST_LEVELS):
        raise ValueError(f"its levels are not a whole number from 1 to {MOST_LEVELS}")
    return feature


FEATURES = Registry("feature", "iris_studio.features", _BUILT_IN, lambda make: checked_feature(make()))


def feature_names() -> list[str]:
    """The default first, plug-ins last. A plug-in is listed even if it cannot be loaded."""
    return FEATURES.names()
