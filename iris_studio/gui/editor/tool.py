"""What a tool of the editor is. A new one is a file in `tools/`, and a line in its table."""

from typing import ClassVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter

from iris_studio.geometry.boundaries import Point
from iris_studio.geometry.editing import Part
from iris_studio.geometry.painting import Coat
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.gui.editor.eye_view import EyeView
from iris_studio.gui.editor.mask_view import Look
from iris_studio.gui.state.open_project import OpenProject

NO_BOUNDARIES = "Draw the pupil and the limbus first."
BRUSH_SIZES = (1, 2, 3, 4, 6, 8, 11, 16, 22, 32, 45, 64, 90, 128, 180, 256, 360, 512)
"""Diameters, in the image's pixels."""


class Surface(EyeView):
    """The eye that tools work on, with the choices that outlast a change of tool."""

    tool_changed = Signal()
    """Also when one of those choices has."""

    def __init__(self, opened: OpenProject) -> None:
        super().__init__("The eye and its boundaries")
        self.viewer, self.edits, self.sketches = opened.viewer, opened.edits, opened.sketches
        self.selected, self.method, self.snapping, self.colour = Part.LIMBUS, "auto", True, "white"
        self.coat, self.look = Coat.NOISE, Look.HIDDEN
        self._brush_sizes: dict[str, int] = {}

    def brush_size(self, tool: "Tool") -> int:
        """Each brush keeps its own. It starts in proportion to the iris."""
        if tool.name not in self._brush_sizes:
            wanted = tool.first_size * (self.stored.limbus.radius if self.stored else 100)
            self._brush_sizes[tool.name] = min(BRUSH_SIZES, key=lambda size: abs(size - wanted))
        return self._brush_sizes[tool.name]

    def show_masks(self, look: Look | None = None) -> None:
        """By default as they are shown now or, if they are hidden, as a fill."""
        self.look = look or (Look.FILL if self.look == Look.HIDDEN else self.look)
        self.update()
        self.tool_changed.emit()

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
    on_rail: ClassVar[bool] = True
    """False for a variant of another tool, which has no icon and is among that tool's `options`."""
    options: ClassVar[tuple[str, ...]] = ()
    """The commands that are offered above the eye while it is in hand."""
    lasting: ClassVar[bool] = False
    """True if it stays in hand through undo, other commands and the step to the next image."""
    first_size: ClassVar[float] = 0
    """A brush's diameter until the user changes it, in limbic radii. 0 for a tool that has no size."""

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

    def double_click(self, point: Point) -> bool:
        """The second press of a double click. False makes it a press like any other."""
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
