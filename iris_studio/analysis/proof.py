"""A layer against the one that it came from: what changed in the EER and in F, and how sure that is."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from iris_studio.analysis.accuracy import Accuracy, measured, remeasured, shared_entries
from iris_studio.analysis.intervals import RESAMPLES, SEED, Matched, eer_difference, subject_numbers
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.scored import score
from iris_studio.analysis.templates import checked_contents
from iris_studio.analysis.verification import doubt_about, score_layer
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.base.wording import counted
from iris_studio.evaluation.bootstrap import (
    FEWEST_SUBJECTS,
    Interval,
    excludes_zero,
    mean_change_interval,
    subject_weights,
)
from iris_studio.evaluation.det import det_points
from iris_studio.evaluation.rates import PairCounts
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.project.store.columns import entry_bytes
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import tally_pairs


@dataclass(frozen=True)
class Difference:
    """One figure of two layers, as fractions."""

    before: float
    after: float
    interval: Interval | None
    """The 95% interval of `change`, from resampling subjects. None with fewer than five."""

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def shown(self) -> bool:
        """Whether the interval leaves out 0."""
        return excludes_zero(self.interval)

    def texts(self) -> tuple[str, str, str]:
        """Before, after, and the change with its interval."""
        change = f"{100 * self.change:+z.3f} points"
        if self.interval:
            change += f" (95%: {100 * self.interval[0]:+z.3f} to {100 * self.interval[1]:+z.3f})"
        return f"{self.before:.3%}", f"{self.after:.3%}", change.replace("-", "−")


@dataclass(frozen=True)
class Proof:
    """Both layers on the images that both cover. Failed images count against their layer."""

    layer: str
    against: str
    matcher: Matcher
    pairing: Pairing
    images: int
    total: int
    """The project's images."""
    changed: int
    """Those of `images` on which the layers differ."""
    unpaired: int
    """Those of `images` that are in no pair, as their eye is unknown or their file unreadable."""
    eer: Difference | None
    """None without genuine or without imposter pairs."""
    f: Difference | None
    """The mean F. None without a ground truth that is neither of the two."""
    pairs: PairCounts
    curves: list[np.ndarray] = field(repr=False)
    """The DETs of `against` and of `layer`, each (2, points) of FAR and FRR. Empty without an EER."""
    cautions: list[str]
    """What favours one of the layers, which no interval allows for."""

    @property
    def verdict(self) -> str:
        """The finding, in words."""
        if not self.changed:
            return f"“{self.layer}” and “{self.against}” are the same on all the images that both cover."
        findings = [_finding("The EER", self.eer, lower_is_better=True), _finding("F", self.f, lower_is_better=False)]
        missing = "There is no EER, which needs genuine and imposter pairs." if self.eer is None else ""
        return " ".join(filter(None, [missing, *findings, *self.cautions]))

    @property
    def basis(self) -> str:
        pairs = f"{self.pairs[0]:,} genuine and {self.pairs[1]:,} imposter pairs"
        images = f"On {self.images:,} of {counted(self.total, 'image')}, of which {self.changed:,} differ"
        images += f" ({self.unpaired:,} in no pair)" * bool(self.unpaired)
        return " · ".join([images, str(self.matcher), pairs, *[str(self.pairing)] * bool(self.pairing)])


def prove(
    project: Project,
    layer: str,
    against: str | None = None,
    *,
    truth: str | None = None,
    matcher: Matcher | None = None,
    pairing: Pairing = ALL_PAIRS,
    accuracy: Accuracy | None = None,
    progress: Progress = silent,
) -> Proof:
    """Compare a layer with another. What they share is encoded, matched and measured once.

    Parameters
    ----------
    against
        The layer from before; by default the layer's base.
    truth
        The ground truth for F.
    matcher
        By default `Matcher.of()`.
    accuracy
        The layer's accuracy, if it is at hand. It is used only if it is of the present, undistorted layers.
    """
    against = against or project.layer(layer).base
    if against is None or against == layer:
        raise StudioError(f"“{layer}” needs another layer to be compared with, since it has none that it came from.")
    for name in filter(None, (layer, against, truth)):
        project.layer(name)
    contents, matcher = checked_contents(project), matcher or Matcher.of()
    common = contents.included() & pairing.chosen(contents) & contents.covered(layer) & contents.covered(against)
    if not common.any():
        raise StudioError(f"{project.path.name}: “{layer}” and “{against}” have no image in common to be compared on.")
    images = np.flatnonzero(common).tolist()
    changed = [image for image in images if _differ(contents, image, layer, against)]

    scenarios = [Scenario(name, matcher, pairing=pairing) for name in (against, layer)]
    before, after = _matched(project, contents, scenarios, common, part_of(progress, 0, 0.4))
    eer, f, cautions = None, None, []
    if before.rates.eer is not None and after.rates.eer is not None:
        interval = eer_difference(contents, before, after, part_of(progress, 0.4, 0.8))
        eer = Difference(before.rates.eer, after.rates.eer, interval)
        cautions += [
            f"The changes in “{name}” were chosen or made with these scores in view, which favours its EER."
            for name, other in ((layer, against), (against, layer))
            if _saw_scores(contents, name, other)
        ]
    if truth and truth not in (layer, against):
        if not (accuracy and _is_current(accuracy, contents, layer, truth, common)):
            accuracy = measured(contents, layer, truth, part_of(progress, 0.8, 0.9), images=images)
        earlier = remeasured(accuracy, contents, against, truth, changed, part_of(progress, 0.9, 1))
        f = _f_difference(contents, np.intersect1d(accuracy.images, images), earlier, accuracy)
        cautions += [
            f"“{name}” shares {copies:,} of the changed boundaries with the ground truth, which raises its F."
            for name in (layer, against)
            if (copies := len(np.intersect1d(shared_entries(contents, name, truth), changed)))
        ]
    return Proof(
        layer,
        against,
        matcher,
        pairing,
        len(images),
        len(contents.images),
        len(changed),
        len(images) - int(after.side.protocol.paired.sum()),
        eer,
        f,
        (after.rates.genuine, after.rates.imposter),
        [det_points(*system.curves()) for system in (before, after) if eer],
        cautions,
    )


def _differ(contents: Contents, image: int, layer: str, against: str) -> bool:
    if contents.holder(layer, image) is contents.holder(against, image):
        return False
    one, other = (contents.entry(name, image) for name in (layer, against))
    assert one is not None and other is not None
    return entry_bytes(one) != entry_bytes(other)


def _matched(
    project: Project, contents: Contents, scenarios: list[Scenario], common: np.ndarray, progress: Progress
) -> list[Matched]:
    """Each scenario on the common images. The second starts from the first, and redoes only what differs."""
    scored, systems = None, []
    for index, scenario in enumerate(scenarios):
        step = part_of(progress, index / 2, (index + 1) / 2)
        if scored is None:
            scored = score_layer(project, contents, scenario, step)
        else:
            scored = score(project, scenario, start=scored, contents=contents, progress=step)
        if doubt := doubt_about(project, contents, scenario.layer, scored):
            raise StudioError(doubt)
        side, tally = scored.gallery.side(), scored.gallery.tally()
        if (side.protocol.paired & ~common).any():
            side = side.within(common)
            tally = tally_pairs(scenario.matcher, side, progress=part_of(step, 1, 1))
        systems.append(Matched.of(scenario.matcher, side, tally))
    return systems


def _saw_scores(contents: Contents, name: str, other: str) -> bool:
    """Whether what sets one layer apart from another was made with scores in view."""
    shared = {layer.name for layer in contents.lineage(other)}
    return any(layer.scores_seen for layer in contents.lineage(name) if layer.name not in shared)


def _is_current(accuracy: Accuracy, contents: Contents, layer: str, truth: str, wanted: np.ndarray) -> bool:
    known = accuracy.contents
    same = known.layers is contents.layers and known.images is contents.images
    whole = not np.isnan(accuracy.column("f")[wanted & contents.covered(truth)]).any() if same else False
    return whole and (accuracy.layer, accuracy.truth) == (layer, truth) and not accuracy.distortion


def _f_difference(contents: Contents, images: np.ndarray, before: Accuracy, after: Accuracy) -> Difference | None:
    if not len(images):
        return None
    old, new = (accuracy.column("f")[images] for accuracy in (before, after))
    subjects = subject_numbers(contents, images)
    weights = subject_weights(int(subjects.max()) + 1, RESAMPLES, SEED)
    return Difference(float(old.mean()), float(new.mean()), mean_change_interval(new - old, subjects, weights))


def _finding(name: str, found: Difference | None, *, lower_is_better: bool) -> str:
    """The figures on these images are exact. Only the interval speaks of other subjects."""
    if found is None:
        return ""
    before, after, _ = found.texts()
    if before == after:
        return f"{name} stays at {after}."
    moves = f"{name} {'rises' if found.change > 0 else 'falls'} from {before} to {after}"
    if found.interval is None:
        return f"{moves}; with fewer than {FEWEST_SUBJECTS} subjects there is no interval."
    kind = "gain" if (found.change < 0) == lower_is_better else "loss"
    if found.shown:
        return f"{moves}, a {kind} too large to be put down to the choice of subjects."
    return f"{moves} on these images, but they cannot show that other subjects would see a {kind} too."
