"""Small builders. Labels made here show users' text as text, never as markup."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QTabWidget,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

Widget = TypeVar("Widget", bound=QWidget)
Index = QModelIndex | QPersistentModelIndex
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""A widget or a layout, perhaps with its stretch. None is empty space."""
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRED = Qt.AlignmentFlag.AlignCenter


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """`role` picks a style in style.qss."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    return widget


def button(
    text: str, clicked: Callable[[], object], tip: str = "", role: str = "", *, checkable: bool = False
) -> QPushButton:
    widget = QPushButton(text)
    widget.setCheckable(checkable)
    widget.setAutoDefault(False)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setProperty("role", role)
    widget.setToolTip(as_tip(tip))
    widget.clicked.connect(lambda: clicked())
    return widget


def having(widget: Widget, **properties: object) -> Widget:
    """Set Qt properties by name."""
    for name, value in properties.items():
        if not widget.setProperty(name, value):
            raise AttributeError(name)
    return widget


def grid_layout(across: int, down: int) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(across)
    grid.setVerticalSpacing(down)
    grid.setContentsMargins(0, 0, 0, 0)
    return grid


def literal(text: str) -> str:
    """For a button or a menu, where a lone & would mark a shortcut."""
    return text.replace("&", "&&")


def signed(number: float, style: str = ",") -> str:
    """With a plus or a true minus, and never as −0."""
    return format(number, "+" + "z" * style.endswith("f") + style).replace("-", "−")


def as_tip(text: str) -> str:
    return text and "<p>" + html.escape(text).replace("\n", "<br>") + "</p>"


class LateTip(QObject):
    """Gives a widget a tooltip whose text is worked out only when it is about to show."""

    def __init__(self, widget: QWidget, text: Callable[[], str]) -> None:
        super().__init__(widget)
        self._text = text
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(watched, QWidget):
            watched.setToolTip(as_tip(self._text()))
        return False


def described(widget: Widget, name: str, tip: str = "") -> Widget:
    """Give a control the name that a screen reader says, and a tooltip."""
    widget.setAccessibleName(name)
    widget.setToolTip(as_tip(tip))
    return widget


def chooser(
    name: str, options: Mapping[Any, str], chosen: Callable[[Any], object] | None = None, tip: str = ""
) -> QComboBox:
    """A drop-down list of value → title."""
    box = described(QComboBox(), name, tip)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    offer(box, options)
    if chosen:
        box.activated.connect(lambda index: chosen(box.itemData(index)))
    return box


def offer(box: QComboBox, options: Mapping[Any, str], current: Any = None) -> None:
    with QSignalBlocker(box):
        if [(box.itemData(index), box.itemText(index)) for index in range(box.count())] != list(options.items()):
            box.clear()
            for value, title in options.items():
                box.addItem(title, value)
        box.setCurrentIndex(list(options).index(current) if current in options else 0)


def row(*items: Item, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margin)


def column(*items: Item, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margin)


def framed(layout: QLayout, role: str = "") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def scrolling(content: QWidget, area: QScrollArea | None = None) -> QScrollArea:
    """A frameless area, with scroll bars only while the content's least size does not fit."""
    area = area or QScrollArea()
    area.setWidgetResizable(True)
    area.setProperty("role", "bare")
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def tab_set() -> QTabWidget:
    """Tabs that shorten their titles rather than hide behind arrows."""
    tabs = QTabWidget(documentMode=True, usesScrollButtons=False)
    tabs.setElideMode(Qt.TextElideMode.ElideRight)
    tabs.tabBar().setDrawBase(False)
    tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return tabs


def drop_down(text: str, tip: str, content: QLayout, role: str = "") -> QPushButton:
    """A button that opens a few controls under itself."""
    opener = button(text, lambda: None, tip, role)
    menu = QMenu(opener)
    holder = QWidgetAction(menu)
    holder.setDefaultWidget(framed(column(content, margin=10)))
    menu.addAction(holder)
    opener.setMenu(menu)
    # The menu takes the event that would tell the button that the pointer has left.
    menu.aboutToHide.connect(lambda: opener.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
    return opener


def _filled(layout: Any, items: Iterable[Item], spacing: int, margin: int) -> Any:
    assert isinstance(layout, QBoxLayout)
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)
    return layout


def scaled_font(font: QFont, factor: float, *, bold: bool = False) -> QFont:
    result = QFont(font)
    result.setPointSizeF(font.pointSizeF() * factor)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return result


def _message(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def tell(parent: QWidget | None, title: str, text: str) -> None:
    box = _message(parent, title, text)
    if parent:
        box.open()
    else:
        box.exec()


def confirm(parent: QWidget, title: str, text: str, choices: Mapping[str, Callable[[], object]]) -> None:
    """A question with one button for each choice, and Cancel."""
    box = _message(parent, title, text)
    for verb, then in choices.items():
        box.addButton(verb, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda _=False, then=then: then())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.open()


def card(content: QWidget | QLayout) -> QFrame:
    return framed(column(content, margin=8), "card")
