"""Every version that the current image has had in this layer, and the way back to one."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from iris_studio.gui.editor.eye_view import style_of
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.history import local_time
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import LEFT, Index, as_tip, button, column, described, having, scaled_font
from iris_studio.gui.widgets.commands import Commands
from iris_studio.project.versions import Version, versions


def _lines(version: Version) -> list[str]:
    """What made it, when and by whom, and where its boundaries came from."""
    origin, edit = version.provenance.phrase() if version.provenance else "no boundaries", version.made_by
    return [edit.text, f"{local_time(edit.time)} · {edit.author}", origin] if edit else ["At first", origin]


class VersionsPanel(Panel):
    title = "Versions"
    follows = News.IMAGE | News.EDIT | News.SETTINGS
    blind_safe = True

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.versions: list[Version] = []
        """The present one first."""
        self.list = described(having(QListWidget(), uniformItemSizes=True), "Versions of this image")
        self.list.setItemDelegate(_VersionRow(self))
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._choose)
        self.list.activated.connect(self._restore)
        self.restore = button("Restore this version", self._restore, "This is an edit too, so no version is lost")
        opened.thumbnails.arrived.connect(self._show_thumbnail)
        self.setLayout(column((self.list, 1), self.restore, spacing=4))

    def refresh(self, news: News) -> None:
        layer = self.viewer.layer
        self.versions = versions(self.project.contents, layer, self.viewer.image)[::-1] if layer else []
        self.list.clear()
        for place, version in enumerate(self.versions):
            self.list.addItem(text := "\n".join(_lines(version)))
            self.list.item(place).setToolTip(as_tip(text))
        self.list.setCurrentRow(0)
        self._choose(0)

    def _show_thumbnail(self, image: int) -> None:
        if image == self.viewer.image:
            self.list.viewport().update()

    def _choose(self, place: int) -> None:
        self.restore.setEnabled(place > 0 and not self.project.read_only)

    def _restore(self) -> None:
        if self.restore.isEnabled():
            self.edits.restore(self.versions[self.list.currentRow()])


class _VersionRow(QStyledItemDelegate):
    def __init__(self, panel: VersionsPanel) -> None:
        super().__init__(panel)
        self._panel, self._line = panel, panel.fontMetrics().height()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 3 * self._line + 12)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        panel, colours, version = self._panel, theme.current, self._panel.versions[index.row()]
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selection))
        inner = option.rect.adjusted(6, 5, -6, -5)
        picture = QRectF(inner.x(), inner.y(), inner.height() * 1.15, inner.height())
        colour = style_of(panel.project, panel.viewer.layer)[0]
        panel.opened.thumbnails.paint(painter, picture, panel.viewer.image, version.entry, colour)
        left = round(picture.right()) + 8
        for place, text in enumerate(_lines(version)):
            painter.setFont(scaled_font(panel.font(), 0.85 if place else 1, bold=not (place or index.row())))
            painter.setPen(QColor(colours.muted if place else colours.text))
            box = QRect(left, inner.y() + place * self._line, inner.right() - left, self._line)
            painter.drawText(
                box, LEFT, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            )
        painter.restore()
