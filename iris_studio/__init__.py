"""Iris Studio: iris boundaries, and what they do to recognition. docs/api.md describes these names."""

from importlib import import_module
from typing import Any

__version__ = "2.0.0"

# Each name is imported when it is first used, so that the command starts at once.
_HOMES = {
    "StudioError": "base.errors",
    "Ellipse": "geometry.boundaries",
    "Contour": "geometry.boundaries",
    "Parabola": "geometry.boundaries",
    "Spline": "geometry.boundaries",
    "Mask": "geometry.masks",
    "Segmentation": "geometry.segmentation",
    "Failure": "geometry.segmentation",
    "Distortion": "geometry.distortions",
    "Feature": "recognition.feature",
    "Matcher": "recognition.matcher",
    "unwrap": "recognition.rubber_sheet",
    "segment_image": "segmenters.registry",
    "Project": "project.project",
    "create_project": "project.catalogue",
    "create_demo": "project.demo",
    "import_layer": "project.layering",
    **dict.fromkeys(("layer_from_masks", "layer_from_circles"), "project.array_layers"),
    "segment": "project.segmenting",
    "learn": "project.learning",
    "consensus": "project.consensus",
    "merge": "project.merging",
    **dict.fromkeys(("rename_layer", "copy_layer", "lock_layer", "set_role"), "project.housekeeping"),
    **dict.fromkeys(("remove_layer", "remove_images", "restore_removed"), "project.housekeeping"),
    **dict.fromkeys(("import_scores", "remove_scores"), "project.scores"),
    "import_attributes": "project.attributes",
    "Pairing": "analysis.pairing",
    "accuracy": "analysis.accuracy",
    "quality": "analysis.quality",
    **dict.fromkeys(("image_table", "error_against_discard"), "analysis.image_table"),
    "verify": "analysis.verification",
    "export": "analysis.exporting",
    "review_queue": "review.queue",
    "diagnose": "review.diagnosis",
    "mend": "review.mending",
    "prove": "analysis.proof",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
