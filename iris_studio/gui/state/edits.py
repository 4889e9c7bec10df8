"""The changes that the window makes to a project. Asking the user is the dialogs' job."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer

from iris_studio.base.parallel import Progress
from iris_studio.base.wording import counted
from iris_studio.formats.identities import Identification
from iris_studio.formats.identity_types import Identity
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.distortions import UNDISTORTED
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation, usable
from iris_studio.gui.state.viewer import News, Viewer
from iris_studio.project.changes import Change
from iris_studio.project.editing import by_copying, by_distortion, by_hand
from iris_studio.project.layers import ACCEPTED, FLAGGED, Verdict
from iris_studio.project.provenance import Provenance
from iris_studio.project.segmenting import by_segmenter, segment_one
from iris_studio.project.undo import UndoHistory
from iris_studio.project.versions import Version, restoring
from iris_studio.review.proposals import Proposal, propose

_PAUSE_BEFORE_SAVING_MS = 2500


class Edits(QObject):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer, self._project = viewer, viewer.project
        self.history = UndoHistory(viewer.project)
        self.undo_before_start: Callable[[], object] | None = None
        """Undoes the change that the project was shown afresh for, once all later steps are undone."""
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_BEFORE_SAVING_MS)
        self._pause.timeout.connect(self.save)
        viewer.tasks.changed.connect(self._save_soon)
        self._save_soon()

    def finish(self, text: str, *, anew: bool = False, painted: bool = False) -> None:
        """Keep what the preview shows. With `anew`, it owes nothing to the boundaries that were there."""
        viewer, contents = self._viewer, self._project.contents
        shown = viewer.live.scenario.previews.get(viewer.image)
        try:
            if shown and shown != contents.entry(viewer.layer, viewer.image):
                origin = by_hand(contents, None if anew else viewer.layer, viewer.image)
                origin = replace(origin, painted=True) if painted else origin
                self.do(self._project.edit_of(viewer.layer, {viewer.image: shown}, text, {viewer.image: origin}))
        finally:
            viewer.preview(None)

    def put(
        self, image: int, entry: Entry | None, text: str, origin: Provenance | None = None, *, merge: bool = False
    ) -> None:
        """Set one entry, as a correction by hand unless `origin` says otherwise. `merge` joins repeats for undo."""
        viewer, contents = self._viewer, self._project.contents
        if entry != contents.entry(viewer.layer, image):
            last = self.history.undoable[-1] if self.history.undoable else None
            if not (merge and last and last.text == text and viewer.before.inspection):
                viewer.begin()
            origins = {image: origin or by_hand(contents, viewer.layer, image)} if entry else {}
            self.do(self._project.edit_of(viewer.layer, {image: entry}, text, origins), merge=merge)

    def restore(self, version: Version) -> None:
        """Bring back an earlier version of the current image."""
        viewer = self._viewer
        viewer.leaving.emit()
        if viewer.layer and version.entry != self._project.contents.entry(viewer.layer, viewer.image):
            viewer.begin()
            self.do(restoring(self._project, viewer.layer, viewer.image, version))

    def take_best(self) -> None:
        """Take what the segmenters and the other layers propose, if it fits the image clearly better."""
        viewer, image, layer, truth = self._viewer, self._viewer.image, self._viewer.layer, self._viewer.truth

        def found(proposal: Proposal | None) -> None:
            if proposal is None:
                viewer.said.emit("Nothing fits this image clearly better.")
            elif self._moved_on(layer) or self._project.contents.entry(viewer.layer, image) != proposal.before:
                viewer.said.emit("The proposal was dropped, as you had begun something else.")
            else:
                self.put(image, proposal.entry, f"Take the boundaries of {proposal.source}", proposal.provenance)
                viewer.said.emit(f"Took the boundaries of {proposal.source}.")

        self._project.require_writer()
        viewer.tasks.run(
            f"propose {image}",
            "Looking for better boundaries",
            lambda _: propose(self._project, layer, image, truth=truth),
            found,
        )

    def take(self, layer: str) -> None:
        """Copy another layer's boundaries for the current image."""
        viewer = self._viewer
        if found := usable(self._project.contents.entry(layer, viewer.image)):
            origin = by_copying(self._project.contents, layer, viewer.image)
            self.put(viewer.image, found, f"Take the boundaries of {layer}", origin)
            viewer.said.emit(f"Took the boundaries of “{layer}”.")
        else:
            viewer.said.emit(f"“{layer}” has no boundaries for this image.")

    def is_edited(self, image: int) -> bool:
        layer = self._project.layers.get(self._viewer.layer or "")
        return bool(layer and layer.editable and layer.holds(image))

    def revert(self, images: Iterable[int] | None = None) -> None:
        """Take back all edits of the current image, or of these."""
        viewer = self._viewer
        if edited := dict.fromkeys(filter(self.is_edited, [viewer.image] if images is None else images)):
            viewer.begin()
            self.do(self._project.edit_of(viewer.layer, edited, "Revert"))
        else:
            viewer.said.emit("There is no edit to revert here.")

    def run_method(self, method: str, hint: Point | None = None) -> None:
        viewer, image, layer = self._viewer, self._viewer.image, self._viewer.layer

        def found(entry: Entry) -> None:
            if isinstance(entry, Failure):
                viewer.said.emit(f"{method} found no iris: {entry.reason}.")
            elif self._moved_on(layer):
                viewer.said.emit(f"The result of {method} was dropped, as you had begun something else.")
            else:
                self.put(image, entry, f"Segment with {method}", by_segmenter(method))

        self._project.require_writer()
        viewer.tasks.run(
            f"segment {image}",
            f"Running {method}",
            lambda _: segment_one(self._project, image, method, hint=hint),
            found,
        )

    def apply_what_if(self) -> None:
        """Make the what-if an edit."""
        viewer, scenario, contents = self._viewer, self._viewer.live.scenario, self._project.contents

        def distort(progress: Progress) -> dict[int, Entry | None]:
            entries = {
                image: contents.entry(scenario.layer, image)
                for image in sorted(scenario.scope or range(len(contents.images)))
            }
            return {
                image: scenario.distortion.apply(entry)
                for image, entry in entries.items()
                if isinstance(entry, Segmentation)
            }

        def keep(entries: dict[int, Entry | None]) -> None:
            if viewer.live.scenario != scenario or self._project.contents.layers is not contents.layers:
                viewer.said.emit("The what-if was not applied, as the boundaries changed meanwhile.")
            elif entries:
                origins = {image: by_distortion(contents, scenario.layer, image) for image in entries}
                self.do(self._project.edit_of(scenario.layer, entries, f"Apply {scenario.distortion}", origins))
                viewer.set_what_if(UNDISTORTED)
                viewer.said.emit(f"Applied {scenario.distortion} to {counted(len(entries), 'image')}.")

        if scenario.distortion:
            self._project.require_writer()
            viewer.tasks.run("apply", "Applying the what-if", distort, keep)

    def accept(self) -> bool:
        """Accept the current image. False if the layer has nothing there to accept."""
        viewer = self._viewer
        if self._project.contents.entry(viewer.layer, viewer.image) is None:
            viewer.said.emit("This image has no boundaries to accept yet. Draw them, or press X to exclude it.")
            return False
        self._judge(viewer.image, replace(viewer.verdict(viewer.image), status=ACCEPTED), "Accept")
        return True

    def toggle_flag(self) -> None:
        verdict = self._viewer.verdict(self._viewer.image)
        flagged = verdict.status != FLAGGED
        self._judge(self._viewer.image, replace(verdict, status=FLAGGED * flagged), "Flag" if flagged else "Unflag")

    def write_note(self, image: int, note: str) -> None:
        self._judge(image, replace(self._viewer.verdict(image), note=note), "Write a note")

    def toggle_exclusion(self) -> None:
        image = self._viewer.image
        excluded = image not in self._project.contents.exclusions
        self._viewer.begin()
        self.do(Change("Exclude" if excluded else "Include", exclusions={image: excluded}))

    def identify(self, images: Iterable[int], identity: Identity | None) -> None:
        if changes := {image: identity for image in images if identity != self._project.identities[image]}:
            self._viewer.begin()
            self.do(Change("Change identity", identities=changes))

    def identify_all(self, named: Identification) -> None:
        """Also keeps the rule, for images that are added later, and the attributes that came with it."""
        self._viewer.begin()
        identities = dict(enumerate(named.identities))
        self.do(
            Change("Set all identities", identities=identities, identity_rule=named.rule, attributes=named.attributes)
        )

    def judge(self, images: Iterable[int], status: str) -> None:
        """Give many images one status, in one step. Those with nothing to accept are passed over."""
        viewer, contents = self._viewer, self._project.contents
        images = [image for image in images if status != ACCEPTED or contents.entry(viewer.layer, image)]
        verdicts = {image: replace(viewer.verdict(image), status=status) for image in images}
        if verdicts := {image: verdict for image, verdict in verdicts.items() if verdict != viewer.verdict(image)}:
            verb = {ACCEPTED: "Accept", FLAGGED: "Flag"}.get(status, "Clear the verdicts on")
            self.do(self._project.review_of(viewer.layer, verdicts, f"{verb} {counted(len(verdicts), 'image')}"))

    def exclude(self, images: Iterable[int], excluded: bool) -> None:
        if changes := {image: excluded for image in images if (image in self._project.contents.exclusions) != excluded}:
            self._viewer.begin()
            verb = "Exclude" if excluded else "Include"
            self.do(Change(f"{verb} {counted(len(changes), 'image')}", exclusions=changes))

    def keep_layer_change(self, change: Callable[[], Change], show: str | None = None) -> None:
        """Make a change to whole layers, which returns its inverse, a step for undo. Then show a layer, if named."""
        self._across_layer_change(lambda: self.history.keep(change()), show)

    def undo(self) -> None:
        if not self.history.undoable and self.undo_before_start:
            self.undo_before_start()
        elif self.history.undoable:
            self._step("Undid", self.history.undoable[-1], self.history.undo)

    def redo(self) -> None:
        if self.history.redoable:
            self._step("Redid", self.history.redoable[-1], self.history.redo)

    def save(self) -> None:
        """Bring the file up to date in the background. The journal holds every edit already."""
        tasks = self._viewer.tasks
        if self._viewer.dragging or tasks.running("save"):
            self._pause.start()
        elif self._project.unsaved:
            started = time.monotonic()

            def saved(_: None) -> None:
                # A project with gigabytes of embedded images waits for a longer pause.
                self._pause.setInterval(max(_PAUSE_BEFORE_SAVING_MS, round(5000 * (time.monotonic() - started))))

            tasks.run("save", "", lambda _: self._project.save(), saved, failed=self._save_failed)

    def close(self) -> None:
        self._viewer.tasks.changed.disconnect(self._save_soon)
        self._pause.stop()

    def _save_soon(self) -> None:
        if self._project.unsaved and not self._pause.isActive():
            self._pause.start()

    def _save_failed(self, message: str) -> None:
        self._viewer.said.emit(f"{message} Your edits are safe in the journal beside it.")

    def do(self, change: Change, *, merge: bool = False) -> None:
        """Make an edit, as a step for undo."""
        viewer = self._viewer
        self.history.do(replace(change, scores_visible=not viewer.blind), merge=merge)
        if change.layer not in (None, viewer.layer):
            viewer.said.emit(
                f"Edits go to the layer “{change.layer}”"
                + (f"; “{viewer.layer}” stays as it is." if viewer.layer else ".")
            )
            viewer.set_layer(change.layer, continuing=True)
        self._announce()

    def _moved_on(self, layer: str | None) -> bool:
        """Whether a result that was asked for in `layer` comes too late."""
        continued = (each.name for each in self._project.contents.lineage(self._viewer.layer))
        return self._viewer.dragging or layer not in (None, *continued)

    def _judge(self, image: int, verdict: Verdict, text: str) -> None:
        if verdict != self._viewer.verdict(image):
            self.do(self._project.review_of(self._viewer.layer, {image: verdict}, text))

    def _visit(self, step: Change) -> None:
        """Go to where a step will show."""
        viewer = self._viewer
        # A verdict on the layer that this one continues shows here too.
        shown = [layer.name for layer in self._project.contents.lineage(viewer.layer)]
        if step.layer is not None and step.layer not in (shown[:1] if step.entries else shown):
            viewer.set_layer(step.layer)
        if step.images and viewer.image not in step.images:
            viewer.show(step.images[0])
        viewer.begin()

    def _step(self, verb: str, step: Change, take: Callable[..., Change]) -> None:
        if self._viewer.dragging:
            return
        if step.is_edit:
            self._visit(step)
            take(scores_visible=not self._viewer.blind)
            self._announce()
        else:
            self._across_layer_change(take, next((name for name, layer in step.layers.items() if layer), None))
        self._viewer.said.emit(f"{verb}: {step.text}.")

    def _across_layer_change(self, change: Callable[[], object], show: str | None) -> None:
        """The same layers stay in view whatever they are called afterwards, or else the nearest that are left."""
        viewer, before = self._viewer, self._project.contents
        viewer.leaving.emit()
        change()
        names = {layer.id: name for name, layer in self._project.layers.items()}

        def nearest(name: str | None) -> str | None:
            return next((names[layer.id] for layer in before.lineage(name) if layer.id in names), None)

        viewer.truth = nearest(viewer.truth)
        viewer.set_layer(show or nearest(viewer.layer) or next(iter(names.values()), None), continuing=True)
        viewer.set_layer(viewer.layer)
        self._announce()

    def _announce(self) -> None:
        self._pause.start()
        self._viewer.announce(News.EDIT | News.FIGURES)
