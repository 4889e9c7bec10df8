"""The changes that the window makes to a project. Asking the user is the dialogs' job."""

import time
from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer

from iris_studio.base.parallel import Progress
from iris_studio.base.wording import counted
from iris_studio.formats.identities import Identification, Identity
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.distortions import UNDISTORTED
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation, usable
from iris_studio.gui.state.viewer import News, Viewer
from iris_studio.project import housekeeping
from iris_studio.project.changes import Change
from iris_studio.project.editing import by_copying, by_distortion, by_hand
from iris_studio.project.layers import ACCEPTED, FLAGGED, Role, Verdict
from iris_studio.project.provenance import Provenance
from iris_studio.project.segmenting import by_segmenter, segment_one
from iris_studio.project.undo import UndoHistory
from iris_studio.project.versions import Version, restoring
from iris_studio.review.queue import best_other_layer

_PAUSE_BEFORE_SAVING_MS = 2500


class Edits(QObject):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer, self._project = viewer, viewer.project
        self.history = UndoHistory(viewer.project)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_BEFORE_SAVING_MS)
        self._pause.timeout.connect(self.save)
        viewer.tasks.changed.connect(self._save_soon)
        self._save_soon()

    def finish(self, text: str, *, anew: bool = False) -> None:
        """Keep what the preview shows. With `anew`, it owes nothing to the boundaries that were there."""
        viewer, contents = self._viewer, self._project.contents
        shown = viewer.live.scenario.previews.get(viewer.image)
        try:
            if shown and shown != contents.entry(viewer.layer, viewer.image):
                origin = by_hand(contents, None if anew else viewer.layer, viewer.image)
                self._do(self._project.edit_of(viewer.layer, {viewer.image: shown}, text, {viewer.image: origin}))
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
            self._do(self._project.edit_of(viewer.layer, {image: entry}, text, origins), merge=merge)

    def restore(self, version: Version) -> None:
        """Bring back an earlier version of the current image."""
        viewer = self._viewer
        viewer.leaving.emit()
        if viewer.layer and version.entry != self._project.contents.entry(viewer.layer, viewer.image):
            viewer.begin()
            self._do(restoring(self._project, viewer.layer, viewer.image, version))

    def take_best(self) -> None:
        viewer = self._viewer
        self.take(best_other_layer(self._project, viewer.layer or "", viewer.image, viewer.matcher))

    def take(self, layer: str | None) -> None:
        """Copy another layer's boundaries for the current image."""
        viewer = self._viewer
        if layer and (found := usable(self._project.contents.entry(layer, viewer.image))):
            origin = by_copying(self._project.contents, layer, viewer.image)
            self.put(viewer.image, found, f"Take the boundaries of {layer}", origin)
            viewer.said.emit(f"Took the boundaries of “{layer}”.")
        else:
            viewer.said.emit(
                "No other layer has boundaries for this image."
                if layer is None
                else f"“{layer}” has no boundaries for this image."
            )

    def is_edited(self, image: int) -> bool:
        layer = self._project.layers.get(self._viewer.layer or "")
        return bool(layer and layer.editable and layer.holds(image))

    def revert(self) -> None:
        viewer = self._viewer
        if self.is_edited(viewer.image):
            self.put(viewer.image, None, "Revert")
        else:
            viewer.said.emit("This image has no edit to revert.")

    def run_method(self, method: str, hint: Point | None = None) -> None:
        viewer, image, layer = self._viewer, self._viewer.image, self._viewer.layer

        def found(entry: Entry) -> None:
            if isinstance(entry, Failure):
                viewer.said.emit(f"{method} found no iris: {entry.reason}.")
            elif viewer.dragging or layer not in (
                None,
                *(each.name for each in self._project.contents.lineage(viewer.layer)),
            ):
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
                self._do(self._project.edit_of(scenario.layer, entries, f"Apply {scenario.distortion}", origins))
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
        self._do(Change("Exclude" if excluded else "Include", exclusions={image: excluded}))

    def identify(self, images: Iterable[int], identity: Identity | None) -> None:
        if changes := {image: identity for image in images if identity != self._project.identities[image]}:
            self._viewer.begin()
            self._do(Change("Change identity", identities=changes))

    def identify_all(self, named: Identification) -> None:
        """Also keeps the rule, for images that are added later, and the attributes that came with it."""
        self._viewer.begin()
        identities = dict(enumerate(named.identities))
        self._do(
            Change("Set all identities", identities=identities, identity_rule=named.rule, attributes=named.attributes)
        )

    def start_layer(self, name: str) -> None:
        """An empty layer to draw in."""
        self._project.check_new_name(name)
        self._project.apply(Change(layer=name))
        self._viewer.set_layer(name)
        self._pause.start()

    def toggle_role(self) -> None:
        """Make the current layer a ground truth, or a result again."""
        viewer, layer = self._viewer, self._project.layer(self._viewer.layer or "")
        role = Role.RESULT if layer.role == Role.GROUND_TRUTH else Role.GROUND_TRUTH
        housekeeping.set_role(self._project, layer.name, role)
        self._pause.start()
        viewer.set_truth(viewer.truth or (layer.name if role == Role.GROUND_TRUTH else None))
        viewer.said.emit(f"“{layer.name}” is a {role} now.")

    def remove_layer(self, name: str) -> None:
        viewer, base = self._viewer, self._project.layer(name).base
        housekeeping.remove_layer(self._project, name)
        self.history.forget(name)
        self._pause.start()
        if viewer.truth == name:
            viewer.truth = None
        viewer.set_layer(viewer.layer if viewer.layer != name else base or next(iter(self._project.layers), None))

    def undo(self) -> None:
        if self.history.undoable and not self._viewer.dragging:
            self._visit(self.history.undoable[-1])
            self._stepped("Undid", self.history.undo(scores_visible=not self._viewer.blind))

    def redo(self) -> None:
        if self.history.redoable and not self._viewer.dragging:
            self._visit(self.history.redoable[-1])
            self._stepped("Redid", self.history.redo(scores_visible=not self._viewer.blind))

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

    def _do(self, change: Change, *, merge: bool = False) -> None:
        viewer = self._viewer
        self.history.do(replace(change, scores_visible=not viewer.blind), merge=merge)
        if change.layer not in (None, viewer.layer):
            viewer.said.emit(
                f"Edits go to the layer “{change.layer}”"
                + (f"; “{viewer.layer}” stays as it is." if viewer.layer else ".")
            )
            viewer.set_layer(change.layer, continuing=True)
        self._announce()

    def _judge(self, image: int, verdict: Verdict, text: str) -> None:
        if verdict != self._viewer.verdict(image):
            self._do(self._project.review_of(self._viewer.layer, {image: verdict}, text))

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

    def _stepped(self, verb: str, step: Change) -> None:
        self._viewer.said.emit(f"{verb}: {step.text}.")
        self._announce()

    def _announce(self) -> None:
        self._pause.start()
        self._viewer.announce(News.EDIT | News.FIGURES)
