"""The View menu."""

from functools import partial

from iris_studio.gui.app.menus.entries import Entries
from iris_studio.gui.app.project_pages import ProjectPages
from iris_studio.gui.editor.mask_view import Look
from iris_studio.gui.pages.table import PAGES
from iris_studio.gui.widgets.commands import Command
from iris_studio.recognition.matcher import Matcher

BLIND_SAFE = {"masks", "zoom in", "zoom out", "fit", "close up"}


# fmt: off
def entries(pages: ProjectPages) -> Entries:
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
        looking("masks", "Show the masks: filled, outlined, hidden", canvas.next_look, "Shift+M",
                "The iris region in the layer's colour, and the noise in pink. Outlines show other layers' masks too",
                "Mask", checked=lambda: canvas.look != Look.HIDDEN),
        looking("shade", "Shade errors", canvas.toggle_shading, "H",
                "Orange: marked, but not iris. Blue: iris, but missed. Green: right", "Errors",
                checked=lambda: canvas.shading),
        looking("zoom in", "Zoom in", partial(canvas.zoom, 1.4), "Ctrl++ Ctrl+=", repeats=True),
        looking("zoom out", "Zoom out", partial(canvas.zoom, 1 / 1.4), "Ctrl+-", repeats=True),
        looking("fit", "Fit the image", canvas.fit, "0 Ctrl+0", short="Fit"),
        looking("close up", "Zoom to the iris, on every image", canvas.toggle_close_up, "Shift+Z",
                checked=lambda: canvas.close_up),
        None,
    ]
# fmt: on
