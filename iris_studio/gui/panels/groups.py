"""The figures of each value of an attribute, with their intervals."""

from iris_studio.analysis.attributes import attribute_names
from iris_studio.analysis.groups import Group, group_table
from iris_studio.analysis.verification import Verification, verify_groups
from iris_studio.base.parallel import Progress, part_of
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.panels.distributions import why_no_figures
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import chooser, column, label, offer, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.table import TextTable


class GroupsPanel(Panel):
    title = "Groups"
    follows = News.FIGURES | News.EDIT

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.attribute = chooser("Group by", {}, lambda _: self.refresh(News.EDIT))
        self.state = Line("About the groups", theme.current.muted, scale=0.9)
        self.table = TextTable("Figures by group")
        self._shown: tuple[Verification | None, str | None] = None, None
        self.setLayout(column(row(label("By", "muted"), self.attribute, (self.state, 1)), (self.table, 1), spacing=2))

    def refresh(self, news: News) -> None:
        viewer, contents = self.viewer, self.project.contents
        names = attribute_names(contents)
        offer(
            self.attribute,
            {name: name for name in names},
            self.attribute.currentData() or [*contents.attributes, "eye"][0],
        )
        figures, scored, attribute = viewer.live.figures, viewer.live.scored, self.attribute.currentData()
        if self._shown[0] is figures and self._shown[1] == attribute and scored and not news & News.EDIT:
            return
        self._shown = None, None
        viewer.tasks.drop("groups")
        self.table.setEnabled(False)
        self.table.when_empty = why_no_figures(viewer) or (figures.doubt or "" if figures else "")
        self.state.say("" if self.table.when_empty else "Updating…")
        if self.table.when_empty:
            self.table.fill([], [])
        if self.table.when_empty or scored is None or viewer.dragging:
            return
        self._shown, side = (figures, attribute), scored.gallery.side()

        def work(progress: Progress) -> list[Group]:
            groups = verify_groups(scored, side, contents, attribute, part_of(progress, 0, 0.4))
            steps = (
                part_of(progress, 0.4 + 0.6 * at / len(groups), 0.4 + 0.6 * (at + 1) / len(groups))
                for at in range(len(groups))
            )
            return [(value, each, each.intervals(progress=next(steps))) for value, each in groups.items()]

        self.background("groups", "Rating the groups", work, lambda groups: self._fill(attribute, groups))

    def _fill(self, attribute: str, groups: list[Group]) -> None:
        headings, *rows = group_table(attribute, groups)
        self.table.when_empty = f"None of these images has a value of “{attribute}”."
        self.table.fill(headings, rows)
        self.table.setEnabled(True)
        self.state.say("The pairs within each group. Intervals resample subjects, and need five of them.")
