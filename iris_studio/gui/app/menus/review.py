"""The Review menu."""

from functools import partial

from iris_studio.gui.app.menus.entries import Entries, changing
from iris_studio.gui.app.project_pages import ProjectPages
from iris_studio.gui.dialogs import identities, layers
from iris_studio.gui.panels.queue import Queue
from iris_studio.gui.widgets.commands import Command
from iris_studio.project.layers import ACCEPTED, FLAGGED

BLIND_SAFE = {
    "next",
    "previous",
    "accept",
    "flag",
    "exclude",
    "note",
    "identity",
    "identities",
    "worst",
    "search",
    "select all",
    "revert selected",
    "remove selected",
    "blind",
    "author",
}


# fmt: off
def entries(pages: ProjectPages) -> Entries:
    opened, viewer, edits, change = pages.opened, pages.viewer, pages.edits, partial(changing, pages)
    moving, judging = partial(Command, when=lambda: pages.editing), partial(Command, when=lambda: viewer.layer)

    def accept() -> None:
        if images := pages.queue.selected:
            edits.judge(images, ACCEPTED)
        elif edits.accept():
            pages.queue.step(1)

    def flag() -> None:
        if images := pages.queue.selected:
            edits.judge(images, FLAGGED * any(viewer.verdict(image).status != FLAGGED for image in images))
        else:
            edits.toggle_flag()

    def exclude() -> None:
        if images := pages.queue.selected:
            edits.exclude(images, not opened.project.contents.exclusions.issuperset(images))
        else:
            edits.toggle_exclusion()

    def chosen() -> list[int]:
        return pages.queue.selected or [viewer.image]

    def select_all() -> None:
        pages.reveal(Queue)
        pages.queue.list.selectAll()

    def type_in(field: str) -> None:
        pages.reveal(Queue)
        getattr(pages.queue, field).setFocus()

    return [
        moving("worst", "Go to the worst image", lambda: pages.queue.go_to_worst(), "W",
               "The first in the queue that has no verdict yet", "Worst"),
        moving("next", "Next image", lambda: pages.queue.step(1), "N PgDown", repeats=True),
        moving("previous", "Previous image", lambda: pages.queue.step(-1), "B PgUp", repeats=True),
        None,
        change(judging("accept", "Accept, and go on", accept, "A", short="Accept")),
        change(judging("flag", "Flag or unflag", flag, "F", short="Flag")),
        change(Command("exclude", "Exclude or include", exclude, "X",
                       "Leaves the image out of every figure, and counts it there", "Exclude")),
        change(judging("note", "Write a note", partial(type_in, "note"), "M")),
        change(Command("identity", "Correct the identity…", partial(identities.ask_identity, pages, opened), "I")),
        change(Command("identities", "Set all identities…", partial(identities.ask_all_identities, pages, opened))),
        None,
        moving("select all", "Select all listed images", select_all, "Ctrl+A",
               "Accept, Flag and Exclude then act on them all, in one step"),
        change(Command("revert selected", "Revert the selected images", lambda: edits.revert(chosen()),
                       short="Revert")),
        change(Command("remove selected", "Remove the selected images…",
                       lambda: layers.ask_image_removal(pages, opened, chosen()), short="Remove…")),
        None,
        moving("search", "Search", partial(type_in, "search"), "Ctrl+F"),
        moving("rerank", "Rank the queue again", opened.assessment.rerank, "F5",
               "Edits leave the order alone until you ask", "Re-rank"),
        Command("blind", "Blind annotation", pages.toggle_blind, "Ctrl+B",
                "Hides scores and other layers, so that they cannot steer new ground truth", "Blind",
                checked=lambda: viewer.blind),
        Command("author", "Annotator's name…", partial(layers.ask_author, pages, opened)),
    ]
# fmt: on
