"""What a tool of the editor is. A new one is a file in `tools/`, and a line in its table."""

from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QPainter

from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.editing import Part
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.gui.editor.eye_view import EyeView
from iris_studio.gui.state.open_project import OpenProject


class Surface(EyeView):
    """The eye that tools work on, with the choices that outlast a change of tool."""

    def __init__(self, opened: OpenProject) -> None:
        super().__init__("The eye and its boundaries")
        self.viewer, self.edits, self.sketches = opened.viewer, opened.edits, opened.sketches
        self.selected, self.method, self.snapping, self.colour = Part.LIMBUS, "auto", True, "white"

    @property
    def stored(self) -> Segmentation | None:
        """The current image's boundaries in the layer, without a drag or a what-if."""
        entry = self.viewer.project.contents.entry(self.viewer.layer, self.viewer.image)
        return entry if isinstance(entry, Segmentation) else None


class Tool:
    """Turns clicks and keys into previews and edits. Points are in the image's pixels. Each use makes a new one."""

    name: ClassVar[str] = ""
    """Also that of its icon in resources/icons/tools."""
    title: ClassVar[str]
    short: ClassVar[str]
    keys: ClassVar[str]
    tip: ClassVar[str] = ""
    needs_boundaries: ClassVar[bool] = False
    blind_safe: ClassVar[bool] = False
    """True if it shows no score and no other layer. All others are greyed during blind annotation."""

    def __init__(self, surface: Surface) -> None:
        self.surface, self.viewer, self.edits = surface, surface.viewer, surface.edits
        self.cursor = Qt.CursorShape.CrossCursor
        self.done = False
        """Set when its work is over, so that the next tool takes its place."""
        self.successor = ""
        """The name of that tool, if it is not the first in the table."""

    @property
    def advice(self) -> str:
        """For the status bar."""
        return self.tip

    def start(self) -> None:
        """It has become the editor's tool."""

    def press(self, point: Point, modifiers: Qt.KeyboardModifier) -> bool:
        """The left button went down. False leaves the drag to pan the image."""
        return False

    def drag(self, point: Point) -> None:
        """The pointer moved after a press that this tool took."""

    def release(self) -> None:
        """The left button came up after a press that this tool took."""

    def hover(self, point: Point | None, modifiers: Qt.KeyboardModifier) -> None:
        """The pointer moved with no button down. None when it has left."""

    def key(self, event: QKeyEvent) -> None:
        """A key that is no command's."""

    def confirm(self) -> bool:
        """Enter or a right click. False if that means nothing to this tool."""
        return False

    def take_back(self) -> bool:
        """Undo the last step of unfinished work. False if there is none."""
        return False

    def conclude(self) -> None:
        """Something else begins: keep what can be kept."""

    def cancel(self) -> None:
        """Esc: drop unfinished work."""

    def paint(self, painter: QPainter) -> None:
        """Over the boundaries, in the screen's pixels."""
