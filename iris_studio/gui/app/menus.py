"""Every command on an open project, as one table. A new dialog is a file of its own, and a line here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from iris_studio.gui.app.project_pages import ProjectPages
from iris_studio.gui.dialogs import files, identities, layers
from iris_studio.gui.dialogs.exporting import ExportDialog
from iris_studio.gui.dialogs.importing import ImportDialog
from iris_studio.gui.dialogs.segmenting import SegmentDialog
from iris_studio.gui.dialogs.values import ValuesDialog
from iris_studio.gui.editor.tool import Tool
from iris_studio.gui.editor.tools import TOOLS
from iris_studio.gui.pages.table import PAGES
from iris_studio.gui.panels.history import HistoryPanel
from iris_studio.gui.panels.queue import Queue
from iris_studio.gui.panels.versions import VersionsPanel
from iris_studio.gui.widgets.commands import Choices, Command, Handler, Menus
from iris_studio.project.layers import Role
from iris_studio.recognition.matcher import Matcher
from iris_studio.segmenters.registry import method_names

Entries = list[Command | None]

_BLIND_SAFE = {
    *("save", "save as", "add images", "relink", "keep", "import", "picture"),
    *("undo", "redo", "select", "snap", "snap clicks", "values", "revert", "versions", "history"),
    *("segment", "segment one", "auto", "new layer", "role", "remove layer"),
    *("next", "previous", "accept", "flag", "exclude", "note", "identity", "identities", "search", "blind", "author"),
    *("zoom in", "zoom out", "fit"),
}
"""The commands that show no score and no other layer. Tools and pages say so themselves."""


def project_menus(pages: ProjectPages, add_images: Handler) -> Menus:
    """`add_images` is the window's, since every page starts afresh after it."""
    menus = {
        "&File": _file(pages, add_images),
        "&Edit": _edit(pages),
        "&Layer": _layer(pages),
        "&Review": _review(pages),
        "&View": _view(pages),
    }
    return {
        title: [replace(each, blind_safe=True) if each and each.name in _BLIND_SAFE else each for each in entries]
        for title, entries in menus.items()
    }


# fmt: off
def _file(pages: ProjectPages, add_images: Handler) -> Entries:
    opened, project = pages.opened, pages.project
    writing = partial(Command, when=lambda: not project.read_only)
    return [
        writing("save", "Save", opened.batches.save, "Ctrl+S",
                "Every edit is on disk as soon as it is made; this brings the file itself up to date"),
        Command("save as", "Save a copy…", partial(files.ask_copy, pages, opened), "Ctrl+Shift+S"),
        None,
        writing("add images", "Add images…", add_images),
        writing("relink", "Find moved images…", partial(files.ask_relink, pages, opened)),
        Command("keep", "Keep the boundaries of changed images", opened.batches.keep_boundaries, "",
                "For files that were edited without moving the eye, such as by a change of brightness",
                when=lambda: not project.read_only and project.contents.outdated()),
        writing("import", "Import a layer…", partial(ImportDialog, pages, opened), "Ctrl+I"),
        Command("export", "Export a layer…", partial(ExportDialog, pages, opened), "Ctrl+E",
                when=lambda: project.layers),
        Command("picture", "Save a view…", partial(files.ask_view, pages.window(), opened), "Ctrl+Shift+E",
                "Any view as PNG, and a plot as SVG or PDF too"),
        None,
    ]


def _edit(pages: ProjectPages) -> Entries:
    canvas, edits, change = pages.canvas, pages.edits, partial(_change, pages)
    editing = partial(Command, when=partial(_editable, pages))

    def tool_command(tool: type[Tool]) -> Command:
        return editing(f"tool {tool.name}", tool.title, partial(canvas.use, tool.name), tool.keys, tool.tip, tool.short,
                       checked=lambda: canvas.tool.name == tool.name, group="tool", blind_safe=tool.blind_safe)

    return [
        editing("undo", "Undo", canvas.undo, "Ctrl+Z", repeats=True),
        change(Command("redo", "Redo", edits.redo, "Ctrl+Shift+Z Ctrl+Y", when=lambda: edits.history.redoable,
                       repeats=True)),
        None,
        *map(tool_command, TOOLS.values()),
        None,
        editing("select", "Select the next part", canvas.select_next, "Q"),
        change(Command("snap", "Snap the selected boundary to the edge", canvas.snap, "S")),
        editing("snap clicks", "Snap drawn points to the edge", canvas.toggle_snapping, "",
                "Hold Shift to place one point freely", "Snap", checked=lambda: canvas.snapping),
        change(Command("values", "Type exact values…", partial(ValuesDialog, pages, pages.viewer, edits), "E",
                       short="Values…")),
        None,
        change(Command("revert", "Revert this image", edits.revert, "Ctrl+R")),
        Command("versions", "Earlier versions of this image", partial(pages.reveal, VersionsPanel), "Shift+H"),
        Command("history", "History of all edits", partial(pages.reveal, HistoryPanel)),
    ]


def _layer(pages: ProjectPages) -> Entries:
    opened, project, viewer, edits, canvas = pages.opened, pages.project, pages.viewer, pages.edits, pages.canvas
    change, editing = partial(_change, pages), partial(Command, when=partial(_editable, pages))

    def each(names: Callable[[], list[str]], run: Callable[[str], object]) -> Choices:
        return lambda: {name: partial(_concluded, pages, partial(run, name)) for name in names()}

    def take_by_key(number: int) -> Command:
        return change(Command(f"take {number}", f"Take layer {number}",
                              lambda: edits.take(list(project.layers)[number - 1]), str(number),
                              when=lambda: len(project.layers) >= number, listed=False))

    return [
        Command("segment", "Segment all images…", partial(SegmentDialog, pages, opened), "Ctrl+G",
                when=lambda: not project.read_only),
        editing("segment one", "Segment this image with", choices=each(method_names, canvas.run_method)),
        change(Command("auto", "Segment this image again", canvas.run_method, "G",
                       "With auto, or the method last chosen under Layer", "Re-segment")),
        None,
        editing("take from", "Take this image's boundaries from",
                choices=each(lambda: [name for name in project.layers if name != viewer.layer], edits.take)),
        change(Command("take", "Take the best other layer's boundaries", edits.take_best, "T",
                       "Keys 1 to 9 take those of one layer", "Take", when=lambda: len(project.layers) > 1)),
        *map(take_by_key, range(1, 10)),
        None,
        change(Command("new layer", "New empty layer…", partial(layers.ask_new_layer, pages, opened))),
        change(Command("role", "This layer is a ground truth", edits.toggle_role, when=lambda: viewer.layer,
                       checked=lambda: bool(viewer.layer and project.layers[viewer.layer].role == Role.GROUND_TRUTH))),
        change(Command("remove layer", "Remove this layer…", partial(layers.ask_removal, pages, opened),
                       when=lambda: viewer.layer)),
    ]


def _review(pages: ProjectPages) -> Entries:
    opened, viewer, edits, change = pages.opened, pages.viewer, pages.edits, partial(_change, pages)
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


def _view(pages: ProjectPages) -> Entries:
    viewer, canvas, looking = pages.viewer, pages.canvas, partial(Command, when=lambda: pages.editing)

    def page_command(number: int, name: str) -> Command:
        page = PAGES[name]
        return Command(f"page {name}", page.title, partial(pages.show_page, name), f"Ctrl+{number}", page.tip,
                       checked=lambda: pages.page == name, group="page", blind_safe=page.blind_safe)

    def toggle_paper() -> None:
        viewer.set_matcher(Matcher.of() if viewer.matcher == Matcher.paper() else Matcher.paper())

    return [
        *(page_command(number, name) for number, name in enumerate(PAGES, 1)),
        None,
        Command("paper", "Paper protocol", toggle_paper, "", "lg, ±7 columns, no masks, no enhancement",
                checked=lambda: viewer.matcher == Matcher.paper()),
        looking("shade", "Shade errors", canvas.toggle_shading, "H",
                "Orange: marked, but not iris. Blue: iris, but missed. Green: right", "Errors",
                checked=lambda: canvas.shading),
        looking("zoom in", "Zoom in", partial(canvas.zoom, 1.4), "Ctrl++ Ctrl+=", repeats=True),
        looking("zoom out", "Zoom out", partial(canvas.zoom, 1 / 1.4), "Ctrl+-", repeats=True),
        looking("fit", "Fit the image", canvas.fit, "0 Ctrl+0", short="Fit"),
        None,
    ]
# fmt: on


def _editable(pages: ProjectPages) -> bool:
    return pages.editing and not pages.project.read_only


def _change(pages: ProjectPages, command: Command) -> Command:
    """The command, for a page with the editor and a project that can be changed."""
    assert command.run
    run = partial(_concluded, pages, command.run)
    return replace(command, run=run, when=lambda: _editable(pages) and command.when())


def _concluded(pages: ProjectPages, run: Handler) -> None:
    """A change would pull the boundaries from under a drag or a sketch, so that ends first."""
    pages.canvas.conclude()
    run()
