"""The choices of the tool in hand, in a row above the eye."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from iris_studio.gui.editor.canvas import Canvas
from iris_studio.gui.editor.tool import BRUSH_SIZES
from iris_studio.gui.editor.tools import TOOLS
from iris_studio.gui.widgets.builders import described, having, label, row
from iris_studio.gui.widgets.commands import Commands


class ToolOptions(QWidget):
    def __init__(self, canvas: Canvas, commands: Commands) -> None:
        super().__init__()
        self._canvas = canvas
        names = dict.fromkeys(name for tool in TOOLS.values() for name in tool.options)
        self._buttons = {name: commands.button(name, "flat") for name in names}
        for button in self._buttons.values():
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        slider = having(QSlider(Qt.Orientation.Horizontal), maximum=len(BRUSH_SIZES) - 1, pageStep=1)
        self.size_slider = described(slider, "Size of the brush", "Keys [ and ], or Shift and the wheel")
        slider.setFixedWidth(90)
        slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        slider.valueChanged.connect(lambda step: canvas.set_brush_size(BRUSH_SIZES[step]))
        self._size = label("", "muted")
        self._size.setFixedWidth(self.fontMetrics().horizontalAdvance(f" {BRUSH_SIZES[-1]} px"))
        self.setLayout(row(*self._buttons.values(), slider, self._size, spacing=4))
        canvas.tool_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        tool = self._canvas.tool
        for name, button in self._buttons.items():
            button.setVisible(name in tool.options)
        for each in (self.size_slider, self._size):
            each.setVisible(bool(tool.first_size))
        if tool.first_size:
            size = self._canvas.brush_size(tool)
            with QSignalBlocker(self.size_slider):
                self.size_slider.setValue(BRUSH_SIZES.index(size))
            self._size.setText(f"{size} px")
        self.setVisible(bool(tool.options))
