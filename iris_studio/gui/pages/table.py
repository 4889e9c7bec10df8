"""The window's pages, one for each job. A new page is a file of its own, and a line here."""

from iris_studio.gui.pages import annotate, diagnose, evaluate, review
from iris_studio.gui.pages.desk import DeskColumn, Page
from iris_studio.gui.pages.lesson import Lesson
from iris_studio.gui.pages.study_page import StudyPage

PAGES = {
    "review": review.PAGE,
    "annotate": annotate.PAGE,
    "evaluate": evaluate.PAGE,
    "diagnose": diagnose.PAGE,
    "study": Page(
        "Study",
        "The paper's experiments on this project",
        [DeskColumn(1, {StudyPage: 1})],
        hint="Results are kept in the project.",
    ),
    "teach": Page(
        "Teach",
        "Consistency against correctness, in four steps",
        [DeskColumn(1, {Lesson: 1})],
        hint="The arrow keys step through the demo. F11 fills the screen.",
    ),
}
