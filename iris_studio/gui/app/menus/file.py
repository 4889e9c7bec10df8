"""The File menu."""

from functools import partial

from iris_studio.gui.app.menus.entries import Entries
from iris_studio.gui.app.project_pages import ProjectPages
from iris_studio.gui.dialogs import files
from iris_studio.gui.dialogs.attributes import AttributesDialog
from iris_studio.gui.dialogs.exporting import ExportDialog
from iris_studio.gui.dialogs.importing import ImportDialog
from iris_studio.gui.dialogs.scores import ScoresDialog, ask_scores_removal
from iris_studio.gui.widgets.commands import Command, Handler

BLIND_SAFE = {"save", "save as", "add images", "relink", "keep", "import", "import attributes", "export", "picture"}


# fmt: off
def entries(pages: ProjectPages, add_images: Handler) -> Entries:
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
        writing("import attributes", "Import attributes…", partial(AttributesDialog, pages, opened), "",
                "A table of what is known of the images, such as their session, for protocols and groups"),
        writing("import scores", "Import scores…", partial(ScoresDialog, pages, opened), "",
                "Another matcher's scored pairs, score matrix or embeddings"),
        Command("remove scores", "Remove these scores…", partial(ask_scores_removal, pages, opened),
                when=lambda: not project.read_only and opened.viewer.scores is not None),
        Command("export", "Export a layer…", partial(ExportDialog, pages, opened), "Ctrl+E",
                when=lambda: project.layers),
        Command("picture", "Save a view…", partial(files.ask_view, pages.window(), opened), "Ctrl+Shift+E",
                "Any view as PNG, and a plot as SVG or PDF too"),
        None,
    ]
# fmt: on
