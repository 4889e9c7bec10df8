"""Rules on a layer's shapes and the edges under them. Limits are ratios, widened by the set's own spread."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from iris_studio.project.contents import Contents
from iris_studio.recognition.pairs.protocol import members_of
from iris_studio.review.rules.reasons import MOST_RELATED, Reason, Suspicion, median_and_spread

_SIGMAS = 4
_COHORT = 10
"""So many images of one size have their own usual limbus, as they may come from another sensor."""


def geometry_suspicions(contents: Contents, measures: np.recarray) -> list[Suspicion]:
    """Sizes and centring, against the whole set and against the eye's other captures."""
    limbus, ratio = measures.limbus, measures.pupil / measures.limbus
    offset = np.hypot(measures.pupil_x - measures.limbus_x, measures.pupil_y - measures.limbus_y) / limbus
    sizes = [(image.width, image.height) for image in contents.images]

    def radius(image: int, expected: float, where: str) -> str:
        return f"Limbus radius {limbus[image]:.0f} px; {np.exp(expected):.0f} px {where}."

    def opening(image: int, expected: float, where: str) -> str:
        return f"Pupil is {ratio[image]:.0%} of the limbus; {np.exp(expected):.0%} {where}."

    def centring(image: int, expected: float, where: str) -> str:
        return f"Pupil {offset[image] * limbus[image]:.0f} px off centre; {expected * limbus[image]:.0f} px {where}."

    def oval(image: int, expected: float, where: str) -> str:
        return f"Limbus {measures.ovality[image] - 1:.0%} longer than wide; {expected - 1:.0%} {where}."

    odd_size = _against_set(np.log(limbus), 0.18, radius, sizes, step=0.12)
    odd_opening = _against_set(np.log(ratio), 0.45, opening)
    return [
        Suspicion.strongest(odd_size, _against_eye(contents, np.log(limbus), 0.12, radius, odd_size)),
        Suspicion.strongest(odd_opening, _against_eye(contents, np.log(ratio), 0.45, opening, odd_opening)),
        _against_set(offset, 0.12, centring, above=True),
        _against_set(measures.ovality, 0.18, oval, above=True),
    ]


def edge_suspicions(measures: np.recarray) -> list[Suspicion]:
    """Boundaries with no edge under them, and a limbus with a far better edge elsewhere."""
    gain, scale = measures.best_edge - np.maximum(measures.limbus_edge, 0), measures.best_scale
    elsewhere = (np.abs(np.log(scale)) > 0.06) & (measures.best_edge > 2 * measures.limbus_edge)

    def better(image: int) -> Reason:
        where = "further out" if scale[image] > 1 else "further in"
        return Reason("edges", f"A stronger edge lies {abs(scale[image] - 1) * measures.limbus[image]:.0f} px {where}.")

    typical = median_and_spread(measures.best_edge)[0]
    strength = np.minimum(elsewhere * gain / (0.6 * typical), 2) if typical > 0 else np.zeros(len(gain))
    limbus = Suspicion.strongest(Suspicion(strength, better), _weak("Limbus", measures.limbus_edge, power=1))
    return [_weak("Pupil", measures.pupil_edge, power=3), limbus]


def occlusion_suspicions(measures: np.recarray) -> list[Suspicion]:
    """An iris region that takes in a lid, or leaves out most of the ring."""
    foreign, coverage = measures.foreign, measures.coverage

    def lid(image: int, expected: float, where: str) -> str:
        return f"{foreign[image]:.0%} of the region looks like lid or lashes; {expected:.0%} {where}."

    def small(image: int, expected: float, where: str) -> str:
        return f"Only {coverage[image]:.0%} of the ring is kept as iris; {-expected:.0%} {where}."

    return [
        _against_set(foreign, 0.2, lid, above=True, kind="occlusion", sigmas=3, step=0.12),
        _against_set(-coverage, 0.3, small, above=True, kind="occlusion", sigmas=3, step=0.12),
    ]


def confidence_suspicion(measures: np.recarray) -> Suspicion:
    confidence = measures.confidence

    def text(image: int, expected: float, where: str) -> str:
        return f"Segmenter's confidence {confidence[image]:.0%}; {-expected:.0%} {where}."

    return _against_set(-confidence, 0.25, text, above=True, kind="confidence")


Wording = Callable[[int, float, str], str]


def _against_set(
    values: np.ndarray,
    least: float,
    wording: Wording,
    cohorts: Sequence[Hashable] = (),
    *,
    above: bool = False,
    kind: str = "geometry",
    sigmas: float = _SIGMAS,
    step: float | None = None,
) -> Suspicion:
    """How far each value is from the usual one, where a gap under `least` never counts.

    Past the limit, each further `step` adds 1 to the strength, so that errors of different kinds rank by their harm.
    """
    middle, spread = (np.full(len(values), each) for each in median_and_spread(values))
    for images in members_of(cohorts).values():
        if len(images) >= _COHORT:
            middle[images], spread[images] = median_and_spread(values[images])
    gap = values - middle if above else np.abs(values - middle)
    limit = np.maximum(sigmas * spread, least)
    strength = np.where(gap < limit, gap / limit, 1 + (gap - limit) / (step or least))
    return Suspicion(strength, lambda image: Reason(kind, wording(image, middle[image], "is usual")))


def _against_eye(contents: Contents, values: np.ndarray, least: float, wording: Wording, odd: Suspicion) -> Suspicion:
    """The same against the median of the eye's other captures, less those that are odd in the whole set."""
    expected, mates = np.full(len(values), np.nan), {}
    plausible, plain = (odd.strength < 1).tolist(), values.tolist()
    for images in members_of(contents.identities).values():
        ranked = sorted((image for image in images if plausible[image]), key=plain.__getitem__)
        # Leaving one out moves the median by one place at most.
        central = ranked[max(len(ranked) // 2 - 2, 0) : (len(ranked) + 1) // 2 + 2]
        for image in images:
            if others := [plain[mate] for mate in central if mate != image]:
                middles = others[(len(others) - 1) // 2], others[len(others) // 2]
                expected[image] = min(middles, key=lambda middle: abs(middle - plain[image]))
                mates[image] = ranked
    gap = values - expected

    def explain(image: int) -> Reason:
        related = tuple(mate for mate in mates[image][:MOST_RELATED] if mate != image)
        return Reason("geometry", wording(image, expected[image], "in its other captures"), related)

    return Suspicion(np.abs(gap) / np.maximum(_SIGMAS * median_and_spread(gap)[1], least), explain)


def _weak(name: str, edges: np.ndarray, *, power: int) -> Suspicion:
    """Counts from a quarter of the usual edge. The power says how much worse none at all is."""
    middle, spread = median_and_spread(edges)
    strength = np.clip((middle - edges) / max(0.75 * middle, 2 * spread), 0, 1.5) ** power if middle > 0 else edges * 0

    def explain(image: int) -> Reason:
        share = max(edges[image] / middle, 0)
        text = f"{name} edge has {share:.0%} of the usual strength." if share >= 0.05 else f"{name} lies on no edge."
        return Reason("edges", text)

    return Suspicion(strength, explain)
