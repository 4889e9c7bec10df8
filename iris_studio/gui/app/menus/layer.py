"""The Layer menu."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from iris_studio.gui.app.menus.entries import Entries, changing, concluded, editable
from iris_studio.gui.app.project_pages import ProjectPages
from iris_studio.gui.dialogs import fusing, layers
from iris_studio.gui.dialogs.models import ModelDialog
from iris_studio.gui.dialogs.segmenting import SegmentDialog
from iris_studio.gui.panels.adjudication import AdjudicationPanel
from iris_studio.gui.widgets.commands import Choices, Command, Handler
from iris_studio.project.housekeeping import removals_folder
from iris_studio.project.layers import Role
from iris_studio.segmenters.registry import method_names

BLIND_SAFE = {
    *("segment", "model", "learn", "correct next", "segment one", "auto", "take consensus", "adjudicate", "merge"),
    *("new layer", "rename layer", "copy layer", "lock", "role", "remove layer", "remove images", "restore"),
}


# fmt: off
def entries(pages: ProjectPages) -> Entries:
    opened, project, viewer, edits, canvas = pages.opened, pages.project, pages.viewer, pages.edits, pages.canvas
    actions = opened.layers
    change, editing = partial(changing, pages), partial(Command, when=partial(editable, pages))

    def each(names: Callable[[], list[str]], run: Callable[[str], object]) -> Choices:
        return lambda: {name: partial(concluded, pages, partial(run, name)) for name in names()}

    def writing(name: str, title: str, run: Handler, when: Callable[[], object] = lambda: True) -> Command:
        return Command(name, title, run, when=lambda: not project.read_only and when())

    def of_layer(name: str, title: str, run: Handler, checked: Callable[[], bool] | None = None) -> Command:
        return replace(writing(name, title, run, lambda: viewer.layer), checked=checked)

    def several() -> bool:
        return len(project.layers) > 1

    def adjudicate() -> None:
        pages.reveal(AdjudicationPanel)

    def by_number(name: str, keys: str, number: int, take: Callable[[str], object]) -> Command:
        """It works for any layer in view, which during blind annotation are only those under adjudication."""
        return change(Command(name, name.capitalize(), lambda: take(list(project.layers)[number - 1]), keys,
                              when=lambda: {*list(project.layers)[number - 1 : number]} & {*viewer.layers},
                              blind_safe=True, listed=False))

    def take_by_key(number: int) -> Command:
        return by_number(f"take layer {number}", str(number), number, edits.take)

    def take_part_by_key(number: int) -> Command:
        return by_number(f"take the selected part of layer {number}", f"Alt+{number}", number,
                         lambda layer: actions.take_part(layer, canvas.selected))

    return [
        Command("segment", "Segment all images…", partial(SegmentDialog, pages, opened), "Ctrl+G",
                when=lambda: not project.read_only),
        writing("model", "Segment with a model file…", partial(ModelDialog, pages, opened)),
        Command("learn", "Learn from my corrections", partial(concluded, pages, opened.batches.learn), "Ctrl+L",
                "Tunes auto to the images that you corrected or accepted, and segments the rest again", "Learn",
                when=lambda: viewer.layer and not project.read_only),
        editing("correct next", "Go to an image worth correcting", opened.batches.go_to_worth_correcting, "Shift+W",
                "The one that Learn would gain most from", when=lambda: pages.editing and viewer.layer),
        None,
        editing("segment one", "Segment this image with", choices=each(method_names, canvas.run_method)),
        change(Command("auto", "Segment this image again", canvas.run_method, "G",
                       "With auto, or the method last chosen under Layer", "Re-segment")),
        None,
        editing("take from", "Take this image's boundaries from",
                choices=each(lambda: [name for name in project.layers if name != viewer.layer], edits.take)),
        change(Command("take", "Take the best proposal", edits.take_best, "T",
                       "The segmenters' and other layers' boundaries that fit this image best. "
                       "Keys 1 to 9 take those of one layer, and with Alt only its selected part", "Take")),
        *map(take_by_key, range(1, 10)),
        None,
        *(take_part_by_key(number) for number in range(1, 10)),
        change(Command("take consensus", "Take the consensus", actions.take_consensus, "Shift+T",
                       "Of the layers that this one adjudicates between", "Consensus", when=lambda: actions.sources)),
        None,
        writing("adjudicate", "Adjudicate between layers…", partial(fusing.ask_adjudication, pages, opened, adjudicate),
                when=several),
        writing("consensus", "Fuse layers into a consensus…", partial(fusing.ask_consensus, pages, opened),
                when=several),
        writing("merge", "Merge a colleague's project…", partial(layers.ask_merge, pages, opened)),
        None,
        writing("new layer", "New empty layer…", partial(layers.ask_new_layer, pages, opened)),
        of_layer("rename layer", "Rename this layer…", partial(layers.ask_new_name, pages, opened)),
        of_layer("copy layer", "Copy this layer…", partial(layers.ask_copy, pages, opened)),
        of_layer("lock", "This layer is locked", actions.toggle_lock,
                 checked=lambda: bool(viewer.layer and not project.layers[viewer.layer].editable)),
        of_layer("role", "This layer is a ground truth", actions.toggle_role,
                 checked=lambda: bool(viewer.layer and project.layers[viewer.layer].role == Role.GROUND_TRUTH)),
        None,
        of_layer("remove layer", "Remove this layer…", partial(layers.ask_removal, pages, opened)),
        writing("remove images", "Remove images…", partial(layers.ask_which_images, pages, opened)),
        writing("restore", "Restore what was removed last", partial(layers.restore, opened),
                when=lambda: removals_folder(project).exists()),
    ]
# fmt: on
