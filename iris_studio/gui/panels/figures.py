"""The whole set's error rates, each beside its value before the edit."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame

from iris_studio.analysis.estimate import Estimate
from iris_studio.analysis.verification import Verification
from iris_studio.base.wording import counted
from iris_studio.evaluation.rates import percent
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import button, column, framed, label, row, signed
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
    text: Callable[[float | None], str] = percent


def _area_text(area: float | None) -> str:
    """Only scores that do not overlap at all have 100%."""
    return "> 99.999%" if area is not None and area < 1 and percent(area) == percent(1) else percent(area)


_RATES = {
    "eer": _Rate("EER", -1, "EER"),
    "auc": _Rate("AUC", 1, "AUC", _area_text),
    "frr_at_strict_far": _Rate("FRR at FAR 0.01%", -1, "FRR"),
    "d_prime": _Rate("d′", 1, "d′", lambda value: "unavailable" if value is None else f"{value:.3f}"),
    "rank_1": _Rate("Rank-1", 1, "Rank-1"),
}
_FURTHER = "d_prime", "rank_1"
"""Those that go into a line of text under a gallery, where there is no room for their tiles."""
_FIXED = "Outside scores are fixed: edits and what-ifs do not change them"


def _value(figures: Verification | None, name: str) -> float | None:
    return getattr(figures if name in _FURTHER else figures.rates, name) if figures else None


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
        self.further = Line("Further figures", scale=0.95, tip=explained("d′", "Rank-1"))
        self._tile: dict[str, QFrame] = {}
        for name, rate in _RATES.items():
            heading = Line(rate.title, muted, scale=0.9, tip=explained(rate.word))
            heading.say_best([rate.title, rate.title.replace(" FAR", "")])
            self.values[name].keep_room_for("99.999%")
            self._tile[name] = framed(
                column(heading, self.values[name], self.changes[name], self.matched[name], None, spacing=0)
            )
        self._tiles = framed(row(*((tile, 1) for tile in self._tile.values())))
        for name in _FURTHER:
            self._tile[name].hide()
            self._tile[name].setMinimumWidth(1)  # It goes when there is no room, so it must not hold the room.
        lines = column(self.further, self.coverage, self.pairs, self.settings, spacing=0)
        self.setLayout(column(self._doubting, self._tiles, row((self.errors, 1), self._resume), lines, spacing=2))

    def refresh(self, news: News) -> None:
        viewer, live, colours = self.viewer, self.viewer.live, theme.current
        rated = (viewer.layer or viewer.scores) and not viewer.estimate
        now, before = live.figures if rated else None, viewer.before.figures
        doubt = now.doubt if now and live.exact else None
        self.doubt.setText(doubt or "")
        self._doubting.setVisible(bool(doubt))
        self._tiles.setVisible(not doubt)
        further = [name for name in _FURTHER if name != "rank_1" or viewer.pairing.gallery]
        roomy = self.width() >= (len(_RATES) + 1) * self.values["eer"].minimumWidth()
        for name in _RATES:
            self._tile[name].setVisible(name not in _FURTHER or (roomy and name in further))
            if not self._tile[name].isHidden():
                self._show_rate(name, now, before)
        self.further.setVisible(bool(viewer.pairing.gallery) and not (roomy or doubt))
        if not self.further.isHidden():
            texts = [f"{_RATES[name].title} {_RATES[name].text(_value(now, name))}" for name in further if now]
            self.further.say(" · ".join(texts), colours.text if live.exact else colours.faint)
        self._resume.setVisible(not (live.exact or live.busy or viewer.dragging))
        self._show_settings(now)
        if self.property("estimate") != bool(viewer.estimate):
            self.setProperty("estimate", bool(viewer.estimate))
        if viewer.estimate:
            self._show_estimate(viewer.estimate)
            return
        errors = self._errors(now, before) if now else ""
        shorter = errors.replace("At the threshold", "Threshold")
        self.errors.say_best(
            [errors, shorter, shorter.replace("false ", "")], colours.text if live.exact else colours.faint
        )
        faded = colours.muted if live.exact else colours.faint
        self.coverage.say(f"O{str(now.coverage)[1:]}" if now else "", faded)
        pairs = f"{now.rates.genuine:,} genuine and {now.rates.imposter:,} imposter pairs" if now else ""
        self.pairs.say_best([f"{pairs}: {viewer.pairing}", pairs] if now and viewer.pairing else [pairs], faded)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.refresh(News.FIGURES)

    def _show_rate(self, name: str, now: Verification | None, before: Verification | None) -> None:
        live, colours = self.viewer.live, theme.current
        new, old, text = _value(now, name), _value(before, name), _RATES[name].text
        known = now is not None and now.rates.eer is not None
        self.values[name].say(
            "–" if new is None else text(new), colours.text if live.exact and known else colours.faint
        )
        if not live.exact:
            self.changes[name].say("updating…" if live.busy or self.viewer.dragging else "out of date", colours.muted)
        elif new is None or old is None:
            few = known and new is None and name == "frr_at_strict_far"
            self.changes[name].say("too few imposters" * few, colours.muted)
        else:
            same = text(new) == text(old)
            arrow = "" if same else "▲ " if new > old else "▼ "
            colour = (
                colours.muted if same else colours.better if (new - old) * _RATES[name].improving > 0 else colours.worse
            )
            self.changes[name].say(f"{arrow}was {text(old)}", colour)
        matched = getattr(now.matched, name, None) if now else None
        self.matched[name].setVisible(bool(now and any(now.failed_pairs)))
        self.matched[name].say(
            "" if matched is None else f"matched {text(matched)}", colours.muted if live.exact else colours.faint
        )

    def _show_estimate(self, estimate: Estimate) -> None:
        """A sample bears out no more than a range for the EER."""
        live, colours = self.viewer.live, theme.current
        stressed, muted = (colours.stress, colours.muted) if live.estimate_holds else (colours.faint, colours.faint)
        if estimate.eer_text:
            self.values["eer"].say(estimate.eer_text, stressed)
            self.changes["eer"].say("estimate" if live.estimate_holds else "old estimate", stressed)
        self.errors.say(f"Estimate {estimate.basis}", stressed)
        sample = "A random sample" + f", of which {estimate.failed:,} failed" * bool(estimate.failed)
        follow = "Exact figures follow." if live.busy else "Matching was cancelled."
        self.coverage.say_best([f"{sample}. {follow}", sample], muted)
        self.pairs.say("{:,} genuine and {:,} imposter pairs in it".format(*estimate.pairs), muted)

    def _errors(self, now: Verification, before: Verification | None) -> str:
        """The errors from before the edit are counted at the same threshold, so that the change is the edit's alone."""
        threshold = now.rates.threshold
        if threshold is None:
            return ""
        counts = now.errors(threshold)
        old = before.errors(threshold) if before and before.matcher == now.matcher else counts
        parts = [
            counted(count, f"false {kind}") + f" ({signed(count - was)})" * (count != was)
            for count, was, kind in zip(counts, old, ("reject", "accept"), strict=True)
        ]
        return f"At the threshold {now.matcher.scale.text(threshold)}: {', '.join(parts)}"

    def _show_settings(self, now: Verification | None) -> None:
        viewer = self.viewer
        if viewer.scores is not None:
            self.settings.say_best(
                [f"“{viewer.scores}” · {_FIXED}", _FIXED, "Outside scores do not follow edits"], theme.current.stress
            )
            return
        parts = [str(now.matcher if now else viewer.matcher)]
        if viewer.distortion:
            parts.append(f"what-if on {viewer.scope}")
        if now and viewer.opening and percent(viewer.opening.rates.eer) != percent(now.rates.eer):
            parts.append(f"EER at first {percent(viewer.opening.rates.eer)}")
        self.settings.say(" · ".join(parts), theme.current.muted)

    def _match_again(self) -> None:
        self.viewer.live.invalidate()
        self.viewer.announce(News.FIGURES)
