"""Work on a whole layer or on the project's files, done in the background. Asking the user is the dialogs' job."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress
from iris_studio.base.wording import counted
from iris_studio.gui.state.assessment import Assessment
from iris_studio.gui.state.thumbnails import Thumbnails
from iris_studio.gui.state.viewer import News, Viewer
from iris_studio.project import image_files, learning, segmenting
from iris_studio.project.layers import Role
from iris_studio.segmenters.registry import Model, SizeLimits

if TYPE_CHECKING:
    from iris_studio.segmenters.learning.corrections import Learned


class Batches:
    def __init__(self, viewer: Viewer, assessment: Assessment, thumbnails: Thumbnails) -> None:
        self._viewer, self._assessment, self._thumbnails = viewer, assessment, thumbnails
        self._project, self._tasks = viewer.project, viewer.tasks
        self.images_missing = False
        self._images = viewer.project.images
        self._tasks.changed.connect(self._follow_files)

    def segment(self, method: str | Model, layer: str, limits: SizeLimits | None) -> None:
        self._require_idle()
        self._tasks.run(
            "segment",
            f"Segmenting with {method}",
            lambda progress: segmenting.segment(
                self._project, method, layer=layer, limits=limits, processes=True, progress=progress
            ),
            ended=lambda: self._show_layer(layer) if layer in self._project.layers else None,
        )

    def learn(self) -> None:
        """Learn from the current layer's corrections, and segment the rest again into a new layer."""
        viewer, project = self._viewer, self._project

        def done(result: tuple[Learned, Path, str | None]) -> None:
            learned, model, layer = result
            saved = f" Saved as {model.name}, beside the project. {learning.BIOMETRIC}" * learned.gained
            project.notices.append(f"{learned}{saved} Shift+W goes to the image that is most worth correcting next.")
            viewer.set_layer(layer or viewer.layer)
            self._start_afresh()

        self._require_idle()
        self._tasks.run("segment", "Learning", partial(learning.learn_and_segment, project, viewer.layer or ""), done)

    def go_to_worth_correcting(self) -> None:
        viewer = self._viewer

        def show(images: list[int]) -> None:
            if images:
                viewer.show(next((image for image in images if image != viewer.image), images[0]))
            else:
                viewer.said.emit("Every image with boundaries has been corrected or judged.")

        contents, layer = self._project.contents, viewer.layer or ""
        self._tasks.run("worth correcting", "", lambda _: learning.worth_correcting(contents, layer, 2), show)

    def add_layer(self, layer: str, add: Callable[[], object]) -> None:
        """Run `add`, which puts a layer of this name into the project, and show that layer."""
        self._tasks.run(f"add {layer}", "Saving the layer", lambda _: add(), lambda _: self._show_layer(layer))

    def check_images(self, *, afresh: bool = False) -> None:
        """Say which files are missing or changed, and drop what was computed from their old content."""

        def check(progress: Progress) -> image_files.ImageCheck:
            self._viewer.live.give_way(progress)
            return image_files.check_images(self._project, progress)

        def checked(found: image_files.ImageCheck) -> None:
            self._project.notices += found.messages
            self.images_missing = bool(found.missing)
            if afresh:
                self._thumbnails.forget()
                self._start_afresh()
            elif found.messages:
                self._viewer.announce(News.SETTINGS)

        self._tasks.run("check", "Checking the images", check, checked)

    def relink(self, folder: Path) -> None:
        def done(found: int) -> None:
            self._project.notices.clear()
            self._viewer.said.emit(f"Found {counted(found, 'missing image')} in {folder}.")
            self.check_images(afresh=True)

        self._tasks.run("relink", "Looking for the images", partial(image_files.relink, self._project, folder), done)

    def keep_boundaries(self) -> None:
        """Let the boundaries of changed images count again."""
        kept = image_files.keep_boundaries(self._project)
        self._project.notices.clear()
        self._viewer.said.emit(f"Kept the boundaries of {counted(kept, 'changed image')}.")
        self.check_images(afresh=True)

    def save_copy(self, path: Path) -> None:
        self._tasks.run(
            "copy",
            "Saving a copy",
            lambda _: image_files.save_copy(self._project, path),
            lambda _: self._viewer.said.emit(f"Saved {path}"),
        )

    def save(self) -> None:
        self._tasks.run(
            "save",
            "Saving",
            lambda _: self._project.save(),
            lambda _: self._viewer.said.emit(f"Saved {self._project.path}"),
        )

    def close(self) -> None:
        self._tasks.changed.disconnect(self._follow_files)

    def _follow_files(self) -> None:
        """Any job may find that an image's file has changed."""
        before, self._images = self._images, self._project.images
        if before is not self._images and before != self._images:
            self._thumbnails.forget()
            self._start_afresh()

    def _require_idle(self) -> None:
        if self._tasks.running("segment"):
            raise StudioError("A segmenter is running already. Wait for it, or cancel it.")

    def _show_layer(self, layer: str) -> None:
        viewer, project = self._viewer, self._project
        truth = project.layers[layer].role == Role.GROUND_TRUTH
        if truth:
            viewer.set_truth(layer)
        if not truth or viewer.layer is None:
            viewer.set_layer(layer)
        self._start_afresh()
        viewer.said.emit(
            f"“{layer}” has boundaries for {project.coverage(layer):,} of {counted(len(project), 'image')}."
        )

    def _start_afresh(self) -> None:
        self._viewer.live.invalidate()
        self._assessment.forget()
        self._viewer.announce(News.SETTINGS | News.FIGURES)
