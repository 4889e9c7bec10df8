"""Running a segmenter from a click."""

from PySide6.QtCore import Qt

from iris_studio.geometry.boundaries import Point
from iris_studio.gui.editor.tool import Tool


class FindFromClick(Tool):
    name, title, short, keys = "find", "Segment from a click in the pupil", "Find", "C"
    tip = "Click in the pupil, and the segmenter last chosen under Layer finds the iris around it."
    blind_safe = True

    def press(self, point: Point, modifiers: Qt.KeyboardModifier) -> bool:
        self.done = True
        self.edits.run_method(self.surface.method, point)
        return True
