"""The long jobs on an open project: images, layers and pictures in and out."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.formats.identities import Identity
from iris_studio.gui.app.files import PROJECT_FILTER
from iris_studio.gui.dialogs.form import Form
from iris_studio.gui.dialogs.images import ask_to_add
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets.builders import chooser, confirm
from iris_studio.gui.widgets.pictures import save_picture
from iris_studio.project import catalogue, image_files, segmenting
from iris_studio.segmenters.limits import SizeLimits

if TYPE_CHECKING:
    from iris_studio.formats.importing import ImportPlan
    from iris_studio.gui.app.window import MainWindow


class Jobs:
    def __init__(self, window: MainWindow, studio: Studio) -> None:
        self._window, self._studio, self._bench = window, studio, studio.bench
        self._project, self._tasks = studio.bench.project, studio.bench.tasks

    def handlers(self) -> dict[str, Callable[[], object]]:
        handlers: dict[str, Callable[[], object]] = {"picture": self._ask_picture, "save as": self._choose_copy}
        if self._project.layers:
            handlers["export"] = self._ask_export
        if not self._project.read_only:
            handlers |= {
                "save": self._save,
                "import": self.ask_import,
                "segment": self._ask_segment,
                "add images": partial(self._choose_folder, "A folder of more eye images", self.add_images),
                "relink": partial(self._choose_folder, "The folder that the images are in now", self.relink),
            }
        return handlers

    def take_drop(self, path: Path) -> None:
        """A dropped file is a layer. A folder or a project could be meant in two ways, so ask."""
        from iris_studio.project.layering import PROJECT_SUFFIXES

        choices: dict[str, Callable[[Path], object]] = {"Import as a layer": self.ask_import}
        if path.is_dir():
            choices |= {"Add its images": self.add_images, "New project": self._window.files.open}
        elif path.suffix.lower() in PROJECT_SUFFIXES:
            choices |= {"Open it": self._window.files.open}
        if len(choices) == 1:
            self.ask_import(path)
        else:
            confirm(
                self._window,
                "Dropped",
                f"What should be done with {path.name}?",
                {verb: partial(do, path) for verb, do in choices.items()},
            )

    def ask_import(self, path: Path | None = None) -> None:
        from iris_studio.gui.dialogs.importing import ImportDialog
        from iris_studio.project.layering import add_planned

        def add(plan: ImportPlan, source: Path, layer: str, truth: bool) -> None:
            work = partial(add_planned, self._project, plan, source, layer=layer, ground_truth=truth)
            self._tasks.run(
                f"add {layer}", "Saving the layer", lambda _: work(), lambda _: self._show_layer(layer, truth=truth)
            )

        self._project.require_writer()
        ImportDialog(self._window, self._project, self._tasks, path, add)

    def segment(self, method: str, layer: str, limits: SizeLimits | None) -> None:
        if self._tasks.running("segment"):
            raise StudioError("A segmenter is running already. Wait for it, or cancel it.")
        self._tasks.run(
            "segment",
            f"Segmenting with {method}",
            lambda progress: segmenting.segment(
                self._project, method, layer=layer, limits=limits, processes=True, progress=progress
            ),
            ended=lambda: self._show_layer(layer) if layer in self._project.layers else None,
        )

    def add_images(self, folder: Path) -> None:
        project = self._project

        def offer(found: catalogue.Scan) -> None:
            images, locations = catalogue.new_images(project, found)
            if not images:
                raise StudioError(f"The project has all the images of {folder} already.")

            def add(identities: list[Identity | None]) -> None:
                # Every array in the window is as long as the project, so all of it starts afresh.
                self._window.restart(lambda: catalogue.add_images(project, images, locations, identities))
                self._window.status.say(
                    f"Added {counted(len(images), 'image')}. Layer ▸ Segment all images finds their irises."
                )

            ask_to_add(self._window, project, images, found.skipped, add)

        project.require_writer()
        self._tasks.run("scan", "Reading the images", partial(catalogue.scan, folder), offer)

    def relink(self, folder: Path) -> None:
        def done(found: int) -> None:
            self._project.notices.clear()
            self._bench.said.emit(f"Found {counted(found, 'missing image')} in {folder}.")
            self._studio.check_images(afresh=True)

        self._tasks.run("relink", "Looking for the images", partial(image_files.relink, self._project, folder), done)

    def export(self, layer: str, format: str, dest: Path) -> None:
        from iris_studio.analysis.exporting import export
        from iris_studio.gui.dialogs.overwrite import asking_to_overwrite

        bench = self._bench
        write = partial(
            export, self._project, dest, layer=layer, format=format, truth=bench.truth, matcher=bench.matcher
        )
        asking_to_overwrite(
            self._window,
            self._tasks,
            f"Exporting {dest.name}",
            lambda overwrite, progress: write(overwrite=overwrite, progress=progress),
            lambda files: bench.said.emit(f"Wrote {counted(len(files), 'file')} to {dest}."),
        )

    def _show_layer(self, layer: str, *, truth: bool = False) -> None:
        bench = self._bench
        if truth:
            bench.set_truth(layer)
        if not truth or bench.layer is None:
            bench.set_layer(layer)
        bench.live.invalidate()
        self._studio.findings.forget()
        bench.announce(News.SETTINGS | News.FIGURES)
        bench.said.emit(
            f"“{layer}” covers {self._project.coverage(layer):,} of {counted(len(self._project), 'image')}."
        )

    def _ask_segment(self) -> None:
        from iris_studio.gui.dialogs.layers import SegmentDialog

        SegmentDialog(self._window, self._bench, self.segment)

    def _ask_export(self) -> None:
        from iris_studio.gui.dialogs.layers import ExportDialog

        ExportDialog(self._window, self._bench, self.export)

    def _save(self) -> None:
        self._tasks.run(
            "save",
            "Saving",
            lambda _: self._project.save(),
            lambda _: self._bench.said.emit(f"Saved {self._project.path}"),
        )

    def _choose_copy(self) -> None:
        start = self._project.path.with_stem(f"{self._project.path.stem} copy")
        options = QFileDialog.Option.DontConfirmOverwrite
        if path := QFileDialog.getSaveFileName(
            self._window, "Save a copy", str(start), PROJECT_FILTER, options=options
        )[0]:
            copy = partial(image_files.save_copy, self._project, Path(path))
            self._tasks.run("copy", "Saving a copy", lambda _: copy(), lambda _: self._bench.said.emit(f"Saved {path}"))

    def _choose_folder(self, title: str, then: Callable[[Path], object]) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, title, str(self._project.path.parent)):
            then(Path(folder))

    def _ask_picture(self) -> None:
        views: dict[str, QWidget] = {"The whole window": self._window}
        for widget in self._window.findChildren(QWidget):
            if widget.isVisible() and widget.property("picture"):
                views[widget.accessibleName()] = widget
        which = chooser("View", {name: name for name in views})

        def choose_file() -> None:
            start = self._project.path.with_name(f"{which.currentData()}.png")
            if path := QFileDialog.getSaveFileName(form, "Save the picture", str(start), "Pictures (*.png *.jpg)")[0]:
                save_picture(views[which.currentData()], Path(path))

        form = Form(self._window, "Save a view as a picture", "Save…", choose_file, width=380)
        form.fields.addRow("View", which)
        form.open()
