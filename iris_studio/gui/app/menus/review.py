"""The Review menu."""

from functools import partial

from iris_studio.gui.app.menus.entries import Entries, changing
from iris_studio.gui.app.project_pages import ProjectPages
from iris_studio.gui.dialogs import identities, layers
from iris_studio.gui.panels.queue import Queue
from iris_studio.gui.widgets.commands import Command

BLIND_SAFE = {
    "next",
    "previous",
    "accept",
    "flag",
    "exclude",
    "note",
    "identity",
    "identities",
    "search",
    "blind",
    "author",
}


# fmt: off
def entries(pages: ProjectPages) -> Entries:
    opened, viewer, edits, change = pages.opened, pages.viewer, pages.edits, partial(changing, pages)
    moving, judging = partial(Command, when=lambda: pages.editing), partial(Command, when=lambda: viewer.layer)

    def accept() -> None:
        if edits.accept():
            pages.queue.step(1)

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
        change(judging("flag", "Flag or unflag", edits.toggle_flag, "F", short="Flag")),
        change(Command("exclude", "Exclude or include", edits.toggle_exclusion, "X",
                       "Leaves the image out of every figure, and counts it there", "Exclude")),
        change(judging("note", "Write a note", partial(type_in, "note"), "M")),
        change(Command("identity", "Correct the identity…", partial(identities.ask_identity, pages, opened), "I")),
        change(Command("identities", "Set all identities…", partial(identities.ask_all_identities, pages, opened))),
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
