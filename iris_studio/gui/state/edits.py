"""The changes that the window makes to a project. Asking the user is the dialogs' job."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer

from iris_studio.base.parallel import Progress
from iris_studio.base.wording import counted
from iris_studio.formats.identities import Identity
from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.distortions import UNDISTORTED
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation, usable
from iris_studio.gui.state.bench import Bench, News
from iris_studio.project.contents import Change, Kind, Mark
from iris_studio.project.segmenting import segment_one
from iris_studio.project.undo import UndoHistory

_PAUSE_BEFORE_SAVING_MS = 2500


class Edits(QObject):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._project = bench, bench.project
        self.history = UndoHistory(bench.project)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_BEFORE_SAVING_MS)
        self._pause.timeout.connect(self.save)
        bench.tasks.changed.connect(self._save_soon)
        self._save_soon()

    def finish(self, text: str, *, merge: bool = False) -> None:
        """Keep what the preview shows."""
        bench = self._bench
        shown = bench.live.scenario.previews.get(bench.image)
        try:
            if shown and shown != self._project.contents.entry(bench.layer, bench.image):
                self._do(self._project.edit_of(bench.layer, {bench.image: shown}, text), merge=merge)
        finally:
            bench.preview(None)

    def put(self, entries: Mapping[int, Entry | None], text: str, *, merge: bool = False) -> None:
        bench = self._bench
        if any(entry != self._project.contents.entry(bench.layer, image) for image, entry in entries.items()):
            last = self.history.undoable[-1] if self.history.undoable else None
            if not (merge and last and last.text == text and bench.before.view):
                bench.begin()
            self._do(self._project.edit_of(bench.layer, entries, text), merge=merge)

    def take(self, layer: str | None) -> None:
        """Copy another layer's boundaries for the current image."""
        bench = self._bench
        if found := usable(self._project.contents.entry(layer, bench.image)):
            self.put({bench.image: found}, f"Take the boundaries of {layer}")
            bench.said.emit(f"Took the boundaries of “{layer}”.")
        else:
            bench.said.emit(
                "No other layer has boundaries for this image."
                if layer is None
                else f"“{layer}” has no boundaries for this image."
            )

    def revert(self) -> None:
        bench = self._bench
        layer = self._project.layers.get(bench.layer or "")
        if layer and layer.kind == Kind.EDITS and bench.image in layer.entries:
            self.put({bench.image: None}, "Revert")
        else:
            bench.said.emit("This image has no edit to revert.")

    def run_method(self, method: str, hint: Point | None = None) -> None:
        bench, image, layer = self._bench, self._bench.image, self._bench.layer

        def found(entry: Entry) -> None:
            if isinstance(entry, Failure):
                bench.said.emit(f"{method} found no iris: {entry.reason}.")
            elif bench.dragging or layer not in (
                None,
                *(each.name for each in self._project.contents.lineage(bench.layer)),
            ):
                bench.said.emit(f"The result of {method} was dropped, as you had begun something else.")
            else:
                self.put({image: entry}, f"Segment with {method}")

        self._project.require_writer()
        bench.tasks.run(
            f"segment {image}",
            f"Running {method}",
            lambda _: segment_one(self._project, image, method, hint=hint),
            found,
        )

    def apply_what_if(self) -> None:
        """Make the what-if an edit."""
        bench, scenario, contents = self._bench, self._bench.live.scenario, self._project.contents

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
            if bench.live.scenario != scenario or self._project.contents.layers is not contents.layers:
                bench.said.emit("The what-if was not applied, as the boundaries changed meanwhile.")
            elif entries:
                self._do(self._project.edit_of(scenario.layer, entries, f"Apply {scenario.distortion}"))
                bench.set_what_if(UNDISTORTED)
                bench.said.emit(f"Applied {scenario.distortion} to {counted(len(entries), 'image')}.")

        if scenario.distortion:
            self._project.require_writer()
            bench.tasks.run("apply", "Applying the what-if", distort, keep)

    def mark(self, image: int, mark: Mark, text: str) -> None:
        if mark != self._project.mark(image):
            if mark.excluded != self._project.mark(image).excluded:
                self._bench.begin()
            self._do(Change(text, marks={image: mark}))

    def identify(self, images: Iterable[int], identities: Iterable[Identity | None]) -> None:
        changes = {
            image: new for image, new in zip(images, identities, strict=True) if new != self._project.identities[image]
        }
        if changes:
            self._bench.begin()
            self._do(Change("Change identity", identities=changes))

    def start_layer(self, name: str) -> None:
        """An empty layer to draw in."""
        self._project.check_new_name(name)
        self._project.apply(Change(layer=name))
        self._bench.set_layer(name)
        self._pause.start()

    def remove_layer(self, name: str) -> None:
        bench, base = self._bench, self._project.layer(name).base
        self._project.remove_layer(name)
        self.history.forget(name)
        if bench.truth == name:
            bench.truth = None
        bench.set_layer(bench.layer if bench.layer != name else base or next(iter(self._project.layers), None))

    def undo(self) -> None:
        if self.history.undoable and not self._bench.dragging:
            self._visit(self.history.undoable[-1])
            self._stepped("Undid", self.history.undo(scores_visible=not self._bench.blind))

    def redo(self) -> None:
        if self.history.redoable and not self._bench.dragging:
            self._visit(self.history.redoable[-1])
            self._stepped("Redid", self.history.redo(scores_visible=not self._bench.blind))

    def save(self) -> None:
        """Bring the file up to date in the background. The journal holds every edit already."""
        tasks = self._bench.tasks
        if self._bench.dragging or tasks.running("save"):
            self._pause.start()
        elif self._project.unsaved:
            started = time.monotonic()

            def saved(_: None) -> None:
                # A project with gigabytes of embedded images waits for a longer pause.
                self._pause.setInterval(max(_PAUSE_BEFORE_SAVING_MS, round(5000 * (time.monotonic() - started))))

            tasks.run("save", "", lambda _: self._project.save(), saved, failed=self._save_failed)

    def close(self) -> None:
        self._bench.tasks.changed.disconnect(self._save_soon)
        self._pause.stop()

    def _save_soon(self) -> None:
        if self._project.unsaved and not self._pause.isActive():
            self._pause.start()

    def _save_failed(self, message: str) -> None:
        self._bench.said.emit(f"{message} Your edits are safe in the journal beside it.")

    def _do(self, change: Change, *, merge: bool = False) -> None:
        bench = self._bench
        self.history.do(replace(change, scores_visible=not bench.blind), merge=merge)
        if change.layer not in (None, bench.layer):
            bench.said.emit(
                f"Edits go to the layer “{change.layer}”"
                + (f"; “{bench.layer}” stays as it is." if bench.layer else ".")
            )
            bench.set_layer(change.layer, continuing=True)
        self._announce()

    def _visit(self, step: Change) -> None:
        """Go to where a step will show."""
        bench = self._bench
        if step.layer not in (None, bench.layer):
            bench.set_layer(step.layer)
        if bench.image not in step.images:
            bench.show(step.images[0])
        bench.begin()

    def _stepped(self, verb: str, step: Change) -> None:
        self._bench.said.emit(f"{verb}: {step.text}.")
        self._announce()

    def _announce(self) -> None:
        self._pause.start()
        self._bench.announce(News.EDIT | News.FIGURES)
