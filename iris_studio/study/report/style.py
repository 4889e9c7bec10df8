"""The look that all of the report's figures share."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from iris_studio.study.results import StudyResults

Studies = Mapping[str, StudyResults]
"""By the name that each has in the report."""

WIDTH = 7.0
"""Inches: the text width of a two-column paper."""
INK, MUTED, RULE = "#1b2028", "#5a6472", "#e3e7ec"
# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7a7a7a", "#1b2028")
MARKERS = "os^Dvp*>"
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (2.2, 1)), (0, (9, 2)), (0, (4, 1, 1, 1, 1, 1)))
EER = "EER (%)"
_LONGEST_LABEL = 32
_STYLE: Any = {
    "font.size": 8,
    "text.color": INK,
    # Users' names stay text.
    "text.parse_math": False,
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.4,
    "lines.markeredgewidth": 0.8,
    "legend.frameon": False,
    "legend.handlelength": 3.4,
    "legend.columnspacing": 1.4,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in
       {"color": MUTED, "labelsize": 7, "major.width": 0.6, "major.size": 2.5}.items()},
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "iris-studio",
    "savefig.dpi": 300,
}  # fmt: skip
_UNDATED: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


@dataclass(frozen=True)
class ReportFigure:
    name: str
    """Fit for a file's name."""
    title: str
    caption: str
    draw: Callable[[], Figure]

    def render(self, formats: Sequence[str], *, stale: bool = False) -> dict[str, bytes]:
        files = {}
        with _styled():
            figure = self.draw()
            if stale:
                figure.suptitle("From a study that is out of date", color=COLOURS[4], fontsize=8, x=0.99, ha="right")
            for kind in formats:
                figure.savefig(buffer := io.BytesIO(), format=kind, metadata=_UNDATED[kind])
                # The layout takes as long as the drawing, and is the same for every format.
                figure.set_layout_engine("none")
                files[kind] = buffer.getvalue()
        return files


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


def series_look(index: int) -> dict[str, Any]:
    """A line's properties. Its dashes and its marker tell it from the others without the colour."""
    look = {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}
    return look | {"linestyle": DASHES[index % len(DASHES)]} | ({"markerfacecolor": "white"} if index % 2 else {})


def from_zero(axes: Axes, least: float) -> None:
    """Let the y axis run from 0 to the data's top, and to `least` at least."""
    top = max(axes.dataLim.y1 * 1.06, least)
    axes.set_ylim(-0.025 * top, top)


def slug(*words: object) -> str:
    """Fit for a file's name."""
    return "-".join(re.findall("[a-z0-9]+", " ".join(short(str(word)) for word in words).lower()))


def short(name: str) -> str:
    """Both ends of a long name, since either may be what tells it from another."""
    half = _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[1 - half :]}"


def legend(figure: Figure, entries: Sequence[tuple[str, dict[str, Any]]]) -> None:
    """Under the panels, from (label, properties of a line)."""
    labels = [label for label, _ in entries]
    fitting = max(1, int(figure.get_figwidth() / (0.6 + 0.062 * max(map(len, labels)))))
    one_row = sum(0.6 + 0.066 * len(label) for label in labels) < figure.get_figwidth()
    rows = 1 if one_row else -(-len(labels) // fitting)
    figure.set_figheight(figure.get_figheight() + 0.17 * (rows - 1))
    handles = [Line2D([], [], **look) for _, look in entries]
    figure.legend(handles, labels, loc="outside lower center", ncols=-(-len(labels) // rows))
