"""What the dialogs share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLineEdit, QWidget

from iris_studio.base.errors import StudioError
from iris_studio.gui.widgets.builders import button, column, described, label, row

PROJECT_FILTER = "Iris Studio projects (*.h5 *.hdf5 *.iris);;All files (*)"


class Form(QDialog):
    """Fields, then a body, then buttons. A StudioError from `submit` is shown in the dialog, which stays open."""

    def __init__(
        self, parent: QWidget, title: str, verb: str, submit: Callable[[], object], *, width: int = 460
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self._submit = submit
        self.fields = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        self.body = column()
        self.problem = label("", "problem", wrap=True)
        self.problem.hide()
        self.ok = button(verb, self._try, role="primary")
        self.ok.setDefault(True)
        self.cancel = button("Cancel", self.reject)
        self._layout = column(self.fields, (self.body, 1), self.problem, spacing=10, margin=16)
        self.setLayout(self._layout)

    def open(self) -> None:
        # The buttons join last, so that the focus starts in the first field and Tab runs in reading order.
        self._layout.addLayout(row(None, self.cancel, self.ok))
        self.setMinimumWidth(max(self.minimumWidth(), self._layout.minimumSize().width()))
        super().open()

    def complain(self, message: str) -> None:
        self.problem.setText(message)
        self.problem.setVisible(bool(message))

    def _try(self) -> None:
        try:
            self._submit()
        except StudioError as error:
            self.complain(str(error))
        else:
            self.accept()


class PathField(QWidget):
    chosen = Signal()

    def __init__(self, name: str, path: Path | None, *kinds: str) -> None:
        """Each of `kinds` ("file", "folder", "new file") gets a button to browse for one."""
        super().__init__()
        self.text = described(QLineEdit(str(path or "")), name)
        self.text.editingFinished.connect(self._typed)
        titles = [f"{kind.capitalize()}…" if len(kinds) > 1 else "Choose…" for kind in kinds]
        self.buttons = [button(title, partial(self._browse, kind)) for title, kind in zip(titles, kinds, strict=True)]
        self.setLayout(row((self.text, 1), *self.buttons))

    @property
    def filled(self) -> bool:
        return bool(self.text.text().strip())

    @property
    def path(self) -> Path:
        if not self.filled:
            raise StudioError(f"{self.text.accessibleName()}: choose one first.")
        return Path(self.text.text().strip()).expanduser()

    def set_path(self, path: Path | str) -> None:
        self.text.setText(str(path))
        self.chosen.emit()

    def _typed(self) -> None:
        if self.text.isModified():
            self.text.setModified(False)
            self.chosen.emit()

    def _browse(self, kind: str) -> None:
        title, start = self.text.accessibleName(), self.text.text()
        if kind == "folder":
            path = QFileDialog.getExistingDirectory(self, title, start)
        elif kind == "file":
            path = QFileDialog.getOpenFileName(self, title, start)[0]
        else:
            path = QFileDialog.getSaveFileName(self, title, start, options=QFileDialog.Option.DontConfirmOverwrite)[0]
        if path:
            self.set_path(path)


def ask_folder(parent: QWidget, title: str, start: Path | None = None) -> Path | None:
    folder = QFileDialog.getExistingDirectory(parent, title, str(start or ""))
    return Path(folder) if folder else None


def ask_text(
    parent: QWidget, title: str, field: str, text: str, verb: str, submit: Callable[[str], object], about: str = ""
) -> Form:
    line = described(QLineEdit(text), field)
    line.selectAll()
    form = Form(parent, title, verb, lambda: submit(line.text().strip()))
    form.fields.addRow(field, line)
    if about:
        form.body.addWidget(label(about, "muted", wrap=True))
    form.open()
    line.setFocus()
    return form
