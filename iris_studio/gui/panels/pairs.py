"""The pairs in a chosen stretch of the distributions."""

from copy import deepcopy

from PySide6.QtCore import QModelIndex

from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import Line, column
from iris_studio.gui.widgets.table import Table
from iris_studio.recognition.pairs.search import FoundPairs, find_pairs


class PairsPanel(Panel):
    follows = News.FIGURES

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.summary = Line("Pairs listed", theme.current.muted, scale=0.9)
        self.table = Table("Pairs", "No pairs. Drag across the distributions to list those in a range.")
        self.pairs: list[list[int]] = []
        self._ranges: tuple[range, range] | None = None
        self._listed: object = None
        self.table.clicked.connect(self._open)
        self.table.activated.connect(self._open)
        self.setLayout(column(self.summary, (self.table, 1), spacing=2))

    def list_pairs(self, genuine: range, imposter: range) -> None:
        self._ranges, self._listed = (genuine, imposter), None
        self.refresh(News.FIGURES)

    def refresh(self, news: News) -> None:
        bench, figures, gallery = self.bench, self.bench.live.figures, self.bench.live.gallery
        if news & News.SETTINGS and self._listed:
            self._ranges = None
        self.table.setEnabled(gallery is not None and not bench.dragging)
        if gallery is None or figures is None or bench.dragging or self._listed is figures:
            return
        self._listed, matcher, threshold = figures, bench.matcher, figures.rates.threshold or 0
        errors = range(threshold + 1, len(figures.genuine)), range(threshold + 1)
        side, tally, ranges = gallery.side(), deepcopy(gallery.tally()), self._ranges or errors
        self.background(
            "pairs",
            "Finding the pairs",
            lambda progress: find_pairs(matcher, side, tally, *ranges, progress),
            self._fill,
        )

    def _fill(self, found: FoundPairs) -> None:
        bench = self.bench
        kinds = {"genuine": (found.genuine, found.genuine_count), "imposter": (found.imposter, found.imposter_count)}
        self.pairs = [pair for pairs, _ in kinds.values() for pair in pairs.tolist()]
        rows = [
            [f"{bench.distance(score):.4f}", kind, bench.name(first), bench.name(second)]
            for kind, (pairs, _) in kinds.items()
            for first, second, score in pairs.tolist()
        ]
        self.table.fill(["Distance", "Kind", "Image", "Image"], rows)
        counts = [
            f"{f'the worst {len(pairs):,} of ' * (len(pairs) < count)}{count:,} {kind}"
            for kind, (pairs, count) in kinds.items()
        ]
        chosen = self._ranges is not None and self._ranges[0] == self._ranges[1]
        self.summary.say(f"{'In the range' if chosen else 'Errors at the threshold'}: {', '.join(counts)}")

    def _open(self, index: QModelIndex) -> None:
        self.bench.pair_wanted.emit(*self.pairs[index.row()][:2])
