"""The pairs in a chosen stretch of the distributions."""

from copy import deepcopy

from PySide6.QtCore import QModelIndex

from iris_studio.analysis.verification import Verification
from iris_studio.base.wording import counted
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import button, column, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.table import TextTable
from iris_studio.recognition.pairs.search import FoundPairs, find_pairs, pair_values


class PairsPanel(Panel):
    title = "Pairs"
    follows = News.FIGURES

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.summary = Line("Pairs listed", theme.current.muted, scale=0.9)
        self._back = button("At the EER", self._list_errors, "List the errors at the EER's threshold again", "flat")
        self.table = TextTable("Pairs", "No pairs. Drag across the distributions to list those in a range.")
        self.pairs: list[list[int]] = []
        self._ranges: tuple[range, range] | None = None
        self._listed: Verification | None = None
        self._chosen_with: object = None
        self.table.clicked.connect(self._open)
        self.table.activated.connect(self._open)
        self.setLayout(column(row((self.summary, 1), self._back), (self.table, 1), spacing=2))

    def list_pairs(self, genuine: range, imposter: range) -> None:
        self._ranges, self._listed = (genuine, imposter), None
        self._chosen_with = self._source()
        self.refresh(News.FIGURES)

    def refresh(self, news: News) -> None:
        viewer, figures, gallery = self.viewer, self.viewer.live.figures, self.viewer.live.gallery
        if self._chosen_with != self._source():
            self._ranges = None
        self._back.setVisible(self._ranges is not None)
        if gallery is None or figures is None or viewer.dragging or self._listed is not figures:
            self._listed = None
            self.table.setEnabled(False)
            self.summary.say("Updating…")
            viewer.tasks.drop("pairs")
        if gallery is None or figures is None or viewer.dragging or self._listed is figures:
            return
        self._listed, matcher, threshold = figures, figures.matcher, viewer.threshold
        if threshold is None and self._ranges is None:
            self.table.fill([], [])
            self.summary.say("There is no threshold, so no pair is an error.")
            return
        threshold = threshold or 0
        errors = range(threshold + 1, len(figures.genuine)), range(threshold + 1)
        side, tally, ranges = gallery.side(), deepcopy(gallery.tally()), self._ranges or errors
        self.background(
            "pairs",
            "Finding the pairs",
            lambda progress: find_pairs(matcher, side, tally, *ranges, progress),
            self._fill,
        )

    def _source(self) -> object:
        """Ranges of scores mean the same for as long as this is equal."""
        figures = self.viewer.live.figures
        return figures and figures.matcher, self.viewer.matcher, self.project.contents.root(self.viewer.layer)

    def _list_errors(self) -> None:
        self._ranges = self._listed = None
        self.refresh(News.FIGURES)

    def _fill(self, found: FoundPairs) -> None:
        viewer, gallery, scale = self.viewer, self.viewer.live.gallery, self.viewer.scale
        if gallery is None:
            return
        kinds = {"genuine": (found.genuine, found.genuine_count), "imposter": (found.imposter, found.imposter_count)}
        self.pairs = [pair for pairs, _ in kinds.values() for pair in pairs.tolist()]
        rows = [
            [scale.value_text(value, 4), kind, viewer.name(first), viewer.name(second)]
            for kind, (pairs, _) in kinds.items()
            for (first, second, _), value in zip(
                pairs.tolist(), pair_values(gallery.matcher, gallery.templates, pairs), strict=True
            )
        ]
        self.table.fill([scale.title, "Kind", "Image", "Image"], rows)
        counts = [
            f"{f'the worst {len(pairs):,} of ' * (len(pairs) < count)}{count:,} {kind}"
            for kind, (pairs, count) in kinds.items()
        ]
        assert self._listed
        self.table.setEnabled(True)
        if self._ranges and self._ranges[0] == self._ranges[1]:
            low, high = sorted(scale.values.take([self._ranges[0].start, self._ranges[0].stop - 1], mode="clip"))
            self.summary.say(f"From {scale.value_text(low)} to {scale.value_text(high)}: {', '.join(counts)}")
            return
        threshold = self._ranges[1].stop - 1 if self._ranges else self._listed.rates.threshold or 0
        rejects, accepts = self._listed.errors(threshold)
        unlisted = [f"{failed:,} with a failed image" for failed in self._listed.failed_pairs[:1] if failed]
        shortened = ["the worst are listed"] * (len(self.pairs) < found.genuine_count + found.imposter_count)
        where = f"At the threshold {scale.text(threshold)}" + ", where you clicked" * bool(self._ranges)
        rejected = counted(rejects, "false reject") + "".join(f" ({text})" for text in unlisted)
        self.summary.say("; ".join([f"{where}: {rejected}, {counted(accepts, 'false accept')}", *shortened]))

    def _open(self, index: QModelIndex) -> None:
        self.viewer.pair_wanted.emit(*self.pairs[index.row()][:2])
