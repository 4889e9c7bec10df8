"""What the project's other layers say about an image."""

from collections.abc import Mapping

import numpy as np

from iris_studio.analysis.templates import encode_entries, reader
from iris_studio.geometry.segmentation import usable
from iris_studio.project.layers import Role
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.review.rules.measures import Measures, measure
from iris_studio.review.rules.reasons import Reason, Suspicion, median_and_spread

_LEAST_GAP = 0.12
"""In limbic radii."""
_CLEARLY_BETTER = 0.25
_MOST_MATES = 4


def disagreement_suspicion(own: np.recarray, name: str, theirs: np.recarray) -> Suspicion:
    """Where another layer's boundaries lie elsewhere, and on clearly better edges."""
    limbus, pupil = _gaps(own, theirs)
    gap = np.maximum(limbus, pupil)
    relative = gap / np.maximum(own.limbus, theirs.limbus)
    middle, spread = median_and_spread(relative)
    edges = median_and_spread(own.pupil_edge)[0], median_and_spread(own.best_edge)[0]
    better = _support(theirs, *edges) - _support(own, *edges) > _CLEARLY_BETTER

    def explain(image: int) -> Reason:
        part = "limbus" if limbus[image] >= pupil[image] else "pupil"
        return Reason("disagreement", f"“{name}” has the {part} {gap[image]:.0f} px away, on a better edge.")

    return Suspicion(better * relative / np.maximum(middle + 4 * spread, _LEAST_GAP), explain)


def best_other_layer(project: Project, layer: str, image: int, matcher: Matcher) -> str | None:
    """The layer whose other boundaries for this image look best, by their edges and their genuine scores.

    A ground truth is offered only when no other layer is, as taking from it spoils the accuracy measured against it.
    """
    contents, image = project.contents, project.number(image)
    current = contents.entry(project.layer(layer).name, image)
    offers = {
        name: found for name in contents.layers if (found := usable(contents.entry(name, image))) != current and found
    }
    fair = {name: found for name, found in offers.items() if contents.layers[name].role != Role.GROUND_TRUTH}
    offers = fair or offers
    if len(offers) < 2:
        return next(iter(offers), None)
    pixels = project.store.pixels(contents, image)
    looks = {name: measure(pixels, found) for name, found in offers.items()}
    captures = [mate for mate in project.captures(image) if mate != image and usable(contents.entry(layer, mate))]
    entries = {mate: contents.entry(layer, mate) for mate in captures[:_MOST_MATES]}
    encoded = encode_entries(reader(project, contents), entries, [matcher.encoder])
    mates = list(encoded.templates[matcher.encoder].values())

    def merit(name: str) -> float:
        distance = 0.0
        if mates:
            distance = matcher.compare(matcher.template(pixels, offers[name]), np.array(mates)).min()
        return _merit(looks[name], looks) - distance / matcher.feature.levels

    return max(offers, key=merit)


def _merit(look: Measures, looks: Mapping[str, Measures]) -> float:
    edges = (
        max(each.pupil_edge for each in looks.values()),
        float(np.median([each.best_edge for each in looks.values()])),
    )
    return float(_support(look, *edges)) - look.foreign


def _gaps(own: np.recarray, theirs: np.recarray) -> tuple[np.ndarray, np.ndarray]:
    """The farthest that the two limbi, and the two pupils, lie apart, taken as circles."""
    limbus, pupil = (
        np.abs(own[part] - theirs[part])
        + np.hypot(own[f"{part}_x"] - theirs[f"{part}_x"], own[f"{part}_y"] - theirs[f"{part}_y"])
        for part in ("limbus", "pupil")
    )
    return limbus, pupil


def _support(measures: np.recarray | Measures, pupil: float, limbus: float) -> np.ndarray:
    """Both edges as shares of a good one. The cap keeps a limbus drawn on the pupil's edge from winning."""
    shares = measures.pupil_edge / max(pupil, 0.01), measures.limbus_edge / max(limbus, 0.01)
    return 1.5 * np.clip(shares[0], 0, 1.2) + np.clip(shares[1], 0, 1.2)
