"""The Layer menu."""

from collections.abc import Callable
from functools import partial

from iris_studio.gui.app.menus.entries import Entries, changing, concluded, editable
from iris_studio.gui.app.project_pages import ProjectPages
from iris_studio.gui.dialogs import layers
from iris_studio.gui.dialogs.segmenting import SegmentDialog
from iris_studio.gui.widgets.commands import Choices, Command
from iris_studio.project.layers import Role
from iris_studio.segmenters.registry import method_names

BLIND_SAFE = {"segment", "segment one", "auto", "new layer", "role", "remove layer"}


# fmt: off
def entries(pages: ProjectPages) -> Entries:
    opened, project, viewer, edits, canvas = pages.opened, pages.project, pages.viewer, pages.edits, pages.canvas
    change, editing = partial(changing, pages), partial(Command, when=partial(editable, pages))

    def each(names: Callable[[], list[str]], run: Callable[[str], object]) -> Choices:
        return lambda: {name: partial(concluded, pages, partial(run, name)) for name in names()}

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
# fmt: on
