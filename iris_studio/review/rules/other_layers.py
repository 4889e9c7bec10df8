"""What the project's other layers say about an image."""

import numpy as np

from iris_studio.analysis.agreement import other_layers
from iris_studio.base.parallel import Progress, part_of
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Role
from iris_studio.project.store.image_store import ImageStore
from iris_studio.review.rules.measures import LayerMeasures
from iris_studio.review.rules.reasons import Reason, Suspicion, median_and_spread

_LEAST_GAP = 0.12
"""In limbic radii."""
_WORTH_A_LOOK = 0.5
"""The strength under which the other layer's edges are not even measured."""
_CLEARLY_BETTER = 0.25
_GOOD_EDGE = 0.5
"""A share of the usual edge, and of the best limbus of any size."""
_ODD_SIZE = 0.15
"""The natural logarithm of a ratio of radii."""


def measures_beside_others(store: ImageStore, contents: Contents, layer: str, truth: str | None) -> LayerMeasures:
    """A layer's, with the other layers' where they lie elsewhere. A ground truth has no say on a result."""
    own = LayerMeasures(store, contents, layer)
    for name in other_layers(contents, layer, truth):
        if contents.layers[name].role in (Role.RESULT, contents.layers[layer].role):
            other = LayerMeasures(store, contents, name)
            other.wanted = _remoteness(own.circles, other.circles) >= _WORTH_A_LOOK
            own.beside.append(other)
    return own


def disagreement_suspicions(layer: LayerMeasures, measures: np.recarray, progress: Progress) -> list[Suspicion]:
    """Where another layer's boundaries lie elsewhere, on clearly better edges, and look right themselves."""
    found, count = [], len(layer.beside)
    for done, other in enumerate(layer.beside):
        theirs = other.table(part_of(progress, done / count, (done + 1) / count))
        found.append(_suspicion(measures, other.layer, theirs, _remoteness(layer.circles, other.circles)))
    return [Suspicion.strongest(*found)] if found else []


def _remoteness(own: np.recarray, theirs: np.recarray) -> np.ndarray:
    """How far two layers' boundaries lie apart, as a share of the limit."""
    relative = np.maximum(*_gaps(own, theirs)) / np.maximum(own.limbus, theirs.limbus)
    middle, spread = median_and_spread(relative)
    return relative / np.maximum(middle + 4 * spread, _LEAST_GAP)


def _suspicion(own: np.recarray, name: str, theirs: np.recarray, strength: np.ndarray) -> Suspicion:
    limbus, pupil = _gaps(own, theirs)
    gap = np.maximum(limbus, pupil)
    edges = median_and_spread(own.pupil_edge)[0], median_and_spread(own.best_edge)[0]
    better = _support(theirs, *edges) - _support(own, *edges) > _CLEARLY_BETTER
    on_edges = (theirs.pupil_edge > _GOOD_EDGE * edges[0]) & (theirs.limbus_edge > _GOOD_EDGE * theirs.best_edge)
    oddness = [np.abs(np.log(each.limbus / median_and_spread(own.limbus)[0])) for each in (theirs, own)]
    credible = better & on_edges & (oddness[0] < np.maximum(oddness[1], _ODD_SIZE))

    def explain(image: int) -> Reason:
        part = "limbus" if limbus[image] >= pupil[image] else "pupil"
        return Reason("disagreement", f"“{name}” has the {part} {gap[image]:.0f} px away, on a better edge.")

    return Suspicion(credible * strength, explain)


def _gaps(own: np.recarray, theirs: np.recarray) -> tuple[np.ndarray, np.ndarray]:
    """The farthest that the two limbi, and the two pupils, lie apart, taken as circles."""
    limbus, pupil = (
        np.abs(own[part] - theirs[part])
        + np.hypot(own[f"{part}_x"] - theirs[f"{part}_x"], own[f"{part}_y"] - theirs[f"{part}_y"])
        for part in ("limbus", "pupil")
    )
    return limbus, pupil


def _support(measures: np.recarray, pupil: float, limbus: float) -> np.ndarray:
    """Both edges as shares of a good one. The cap keeps a limbus drawn on the pupil's edge from winning."""
    shares = measures.pupil_edge / max(pupil, 0.01), measures.limbus_edge / max(limbus, 0.01)
    return 1.5 * np.clip(shares[0], 0, 1.2) + np.clip(shares[1], 0, 1.2)
