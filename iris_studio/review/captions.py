"""The words of the consistency demo. Every comparison in them is decided by the figures."""

from typing import NamedTuple

BOTH_RIGHT, BOTH_CUT, ONE_CUT, SHIFTED = range(4)


class StepFigures(NamedTuple):
    f: tuple[float, float]
    distance: float
    accepted: bool | None
    eer: float | None
    exact: bool


def caption(number: int, now: StepFigures, start: StepFigures, *, cut: float, shift: float, truth: str | None) -> str:
    """What was done and what it did to F, to the pair and to the whole set. `start` is the undistorted step."""
    f, before = (f"{sum(each.f) / 2:.0%}" for each in (now, start))
    if number == BOTH_RIGHT:
        done = "Two captures of one eye, as the layer segmented them"
        done += f": F is {f} against “{truth}”." if truth else ". F is measured against these boundaries."
    elif number == ONE_CUT:
        done = f"Only one is cut, so the other is as right as before: F is {now.f[0]:.0%} and {now.f[1]:.0%}."
    else:
        done = f"Both irises are cut at {cut:.0%} of the ring"
        if number == SHIFTED:
            done = f"Both centres move by {shift:g} of the limbic radius"
        done += f": F {_moves(before, f)}."
    return " ".join(filter(None, (done, _pair(number, now, start), _whole_set(number, now, start))))


def _pair(number: int, now: StepFigures, start: StepFigures) -> str:
    distance = f"{now.distance:.2f}"
    said = f"is {distance}" if number == BOTH_RIGHT else _moves(f"{start.distance:.2f}", distance)
    if now.accepted is None:
        return f"Their distance {said}."
    if number == BOTH_RIGHT or not start.accepted:
        return f"They {'match' if now.accepted else 'do not match'}: their distance {said}."
    return f"The match {'holds' if now.accepted else 'breaks'}: their distance {said}."


def _whole_set(number: int, now: StepFigures, start: StepFigures) -> str:
    if now.eer is None or start.eer is None:
        return ""
    if not now.exact:
        return f"On a sample of the eyes, the EER is about {now.eer:.0%}."
    eer = f"{now.eer:.2%}"
    return f"Over the whole set, the EER {f'is {eer}' if number == BOTH_RIGHT else _moves(f'{start.eer:.2%}', eer)}."


def _moves(before: str, after: str) -> str:
    """Compares the figures as they are shown, so that the verb never contradicts them."""
    if before == after:
        return f"stays at {after}"
    return f"{'rises' if float(after.rstrip('%')) > float(before.rstrip('%')) else 'falls'} from {before} to {after}"
