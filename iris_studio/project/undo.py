"""Undo and redo, across images and layers. Each step is itself a journalled change."""

from dataclasses import replace

from iris_studio.project.changes import Change
from iris_studio.project.project import Project


class UndoHistory:
    """A step that cannot be recorded, as on a full disk, raises and leaves both lists as they were."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.undoable: list[Change] = []
        self.redoable: list[Change] = []

    def do(self, change: Change, *, merge: bool = False) -> None:
        """With `merge`, a repeat of the last step, such as another nudge, is undone together with it."""
        inverse = self._project.apply(change)
        last = self.undoable[-1] if self.undoable and not self.redoable else None
        if not (merge and last and (last.text, last.layer, last.images) == (change.text, change.layer, change.images)):
            self.undoable.append(inverse)
        self.redoable.clear()

    def keep(self, inverse: Change) -> None:
        """Take in a step that has been made already, by the change that undoes it."""
        self.undoable.append(inverse)
        self.redoable.clear()

    def undo(self, *, scores_visible: bool = False) -> Change:
        return self._step(self.undoable, self.redoable, "Undo", scores_visible)

    def redo(self, *, scores_visible: bool = False) -> Change:
        return self._step(self.redoable, self.undoable, "Redo", scores_visible)

    def _step(self, source: list[Change], target: list[Change], verb: str, scores_visible: bool) -> Change:
        step = source[-1]
        inverse = self._project.apply(replace(step, text=f"{verb}: {step.text}", scores_visible=scores_visible))
        source.pop()
        target.append(replace(inverse, text=step.text))
        return step
