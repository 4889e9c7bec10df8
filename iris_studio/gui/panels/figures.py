"""The whole set's error rates, each beside its value before the edit."""

from typing import NamedTuple

from iris_studio.analysis.verification import Verification
from iris_studio.base.wording import counted
from iris_studio.evaluation.rates import percent
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import button, column, framed, label, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.glossary import explained
from iris_studio.gui.widgets.line import Line

_MATCHED = "The same rate without the pairs of failed images, which the rate above counts as rejected"


class _Rate(NamedTuple):
    title: str
    improving: int
    """The sign of a change for the better."""
    word: str
    """In the glossary."""


_RATES = {
    "eer": _Rate("EER", -1, "EER"),
    "auc": _Rate("AUC", 1, "AUC"),
    "frr_at_strict_far": _Rate("FRR at FAR 0.01%", -1, "FRR"),
}


class Figures(Panel):
    follows = News.FIGURES

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        muted = theme.current.muted
        self.values = {
            name: Line(rate.title, scale=1.55, bold=True, tip=explained(rate.word)) for name, rate in _RATES.items()
        }
        self.changes = {name: Line(f"{rate.title} before", muted, scale=0.9) for name, rate in _RATES.items()}
        self.matched = {
            name: Line(f"{rate.title} of matched pairs", muted, scale=0.9, tip=_MATCHED)
            for name, rate in _RATES.items()
        }
        self.errors = Line(
            "Errors at the threshold", scale=0.95, tip="Counted at the EER's threshold, as in every other view"
        )
        self.coverage = Line("Images", muted, scale=0.9, tip=explained("Failed", "Uncovered"))
        self.pairs = Line("Pairs", muted, scale=0.9, tip=explained("Distance"))
        self.settings = Line("Settings", muted, scale=0.9, tip=explained("Matcher"))
        self.doubt = label("", "problem", wrap=True)
        self._doubting = framed(column(self.doubt, row(commands.button("identities", "", "Set all identities…"), None)))
        self._resume = button("Match again", self._match_again, "Bring the figures up to date", "flat")
        tiles = []
        for name, rate in _RATES.items():
            heading = Line(rate.title, muted, scale=0.9, tip=explained(rate.word))
            heading.say_best([rate.title, rate.title.replace(" FAR", "")])
            self.values[name].keep_room_for("99.999%")
            tiles.append((column(heading, self.values[name], self.changes[name], self.matched[name], spacing=0), 1))
        self._tiles = framed(row(*tiles))
        lines = column(self.coverage, self.pairs, self.settings, spacing=0)
        self.setLayout(column(self._doubting, self._tiles, row((self.errors, 1), self._resume), lines, spacing=2))

    def refresh(self, news: News) -> None:
        viewer, live, colours = self.viewer, self.viewer.live, theme.current
        now, before = live.figures if viewer.layer else None, viewer.before.figures
        doubt = now.doubt if now and live.exact else None
        self.doubt.setText(doubt or "")
        self._doubting.setVisible(bool(doubt))
        self._tiles.setVisible(not doubt)
        for name in _RATES:
            self._show_rate(name, now, before)
        self._resume.setVisible(not (live.exact or live.busy or viewer.dragging))
        errors = self._errors(now, before) if now else ""
        self.errors.say_best([errors, errors.replace("false ", "")], colours.text if live.exact else colours.faint)
        faded = colours.muted if live.exact else colours.faint
        self.coverage.say(f"O{str(now.coverage)[1:]}" if now else "", faded)
        self.pairs.say(f"{now.rates.genuine:,} genuine and {now.rates.imposter:,} imposter pairs" if now else "", faded)
        self._show_settings(now)

    def _show_rate(self, name: str, now: Verification | None, before: Verification | None) -> None:
        live, colours = self.viewer.live, theme.current
        new, old = (getattr(each.rates, name) if each else None for each in (now, before))
        known = now is not None and now.rates.eer is not None
        self.values[name].say(
            "–" if new is None else percent(new), colours.text if live.exact and known else colours.faint
        )
        if not live.exact:
            self.changes[name].say("updating…" if live.busy or self.viewer.dragging else "out of date", colours.muted)
        elif new is None or old is None:
            self.changes[name].say("too few imposters" if known and new is None else "", colours.muted)
        else:
            same = percent(new) == percent(old)
            arrow = "" if same else "▲ " if new > old else "▼ "
            colour = (
                colours.muted if same else colours.better if (new - old) * _RATES[name].improving > 0 else colours.worse
            )
            self.changes[name].say(f"{arrow}was {percent(old)}", colour)
        matched = getattr(now.matched, name) if now else None
        self.matched[name].setVisible(bool(now and any(now.failed_pairs)))
        self.matched[name].say(
            "" if matched is None else f"matched {percent(matched)}", colours.muted if live.exact else colours.faint
        )

    def _errors(self, now: Verification, before: Verification | None) -> str:
        """The errors from before the edit are counted at the same threshold, so that the change is the edit's alone."""
        threshold = now.rates.threshold
        if threshold is None:
            return ""
        counts = now.errors(threshold)
        old = before.errors(threshold) if before and before.matcher == now.matcher else counts
        parts = [
            counted(count, f"false {kind}") + f" ({count - was:+,})".replace("-", "−") * (count != was)
            for count, was, kind in zip(counts, old, ("reject", "accept"), strict=True)
        ]
        return f"At {threshold / (len(now.genuine) - 1):.3f}: {', '.join(parts)}"

    def _show_settings(self, now: Verification | None) -> None:
        viewer = self.viewer
        parts = [str(now.matcher if now else viewer.matcher)]
        if viewer.distortion:
            parts.append(f"what-if on {viewer.scope}")
        if now and viewer.opening and percent(viewer.opening.rates.eer) != percent(now.rates.eer):
            parts.append(f"EER at first {percent(viewer.opening.rates.eer)}")
        self.settings.say(" · ".join(parts))

    def _match_again(self) -> None:
        self.viewer.live.invalidate()
        self.viewer.announce(News.FIGURES)
