"""The columns of the per-image table: what they are called, and how they read."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from iris_studio.evaluation.accuracy import MEASURES
from iris_studio.evaluation.distances import DISTANCE_TITLES
from iris_studio.evaluation.quality import QUALITY_TITLES


class Group(StrEnum):
    IMAGE = "Image"
    GEOMETRY = "Geometry"
    QUALITY = "Quality"
    ACCURACY = "Accuracy"
    SCORES = "Scores"
    LAYERS = "Other layers"
    ATTRIBUTES = "Attributes"


@dataclass(frozen=True, slots=True)
class Column:
    title: str
    group: Group
    style: str = ""
    """A format specification for its numbers. Empty for text, and for yes or no."""
    unit: str = ""
    worst: str = "lowest"
    """Its bad end: `lowest` or `highest`."""

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    def text(self, value: object) -> str:
        """One of its values, for reading."""
        if isinstance(value, bool | np.bool_):
            return "yes" * bool(value)
        if isinstance(value, float) and np.isnan(value):
            return ""
        return "" if value is None else format(value, self.style)


DISTANCE_COLUMNS = {name if name == "hausdorff_95" else f"{name}_error": name for name in DISTANCE_TITLES}
"""Column → field of `Distances`. `pupil_radius` alone is the radius itself."""
_QUALITY_UNITS = {"grey_scale_use": "bits", "iris_radius": "px"}

COLUMNS = {
    **{name: Column(name.title(), Group.IMAGE) for name in ("image", "subject", "eye")},
    **{name: Column(name.title(), Group.IMAGE, worst="highest") for name in ("failed", "excluded")},
    "status": Column("Verdict", Group.IMAGE),
    "note": Column("Note", Group.IMAGE),
    **{
        f"{rim}_{part}": Column(f"{rim.title()} {part}", Group.GEOMETRY, ".1f", "px")
        for rim in ("pupil", "limbus")
        for part in ("x", "y", "radius")
    },
    "confidence": Column("Confidence", Group.GEOMETRY, ".2f"),
    **{
        name: Column(
            title,
            Group.QUALITY,
            ".2f" if name == "grey_scale_use" else ".1f",
            _QUALITY_UNITS.get(name, ""),
            "highest" if name == "dilation" else "lowest",
        )
        for name, title in QUALITY_TITLES.items()
    },
    **{
        name: Column(title, Group.ACCURACY, ".2%", worst="highest" if name in ("e1", "e2") else "lowest")
        for name, title in MEASURES.items()
    },
    **{
        name: Column(DISTANCE_TITLES[field], Group.ACCURACY, ".1f", "px", "highest")
        for name, field in DISTANCE_COLUMNS.items()
    },
    "copied": Column("Copied", Group.ACCURACY, worst="highest"),
    "mean_genuine_distance": Column("Mean genuine distance", Group.SCORES, ".3f", worst="highest"),
    "false_rejects": Column("False rejects", Group.SCORES, ",.0f", worst="highest"),
    "false_accepts": Column("False accepts", Group.SCORES, ",.0f", worst="highest"),
    "disagreement": Column("Disagreement", Group.LAYERS, ".2%", worst="highest"),
}
