"""What the window does to whole layers, and with the layers that the current one adjudicates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.geometry.editing import LIDS, RIMS, Part
from iris_studio.geometry.segmentation import usable
from iris_studio.gui.state.edits import Edits
from iris_studio.gui.state.viewer import Viewer
from iris_studio.project import housekeeping
from iris_studio.project.adjudication import adjudicated, start_adjudication, with_part
from iris_studio.project.changes import Change
from iris_studio.project.consensus import fused_layer
from iris_studio.project.layers import ACCEPTED, Layer, Role


class LayerActions:
    def __init__(self, viewer: Viewer, edits: Edits) -> None:
        self._viewer, self._edits, self._project = viewer, edits, viewer.project

    @property
    def sources(self) -> list[str]:
        """The layers that the current one adjudicates between, if it does."""
        return adjudicated(self._project.contents, self._viewer.layer)

    def start(self, name: str) -> None:
        """An empty layer to draw in."""
        self._project.check_new_name(name)
        self._add(Layer(name, editable=True, author=self._project.author), f"Start the layer {name}")

    def rename(self, name: str) -> None:
        if name != self._current.name:
            self._edits.keep_layer_change(partial(housekeeping.rename_layer, self._project, self._current.name, name))

    def copy(self, name: str) -> None:
        self._edits.keep_layer_change(partial(housekeeping.copy_layer, self._project, self._current.name, name), name)

    def toggle_lock(self) -> None:
        layer = self._current
        self._edits.keep_layer_change(
            partial(housekeeping.lock_layer, self._project, layer.name, locked=layer.editable)
        )
        self._viewer.said.emit(f"Edits {'start a new layer' if layer.editable else f'go into “{layer.name}”'} now.")

    def toggle_role(self) -> None:
        """Make the current layer a ground truth, or a result again."""
        viewer, layer = self._viewer, self._current
        role = Role.RESULT if layer.role == Role.GROUND_TRUTH else Role.GROUND_TRUTH
        self._edits.keep_layer_change(partial(housekeeping.set_role, self._project, layer.name, role))
        viewer.set_truth(viewer.truth or (layer.name if role == Role.GROUND_TRUTH else None))
        viewer.said.emit(f"“{layer.name}” is a {role} now.")

    def remove(self, name: str) -> None:
        self._edits.keep_layer_change(partial(housekeeping.remove_layer, self._project, name))

    def fuse(self, layers: Sequence[str], into: str, by: str | None) -> None:
        self._project.check_new_name(into)
        if len(layers) < 2:
            raise StudioError("Choose two or more layers to fuse.")
        work = partial(fused_layer, self._project, layers, into, by, processes=True)
        self._viewer.tasks.run("fuse", "Fusing the layers", work, partial(self._add, text=f"Fuse {into}"))

    def adjudicate(self, layers: Sequence[str], into: str) -> None:
        self._edits.keep_layer_change(partial(start_adjudication, self._project, layers, into), into)

    def take_agreed(self, images: Sequence[int]) -> None:
        """Give these images their consensus and accept them, in one step. Any that is settled meanwhile stays."""
        viewer, project, layer = self._viewer, self._project, self._current

        def keep(fused: Layer) -> None:
            if viewer.layer != layer.name:
                viewer.said.emit("Nothing was taken, as you had gone on to another layer.")
                return
            entries = {image: fused.entries[image] for image in images if project.entry(layer.name, image) is None}
            text = f"Take {counted(len(entries), 'image')} that agree"
            verdicts = {image: replace(viewer.verdict(image), status=ACCEPTED) for image in entries}
            viewer.leaving.emit()
            self._edits.do(replace(project.edit_of(layer.name, entries, text, _unsigned(fused)), verdicts=verdicts))
            viewer.said.emit(f"Took and accepted {counted(len(entries), 'image')}.")

        work = partial(fused_layer, project, self.sources, "", None, images=images)
        viewer.tasks.run("fuse", "Fusing the layers", work, keep)

    def take_consensus(self) -> None:
        image = self._viewer.image
        fused = fused_layer(self._project, self.sources, "", images=[image])
        if found := usable(fused.entries.get(image)):
            self._edits.put(image, found, "Take the consensus", _unsigned(fused)[image])
        else:
            self._viewer.said.emit("None of the layers has boundaries for this image.")

    def take_part(self, source: str, part: Part) -> None:
        """One boundary or lid of another layer. An image that has none yet begins as the consensus."""
        viewer, contents, image = self._viewer, self._project.contents, self._viewer.image
        start, made = usable(contents.entry(viewer.layer, image)), contents.provenance_of(viewer.layer, image)
        if start is None and len(self.sources) > 1:
            fused = fused_layer(self._project, self.sources, "", images=[image])
            start, made = usable(fused.entries.get(image)), fused.provenances.get(image)
        if part not in (*RIMS, *LIDS):
            viewer.said.emit("Select the pupil, the limbus or a lid first: click it, or press Q.")
        elif start is None or made is None:
            self._edits.take(source)
        else:
            try:
                entry, made = with_part(contents, start, made, source, image, part)
            except StudioError as error:
                viewer.said.emit(f"{error}.")
                return
            self._edits.put(image, entry, f"Take the {part.words} of {source}", made)

    @property
    def _current(self) -> Layer:
        return self._project.layer(self._viewer.layer or "")

    def _add(self, layer: Layer, text: str) -> None:
        self._project.check_new_name(layer.name)
        self._edits.keep_layer_change(
            partial(self._project.apply, Change(text, layers={layer.name: layer})), layer.name
        )


def _unsigned(layer: Layer) -> dict:
    """Its provenances, for an edit to sign."""
    return {image: replace(record, author="", date="") for image, record in layer.provenances.items()}
