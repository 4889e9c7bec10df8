"""The words of the consistency demo. They quote the figures as the picture shows them, and those decide each verb."""

from typing import NamedTuple

from iris_studio.evaluation.rates import percent

BOTH_RIGHT, BOTH_CUT, ONE_CUT, SHIFTED = range(4)


class StepFigures(NamedTuple):
    f: tuple[float, float]
    distance: float | None
    """None if the boundaries cross, so that the pair cannot be compared."""
    accepted: bool | None
    eer: float | None = None
    exact: bool = True


def f_text(f: float) -> str:
    return f"{f:.0%}"


def distance_text(distance: float | None) -> str:
    return "none" if distance is None else f"{distance:.3f}"


def caption(number: int, now: StepFigures, start: StepFigures, *, cut: float, shift: float, truth: str | None) -> str:
    """What was done and what it did to F, to the pair and to the whole set. `start` is the undistorted step."""
    f = " and ".join(map(f_text, now.f))
    done = (
        "Two captures of one eye, as the layer segmented them"
        + (f": F is {f} against “{truth}”." if truth else ". F is measured against these boundaries."),
        f"Both irises are cut at {cut:.0%} of the ring: F is {f}.",
        f"Only one is cut, so the other is as right as before: F is {f}.",
        f"Both centres move by {shift:g} of the limbic radius: F is {f}.",
    )[number]
    return " ".join(filter(None, (done, _pair(number, now, start), _whole_set(number, now, start))))


def _pair(number: int, now: StepFigures, start: StepFigures) -> str:
    if now.distance is None:
        return "The boundaries now cross, so the pair cannot be compared and is rejected."
    distance = distance_text(now.distance)
    said = f"is {distance}" if number == BOTH_RIGHT else _moves(distance_text(start.distance), distance)
    if now.accepted is None:
        return f"Their distance {said}."
    if number != BOTH_RIGHT and start.accepted:
        verdict = "The match holds" if now.accepted else "The match breaks"
    else:
        verdict = "They match" if now.accepted else "They do not match"
    return f"{verdict}: their distance {said}, {'left' if now.accepted else 'right'} of the threshold."


def _whole_set(number: int, now: StepFigures, start: StepFigures) -> str:
    if now.eer is None or start.eer is None:
        return ""
    if not now.exact:
        return f"On a sample of the eyes, the EER is about {now.eer:.0%}."
    eers = percent(start.eer), percent(now.eer)
    if number == BOTH_RIGHT:
        return f"Over the whole set, the EER is {eers[1]}."
    pair = 1 if now.distance is None else _direction(distance_text(start.distance), distance_text(now.distance))
    contrary = pair * _direction(*eers) < 0
    return f"Over the whole set{', though' * contrary}, the EER {_moves(*eers)}."


def _direction(before: str, after: str) -> int:
    """−1, 0 or 1. It compares the figures as they are shown, so that a verb never contradicts them."""
    first, second = (float(text.rstrip("%")) for text in (before, after))
    return (second > first) - (second < first)


def _moves(before: str, after: str) -> str:
    direction = _direction(before, after)
    return f"{'rises' if direction > 0 else 'falls'} from {before} to {after}" if direction else f"stays at {after}"
