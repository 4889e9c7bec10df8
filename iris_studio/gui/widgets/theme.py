"""Colours, light and dark. Those that carry meaning come from Okabe and Ito's palette for colour-blind readers."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from iris_studio.base.resources import resource
from iris_studio.gui.widgets import preferences


@dataclass(frozen=True)
class Theme:
    window: str
    surface: str
    control: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    selection: str
    genuine: str
    imposter: str
    better: str
    worse: str
    notice: str
    stress: str


LIGHT = Theme("#f1f3f6", "#ffffff", "#ffffff", "#d5dae1", "#1b2028", "#5a6472", "#a3abb6", "#0b6bcb", "#ffffff",
              "#dcebfb", "#0072b2", "#d97a00", "#00785a", "#bf4a00", "#fff3d1", "#b0348c")  # fmt: skip
DARK = Theme("#15181d", "#1d2128", "#272c35", "#353c47", "#e7eaef", "#9ba5b3", "#626c7a", "#5cb0f2", "#0c1620",
             "#22405c", "#56b4e9", "#e69f00", "#3fd0a4", "#ff9257", "#40351a", "#f58fc6")  # fmt: skip

# The stage behind an eye is dark in both themes, so these need no second form.
STAGE, STAGE_TEXT = "#0e1013", "#e7eaef"
EXTRA, MISSED, HIT = "#ff7a1a", "#3fa9ff", "#00c896"
_LAYER_COLOURS = ("#35e0b0", "#ffd83d", "#56b4ff", "#f58fc6", "#ff8a3d", "#ffffff", "#b59cff")
_LAYER_DASHES = ((5, 3), (1, 2.5), (8, 3, 1, 3), (3, 3), (10, 4))
SERIES = ("#0072b2", "#d97a00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a8f98")

_ICON_PIXELS = 80

current = LIGHT


def layer_style(number: int) -> tuple[str, tuple[float, ...]]:
    """A layer's colour and dash."""
    return _LAYER_COLOURS[number % len(_LAYER_COLOURS)], _LAYER_DASHES[number % len(_LAYER_DASHES)]


def translucent(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def icon(name: str) -> QIcon:
    """One of resources/icons, in the theme's colours."""
    drawing, result = resource(f"icons/{name}.svg").read_text(encoding="utf-8"), QIcon()
    for colour, mode, state in (
        (current.text, QIcon.Mode.Normal, QIcon.State.Off),
        (current.accent, QIcon.Mode.Normal, QIcon.State.On),
        (current.faint, QIcon.Mode.Disabled, QIcon.State.Off),
    ):
        picture = QPixmap(_ICON_PIXELS, _ICON_PIXELS)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            QSvgRenderer(drawing.replace("currentColor", colour).encode()).render(painter)
        result.addPixmap(picture, mode, state)
    return result


def wanted() -> Theme:
    system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    return {"light": LIGHT, "dark": DARK}.get(preferences.recall("theme"), DARK if system_dark else LIGHT)


def apply(theme: Theme) -> None:
    global current
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if theme is current and application.styleSheet():
        return
    current = theme
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.control), QColor(theme.window))
    for roles, colour in (
        ((role.Base, role.ToolTipBase), theme.surface),
        ((role.AlternateBase,), theme.window),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText, role.HighlightedText), theme.text),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight,), theme.selection),
        ((role.Accent, role.Link), theme.accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    application.setStyle("Fusion")
    application.setPalette(palette)
    sheet = Template(resource("style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(asdict(theme), icons=resource("icons").as_posix()))
