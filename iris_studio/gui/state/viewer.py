"""What the window shows of an open project, and what is being tried on it."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Flag, StrEnum, auto

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal

from iris_studio.analysis.estimate import Estimate
from iris_studio.analysis.inspection import Inspection, inspect
from iris_studio.analysis.live import Live, warm_up
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.verification import Verification
from iris_studio.base.errors import StudioError
from iris_studio.geometry.distortions import UNDISTORTED, Distortion
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.gui.state.names import short_names
from iris_studio.gui.state.tasks import Tasks
from iris_studio.gui.widgets import preferences
from iris_studio.project.adjudication import adjudicated
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Role, Verdict
from iris_studio.project.project import Project
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.scale import Scale


class News(Flag):
    """What has changed. Each panel says which of these it follows."""

    FRAME = auto()
    """The current image's boundaries or scores, as in each step of a drag."""
    FIGURES = auto()
    """The whole set's figures, or whether they are exact."""
    IMAGE = auto()
    EDIT = auto()
    """A finished change to boundaries, identities or marks."""
    SETTINGS = auto()
    """The layers, the ground truth, the matcher, the source of scores, the protocol or blindness."""
    WHAT_IF = auto()
    ACCURACY = auto()
    QUEUE = auto()
    ROTATION = auto()


class Scope(StrEnum):
    IMAGE = "this image"
    EYE = "this eye"
    ALL = "all images"


@dataclass(frozen=True)
class Before:
    """The values that the newest edit or what-if started from."""

    figures: Verification | None = None
    inspection: Inspection | None = None


class Viewer(QObject):
    """During blind annotation, `inspection`, `before` and `layers` hold no score, and no layer unasked."""

    changed = Signal(object)
    leaving = Signal()
    """Another image or layer is about to be shown, so what is being drawn must be kept now."""
    pointed = Signal(object)
    """The (column, row) of the texture under the pointer, in the eye or in the texture; or None."""
    pair_wanted = Signal(int, int)
    pairs_wanted = Signal(object, object)
    """Ranges of genuine and of imposter scores."""
    pairs_marked = Signal(object)
    """Ticks for the distributions, in place of the current image's; or None."""
    typing_done = Signal()
    """The letter keys are commands again."""
    said = Signal(str)
    _woken = Signal()

    def __init__(self, project: Project, tasks: Tasks) -> None:
        super().__init__()
        self.project, self.tasks = project, tasks
        kept = preferences.recall(f"project/{project.contents.id}", {})
        truths = [layer.name for layer in project.layers.values() if layer.role == Role.GROUND_TRUTH]
        layers = [name for name in project.layers if name not in truths] or truths
        self.truth: str | None = kept.get("truth") if kept.get("truth") in project.layers else next(iter(truths), None)
        self.blind: bool = kept.get("blind", False)
        self.scope = Scope.IMAGE
        self.inspection = Inspection(min(kept.get("image", 0), len(project) - 1))
        self.untouched = not kept
        """True in a project's first moments in this window, until an image is chosen or an edit begun."""
        self.before = Before()
        self.opening: Verification | None = None
        """The first figures of this layer and matcher since the project was opened."""
        self.chosen_capture: int | None = None
        self.painted = threading.Event()
        """Set once the first image is on screen. Loading kernels before that would slow the window down."""
        self._names: tuple[object, list[str]] = None, []
        self._warm: set[Matcher] = set()
        self._truth_region: np.ndarray | None = None
        self._woken.connect(self._poll, Qt.ConnectionType.QueuedConnection)
        layer = kept.get("layer") if kept.get("layer") in project.layers else next(iter(layers), None)
        scores = kept.get("scores") if kept.get("scores") in project.contents.scores else None
        scenario = Scenario(layer, _kept_matcher(kept), pairing=_kept_pairing(kept, project.contents), scores=scores)
        self.live = Live(project, scenario, self._woken.emit, self._await_picture)
        self._prepare()
        self.announce(News.IMAGE)

    @property
    def image(self) -> int:
        return self.inspection.image

    @property
    def layer(self) -> str | None:
        return self.live.scenario.layer

    @property
    def layers(self) -> list[str]:
        """The layers whose boundaries may be shown."""
        needed = {self.layer, *adjudicated(self.project.contents, self.layer)}
        return [name for name in self.project.layers if name in needed or not self.blind]

    @property
    def matcher(self) -> Matcher:
        return self.live.scenario.matcher

    @property
    def pairing(self) -> Pairing:
        return self.live.scenario.pairing

    @property
    def scores(self) -> str | None:
        """The name of the outside scores that the figures are of, if they are not the matcher's."""
        return self.live.scenario.scores

    @property
    def distortion(self) -> Distortion:
        return self.live.scenario.distortion

    @property
    def dragging(self) -> bool:
        return bool(self.live.scenario.previews)

    @property
    def ready(self) -> bool:
        """False until the matcher's kernels are compiled, which must not happen on the window's thread."""
        return self.matcher in self._warm

    @property
    def capture(self) -> int | None:
        """The other capture that the code is compared with: the chosen one, or else the first."""
        return (
            self.chosen_capture
            if self.chosen_capture in self.inspection.scores
            else next(iter(self.inspection.scores), None)
        )

    @property
    def threshold(self) -> int | None:
        """The score at the EER, by which every view tells errors. None while the figures are out of date."""
        figures = self.live.figures
        return figures.rates.threshold if figures and self.live.exact else None

    @property
    def estimate(self) -> Estimate | None:
        """What stands in for the figures while they are being worked out. Whoever shows it must mark it as such."""
        return None if self.blind else self.live.estimate

    def name(self, image: int) -> str:
        """A short name that no other image of the project has."""
        if self._names[0] is not self.project.identities:
            self._names = self.project.identities, short_names(self.project.contents)
        return self._names[1][image]

    def title(self, image: int) -> str:
        identity = self.project.identities[image]
        return f"{self.name(image)}  ·  {f'eye {identity.label}' if identity else 'unknown eye'}"

    def verdict(self, image: int) -> Verdict:
        return self.project.contents.verdict(self.layer, image)

    @property
    def scale(self) -> Scale:
        """What the current image's scores, and the threshold, stand for."""
        figures = self.live.figures
        return (figures.matcher if figures and self.scores is not None else self.matcher).scale

    def show(self, image: int) -> None:
        self.untouched = False
        if image == self.image:
            return
        self.leaving.emit()
        scenario = self.live.scenario
        outside = scenario.scope is not None and image not in scenario.scope
        if outside or scenario.previews:
            self._request(previews={}, **({"distortion": UNDISTORTED, "scope": None} if outside else {}))
        self.inspection = Inspection(image)
        self.before = replace(self.before, inspection=None)
        news = News.IMAGE | (News.WHAT_IF if outside else News(0))
        self.announce(news | News.FIGURES if outside or scenario.previews else news)

    def set_layer(self, layer: str | None, *, continuing: bool = False) -> None:
        """With `continuing`, the layer is the same one with an edit, and the values from before stay."""
        if not continuing:
            self.leaving.emit()
            self.before, self.opening = Before(), None
        self._request(layer=layer, previews={})
        self.announce(News.SETTINGS | News.FIGURES)

    def set_truth(self, truth: str | None) -> None:
        self.truth, self.before = truth, replace(self.before, inspection=None)
        self.announce(News.SETTINGS)

    def set_matcher(self, matcher: Matcher) -> None:
        if matcher != self.matcher:
            self.before, self.opening = Before(), None
            self._request(matcher=matcher)
            self._prepare()
        self.announce(News.SETTINGS | News.FIGURES)

    def set_scores(self, scores: str | None) -> None:
        """Rate outside scores, or with None the matcher's again."""
        self._rate_anew(scores=scores)

    def set_pairing(self, pairing: Pairing) -> None:
        self._rate_anew(pairing=pairing)

    def set_blind(self, blind: bool) -> None:
        self.leaving.emit()
        self.blind, self.before = blind, Before()
        self._request(distortion=UNDISTORTED, scope=None)
        self.keep_state()
        self.announce(News.SETTINGS | News.WHAT_IF | News.FIGURES)

    def set_what_if(self, distortion: Distortion, scope: Scope | None = None) -> None:
        """Try a distortion. The layer is left alone."""
        self.scope = scope or self.scope
        if distortion and not self.distortion:
            self.begin()
        images = {Scope.IMAGE: [self.image], Scope.EYE: self.project.captures(self.image)}.get(self.scope)
        self._request(distortion=distortion, scope=frozenset(images) if images and distortion else None)
        self.announce(News.WHAT_IF | News.FIGURES)

    def cancel_matching(self) -> None:
        self.live.cancel()
        self.changed.emit(News.FIGURES)

    def begin(self) -> None:
        """An edit is about to start: the present values become those from before it."""
        self.untouched = False
        self.before = Before(self.live.figures if self.live.exact and not self.blind else None, self.inspection)

    def preview(self, segmentation: Segmentation | None) -> None:
        """Show the current image with these boundaries, without changing the layer. None ends the preview."""

        def show_image() -> None:
            self.announce(News.FRAME)
            # Painted now, while other cores are still matching.
            QCoreApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)

        previews = {self.image: segmentation} if segmentation else {}
        self.live.request(replace(self.live.scenario, previews=previews), show_image)
        self.changed.emit(News.FIGURES)

    def announce(self, news: News) -> None:
        """Look at the current image again, and tell the panels."""
        image = self.image
        if news & (News.IMAGE | News.SETTINGS | News.EDIT):
            info = self.project.images[image]
            region = iris_region(self.project.contents.entry(self.truth, image), (info.height, info.width))
            self._truth_region = region if region is not None and region.any() else None
        if self.blind:
            self.inspection = replace(inspect(self.live, self.inspection, None, matching=self.ready), scores={})
        else:
            self.inspection = inspect(self.live, self.inspection, self._truth_region, matching=self.ready)
        self.changed.emit(news | News.FRAME)

    def keep_state(self) -> None:
        state = {"layer": self.layer, "truth": self.truth, "blind": self.blind, "image": self.image}
        rated = {"scores": self.scores, "pairing": [self.pairing.where, self.pairing.gallery, self.pairing.probe]}
        matcher = {name: getattr(self.matcher, name) for name in ("name", "shifts", "masks", "enhance")}
        preferences.remember(f"project/{self.project.contents.id}", state | {"matcher": matcher} | rated)

    def close(self) -> None:
        self.keep_state()
        self.blockSignals(True)
        self.live.close()

    def _request(self, **changes: object) -> None:
        self.live.request(replace(self.live.scenario, **changes))  # type: ignore[arg-type]

    def _rate_anew(self, **changes: object) -> None:
        self.before, self.opening = Before(), None
        self._request(**changes)
        self.keep_state()
        self.announce(News.SETTINGS | News.FIGURES)

    def _await_picture(self) -> None:
        self.painted.wait(timeout=3)

    def _prepare(self) -> None:
        def prepared(matcher: Matcher) -> None:
            self._warm.add(matcher)
            self.announce(News.SETTINGS)

        def prepare(_: object) -> None:
            self._await_picture()
            warm_up(matcher)

        if not self.ready:
            matcher = self.matcher
            self.tasks.run("warm-up", "Preparing the matcher", prepare, lambda _: prepared(matcher))

    def _poll(self) -> None:
        was_busy, estimate = self.live.busy, self.live.estimate
        self.live.poll()
        if self.opening is None and self.live.exact and not (self.distortion or self.dragging):
            self.opening = self.live.figures
        if self.scores is not None and was_busy and self.live.exact:
            self.announce(News.FIGURES)  # The current image's outside scores come with the figures.
        elif was_busy != self.live.busy or not was_busy or estimate is not self.live.estimate:
            self.changed.emit(News.FIGURES)


def _kept_pairing(kept: dict, contents: Contents) -> Pairing:
    """A list of pairs is not kept, since its file may have changed."""
    with suppress(KeyError, TypeError, ValueError, StudioError):
        pairing = Pairing(*kept["pairing"])
        pairing.chosen(contents)  # The attributes may have changed.
        return pairing
    return ALL_PAIRS


def _kept_matcher(kept: dict) -> Matcher:
    with suppress(KeyError, TypeError, StudioError):
        # A plug-in may have been uninstalled, or a network moved.
        return replace(Matcher.of(kept["matcher"]["name"]), **kept["matcher"])
    return Matcher.of()
