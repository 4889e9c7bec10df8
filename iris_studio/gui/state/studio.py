"""One open project, as the window's widgets see it."""

from dataclasses import dataclass
from functools import partial
from typing import Self

from iris_studio.gui.state.bench import Bench, News
from iris_studio.gui.state.edits import Edits
from iris_studio.gui.state.findings import Findings
from iris_studio.gui.state.tasks import Tasks
from iris_studio.gui.state.thumbnails import Thumbnails
from iris_studio.gui.widgets import preferences
from iris_studio.project.image_files import ImageCheck, check_images
from iris_studio.project.project import Project


@dataclass(frozen=True)
class Studio:
    """The models of one open project. They outlive the widgets, which are built anew for another theme."""

    bench: Bench
    edits: Edits
    findings: Findings
    thumbnails: Thumbnails

    @classmethod
    def of(cls, project: Project, tasks: Tasks) -> Self:
        project.author = preferences.recall("author") or project.author
        if project.read_only:
            project.notices.insert(
                0, f"This view is read-only, because {project.read_only}. File ▸ Save a copy makes one to edit."
            )
        bench = Bench(project, tasks)
        studio = cls(bench, Edits(bench), Findings(bench), Thumbnails(project))
        studio.check_images()
        return studio

    def check_images(self, *, afresh: bool = False) -> None:
        """Say which files are missing or changed, and drop what was computed from their old content."""
        bench = self.bench

        def checked(found: ImageCheck) -> None:
            bench.project.notices += found.messages
            if found.changed or afresh:
                bench.live.invalidate()
                self.thumbnails.forget()
                self.findings.forget()
            if found.messages or afresh:
                bench.announce(News.SETTINGS | News.FIGURES)

        bench.tasks.run("check", "Checking the images", partial(check_images, bench.project), checked)

    def stop(self) -> None:
        """End all work on the project, which stays open."""
        for model in (self.edits, self.thumbnails, self.bench):
            model.close()
        self.bench.project.listeners.clear()
