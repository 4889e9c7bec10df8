"""The Edit menu."""

from functools import partial

from iris_studio.geometry.painting import Coat
from iris_studio.gui.app.menus.entries import Entries, changing, editable
from iris_studio.gui.app.project_pages import ProjectPages
from iris_studio.gui.dialogs.values import ValuesDialog
from iris_studio.gui.editor.proposing import propose_noise
from iris_studio.gui.editor.tool import Tool
from iris_studio.gui.editor.tools import TOOLS
from iris_studio.gui.panels.history import HistoryPanel
from iris_studio.gui.panels.versions import VersionsPanel
from iris_studio.gui.widgets.commands import Command

BLIND_SAFE = {"undo", "redo", "select", "snap", "snap clicks", "values", "revert", "versions", "history"}
BLIND_SAFE |= {"lashes", "smaller", "larger", *(f"paint {coat}" for coat in Coat)}


# fmt: off
def entries(pages: ProjectPages) -> Entries:
    canvas, edits, change = pages.canvas, pages.edits, partial(changing, pages)
    editing = partial(Command, when=partial(editable, pages))

    def tool_command(tool: type[Tool]) -> Command:
        return editing(f"tool {tool.name}", tool.title, partial(canvas.use, tool.name), tool.keys, tool.tip, tool.short,
                       checked=lambda: canvas.tool.name == tool.name, group="tool", blind_safe=tool.blind_safe)

    def coat_command(coat: Coat, keys: str, tip: str) -> Command:
        return editing(f"paint {coat}", f"Paint on the {coat}", partial(canvas.set_coat, coat), keys, tip,
                       coat.capitalize(), checked=lambda: canvas.coat == coat, group="coat")

    def size_command(name: str, steps: int, keys: str) -> Command:
        return Command(name, f"A {name} brush", partial(canvas.resize_brush, steps), keys, repeats=True,
                       when=lambda: editable(pages) and canvas.tool.first_size)

    return [
        editing("undo", "Undo", canvas.undo, "Ctrl+Z", repeats=True),
        change(Command("redo", "Redo", edits.redo, "Ctrl+Shift+Z Ctrl+Y", when=lambda: edits.history.redoable,
                       repeats=True)),
        None,
        *map(tool_command, TOOLS.values()),
        None,
        change(Command("lashes", "Propose lashes and reflections", partial(propose_noise, canvas), "J",
                       "Adds all that can be found inside the present boundaries to the noise", "Lashes")),
        coat_command(Coat.NOISE, "Shift+N", "Lashes and reflections. Matching leaves them out; accuracy does not"),
        coat_command(Coat.REGION, "Shift+R", "The iris itself, as accuracy scores it"),
        size_command("smaller", -1, "["),
        size_command("larger", 1, "]"),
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
# fmt: on
