"""New boundaries for a layer's worst images, in a layer that continues it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.templates import notify
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, part_of, silent
from iris_studio.base.wording import counted
from iris_studio.project.changes import Change
from iris_studio.project.layers import ACCEPTED
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.review.proposals import Proposal, propose
from iris_studio.review.queue import review_queue

USUAL_WORST = 30


@dataclass(frozen=True)
class Mending:
    """What was found for a layer's worst images."""

    layer: str
    proposals: tuple[Proposal, ...]
    """The worst image first."""
    left: tuple[int, ...]
    """The images that nothing improves."""
    by_scores: bool
    """Whether scores and identities had a part in choosing the images."""

    def __str__(self) -> str:
        tried = counted(len(self.proposals) + len(self.left), "image")
        return f"Of the worst {tried}, better boundaries were found for {len(self.proposals):,}."

    def change(self, into: str, without: Iterable[int] = ()) -> Change:
        """The change that starts a layer on this one, with the proposals for all but the images in `without`."""
        rejected = set(without)
        kept = [each for each in self.proposals if each.image not in rejected]
        chosen = {"scores_seen": True, "identities_used": True} if self.by_scores else {}
        return Change(
            f"Mend {counted(len(kept), 'image')}" + ", chosen by scores and identities" * self.by_scores,
            into,
            self.layer,
            entries={each.image: each.entry for each in kept},
            provenances={each.image: replace(each.provenance, **chosen) for each in kept},  # type: ignore[arg-type]
            scores_visible=self.by_scores,
        )


def mend(
    project: Project,
    layer: str,
    into: str,
    *,
    worst: int = USUAL_WORST,
    matcher: Matcher | None = None,
    pairing: Pairing = ALL_PAIRS,
    progress: Progress = silent,
) -> Mending:
    """Add a layer that continues one, with better boundaries for as many of its worst images as can have them.

    Parameters
    ----------
    into
        The new layer's name.
    worst
        How many images to try, from the top of the review queue. No ground truth has a part in it.
    matcher, pairing
        For the queue. They decide which images are tried, and never which boundaries are taken.
    """
    project.require_writer()
    project.check_new_name(into)
    mending = propose_mends(project, layer, worst=worst, matcher=matcher, pairing=pairing, progress=progress)
    project.check_new_name(into)
    project.apply(mending.change(into))
    return mending


def propose_mends(
    project: Project,
    layer: str,
    *,
    worst: int = USUAL_WORST,
    matcher: Matcher | None = None,
    pairing: Pairing = ALL_PAIRS,
    scores: str | None = None,
    truth: str | None = None,
    progress: Progress = silent,
) -> Mending:
    """What `mend` would put in. Nothing changes.

    Parameters
    ----------
    scores
        Outside scores to rank the images by, in place of the matcher's.
    truth
        A layer to take no boundaries from, besides those that are ground truths.
    """
    if not (isinstance(worst, Integral) and worst >= 1):
        raise StudioError(f"The number of images to mend must be a whole number from 1, not {worst}.")
    ranking = part_of(progress, 0, 0.6)
    queue = review_queue(project, layer, matcher=matcher, pairing=pairing, scores=scores, progress=ranking)
    contents = project.contents
    open_ = pairing.chosen(contents) & contents.included() & contents.covered(layer)
    waiting = (item.image for item in queue if open_[item.image])
    images = [image for image in waiting if contents.verdict(layer, image).status != ACCEPTED][:worst]
    found = _proposals(project, layer, images, truth, part_of(progress, 0.6, 1))
    left = tuple(image for image, proposal in zip(images, found, strict=True) if proposal is None)
    return Mending(layer, tuple(filter(None, found)), left, bool(pairing.protocol(contents).paired.any()))


def _proposals(
    project: Project, layer: str, images: Sequence[int], truth: str | None, progress: Progress
) -> list[Proposal | None]:
    def attempt(image: int) -> Proposal | None:
        try:
            return propose(project, layer, image, truth=truth)
        except StudioError as error:
            notify(project, [f"Not mended: {error}"])
            return None

    return list(map_threads(attempt, images, progress))
