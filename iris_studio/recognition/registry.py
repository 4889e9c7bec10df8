"""Features by name. Each one's module is imported when it is first asked for."""

from functools import cache
from pkgutil import resolve_name

from iris_studio.base.errors import StudioError
from iris_studio.recognition.feature import Feature

DEFAULT_FEATURE = "studio"
_BUILT_IN = {
    "studio": "iris_studio.recognition.features.studio:Studio",
    "lg": "iris_studio.recognition.features.lg:LogGabor",
}


def feature_names() -> list[str]:
    return list(_BUILT_IN)


@cache
def load_feature(name: str) -> Feature:
    if name not in _BUILT_IN:
        raise StudioError(f"There is no feature “{name}”. Choose from: {', '.join(feature_names())}.")
    return resolve_name(_BUILT_IN[name])()
