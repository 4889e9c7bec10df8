"""Importing another matcher's scores: how they would be read, before anything changes."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget
from shiboken6 import isValid

from iris_studio.base.errors import StudioError
from iris_studio.formats.columns import AmbiguousColumns, Preview
from iris_studio.formats.outside.score_data import ScoreOptions
from iris_studio.formats.outside.score_grids import OpenQuestion, read_image_list
from iris_studio.formats.previews import preview_table
from iris_studio.formats.reading import Unreadable
from iris_studio.gui.dialogs.form import Form, PathField
from iris_studio.gui.dialogs.roles import ColumnRoles
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets.builders import chooser, column, confirm, described, label, offer
from iris_studio.project.checks import LONGEST_NAME, free_name
from iris_studio.project.scores import ScorePlan, add_scores, check_scores_name, plan_scores, remove_scores

_OPEN: dict[str | None, str] = {None: "Choose…"}
_QUESTIONS: dict[str, tuple[str, dict[str | None, str]]] = {
    "variable": ("Array", _OPEN),
    "kind": ("It holds", _OPEN | {"embeddings": "An embedding in each row", "matrix": "A matrix of scores"}),
    "repeats": (
        "Two scores",
        _OPEN
        | {"first": "Take the first, or that above the diagonal", "last": "Take the last", "mean": "Take the mean"},
    ),
    "alike": ("More alike", _OPEN | {"higher": "Higher scores", "lower": "Lower scores"}),
    "missing": (
        "What it lacks",
        {None: "Failed, if that is at most 5%", "failed": "Failed: rejected", "uncovered": "Uncovered: in no figure"},
    ),
}
"""By option. All but the last are shown only once the file has left them open."""
_FIRST = "Choose a table of scored pairs, a square matrix, or one embedding in each row: CSV, .npy, .npz or .mat."


class ScoresDialog(Form):
    def __init__(self, parent: QWidget, opened: OpenProject) -> None:
        super().__init__(parent, "Import scores", "Import", self._import, width=680)
        self._viewer, self._project = opened.viewer, opened.project
        self._plan: ScorePlan | None = None
        self.source, self.images = PathField("Scores", None, "file"), PathField("List of images", None, "file")
        self.images.text.setPlaceholderText("One name a line, if the file does not name its rows")
        self.name = described(QLineEdit(maxLength=LONGEST_NAME), "Name")
        self.answers = {
            option: chooser(title, choices, lambda _: self._read()) for option, (title, choices) in _QUESTIONS.items()
        }
        self.columns, self.summary = ColumnRoles(), label("", wrap=True)
        self.columns.setMinimumHeight(200)
        for title, field in (("File", self.source), ("Images", self.images), ("Name", self.name)):
            self.fields.addRow(title, field)
        for box in self.answers.values():
            self.fields.addRow(box.accessibleName(), box)
        self.body.addLayout(column((self.columns, 99), self.summary, None))
        self.source.chosen.connect(self._start)
        self.images.chosen.connect(self._read)
        self.columns.changed.connect(self._read)
        self._start()
        self.open()

    def _start(self) -> None:
        self.columns.show_preview(None)
        self.columns.hide()
        for option, box in self.answers.items():
            box.setCurrentIndex(0)
            self.fields.setRowVisible(box, option == "missing")
        if self.source.filled and not self.name.isModified():
            self.name.setText(free_name(self._project.contents.scores, self.source.path.stem[: LONGEST_NAME // 2]))
        self._read()

    def _read(self) -> None:
        self._viewer.tasks.drop("read scores")
        self._show("Reading…" if self.source.filled else _FIRST)
        if not self.source.filled:
            return
        contents, path, stated = self._project.contents, self.source.path, self.columns.stated
        said = {option: box.currentData() for option, box in self.answers.items()}
        listed, previewed = self.images.path if self.images.filled else None, bool(self.columns.boxes)

        def work(_: object) -> tuple[ScorePlan | StudioError, Preview | None]:
            try:
                rows = read_image_list(listed, [image.name for image in contents.images]) if listed else None
                options = ScoreOptions(rows, stated, said["kind"], said["variable"], said["repeats"])
                plan = plan_scores(contents, path, options, alike=said["alike"], missing=said["missing"])
            except StudioError as error:
                return error, error.preview if isinstance(error, AmbiguousColumns) and not previewed else None
            return plan, _preview(path) if plan.has_columns and not previewed else None

        self._viewer.tasks.run("read scores", "Reading scores", work, lambda found: self._hear(*found))

    def _hear(self, found: ScorePlan | StudioError, preview: Preview | None) -> None:
        if not isValid(self):
            return
        if preview:
            self.columns.show_preview(preview)
            self.columns.show()
        self.columns.confirming.setVisible(isinstance(found, AmbiguousColumns) and self.columns.stated is None)
        if isinstance(found, ScorePlan):
            self._show("\n".join([_sentence(found.description), *found.notes]), found)
        elif isinstance(found, OpenQuestion):
            if box := self.answers.get(found.option):
                offer(box, _QUESTIONS[found.option][1] | {each: each for each in found.choices})
                self.fields.setRowVisible(box, True)
            field = box.accessibleName() if box else "Images"
            self._show(f"{_sentence(found.cause)} Say so under “{field}”.")
        else:
            text = found.cause if isinstance(found, AmbiguousColumns) else str(found)
            self._show(_sentence(text) if isinstance(found, Unreadable) else text)

    def _show(self, text: str, plan: ScorePlan | None = None) -> None:
        self._plan = plan
        self.summary.setText(text)
        self.ok.setEnabled(plan is not None)
        # Qt does not make room for wrapped text by itself.
        self._layout.activate()
        self.resize(self.width(), max(self.height(), self._layout.totalHeightForWidth(self.width())))

    def _import(self) -> None:
        viewer, project, name, plan = self._viewer, self._project, self.name.text().strip(), self._plan
        project.require_writer()
        check_scores_name(project.contents, name)
        if plan is not None:
            viewer.tasks.run(
                f"keep scores {name}",
                "Saving the scores",
                lambda _: add_scores(project, plan, name),
                lambda _: viewer.set_scores(name),
            )


def ask_scores_removal(parent: QWidget, opened: OpenProject) -> None:
    viewer = opened.viewer
    if (name := viewer.scores) is None:
        return

    def remove() -> None:
        viewer.set_scores(None)
        viewer.tasks.run(
            f"remove scores {name}",
            "Saving",
            lambda _: remove_scores(opened.project, name),
            lambda _: viewer.announce(News.SETTINGS),
        )

    text = f"Take the scores “{name}” out of the project? To have them back, import their file again."
    confirm(parent, "Remove scores", text, {"Remove": remove})


def _preview(path: Path) -> Preview | None:
    with suppress(StudioError):
        return preview_table(path, "scores")
    return None


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
