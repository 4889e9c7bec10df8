"""What the menus share."""

from dataclasses import replace
from functools import partial

from iris_studio.gui.app.project_pages import ProjectPages
from iris_studio.gui.widgets.commands import Command, Handler

Entries = list[Command | None]


def editable(pages: ProjectPages) -> bool:
    return pages.editing and not pages.project.read_only


def changing(pages: ProjectPages, command: Command) -> Command:
    """The command, for a page with the editor and a project that can be changed."""
    assert command.run
    run = partial(concluded, pages, command.run)
    return replace(command, run=run, when=lambda: editable(pages) and command.when())


def concluded(pages: ProjectPages, run: Handler) -> None:
    """A change would pull the boundaries from under a drag or a sketch, so that ends first."""
    pages.canvas.conclude()
    run()
