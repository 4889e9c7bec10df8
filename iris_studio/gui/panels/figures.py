"""The whole set's error rates, each beside its value before the edit."""

from iris_studio.analysis.verification import Verification
from iris_studio.base.wording import counted
from iris_studio.evaluation.rates import errors_at, percent
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.bench import News
from iris_studio.gui.state.studio import Studio
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import Line, button, column, row

_RATES = {"eer": ("EER", -1), "auc": ("AUC", 1), "frr_at_strict_far": ("FRR at FAR 0.01%", -1)}
"""Each rate's title, and the sign of an improvement."""


class Figures(Panel):
    follows = News.FIGURES

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        muted = theme.current.muted
        self.values = {name: Line(title, scale=1.65, bold=True) for name, (title, _) in _RATES.items()}
        self.changes = {name: Line(f"{title} before", muted, scale=0.9) for name, (title, _) in _RATES.items()}
        self.errors = Line("Errors at the threshold")
        self.pairs = Line("Pairs", muted, scale=0.9)
        self.settings = Line("Settings", muted, scale=0.9)
        self._resume = button("Match again", self._match_again, "Bring the figures up to date", "flat")
        tiles = []
        for name, (title, _) in _RATES.items():
            heading = Line(title, muted, scale=0.9)
            heading.say(title)
            tiles.append((column(heading, self.values[name], self.changes[name], spacing=0), 1))
        self.setLayout(column(row(*tiles), row((self.errors, 1), self._resume), self.pairs, self.settings, spacing=2))

    def refresh(self, news: News) -> None:
        bench, live, colours = self.bench, self.bench.live, theme.current
        now, before = live.figures, bench.before.figures
        for name, (_, sign) in _RATES.items():
            new, old = (getattr(each.rates, name) if each else None for each in (now, before))
            text = percent(new) if now and now.rates.eer is not None else "–"
            self.values[name].say(text, colours.text if live.exact and new is not None else colours.faint)
            if not live.exact:
                self.changes[name].say("updating…" if live.busy or bench.dragging else "out of date", colours.muted)
            elif new is None or old is None:
                self.changes[name].say("needs 10,000 imposters" if text == "unavailable" else "", colours.muted)
            else:
                same = percent(new) == percent(old)
                arrow = "" if same else "▲ " if new > old else "▼ "
                colour = colours.muted if same else colours.better if (new - old) * sign > 0 else colours.worse
                self.changes[name].say(f"{arrow}was {percent(old)}", colour)
        self._resume.setVisible(not (live.exact or live.busy or bench.dragging))
        self.errors.say(self._errors(now, before) if now else "", colours.text if live.exact else colours.faint)
        self.pairs.say(
            f"{now.rates.genuine:,} genuine and {now.rates.imposter:,} imposter pairs · {now.left_out}"
            if now and bench.layer
            else ""
        )
        self._show_settings(now)

    def _errors(self, now: Verification, before: Verification | None) -> str:
        """Counted at the threshold from before the edit, so that the change is the edit's alone."""
        threshold = (before or now).rates.threshold
        if threshold is None or (before and before.matcher != now.matcher):
            return ""
        counts = errors_at(now.genuine, now.imposter, threshold)
        old = errors_at(before.genuine, before.imposter, threshold) if before else counts
        parts = [
            counted(count, f"false {kind}") + f" ({count - was:+,})".replace("-", "−") * (count != was)
            for count, was, kind in zip(counts, old, ("reject", "accept"), strict=True)
        ]
        return f"{', '.join(parts)} at {threshold / (len(now.genuine) - 1):.3f}"

    def _show_settings(self, now: Verification | None) -> None:
        bench = self.bench
        parts = [str(now.matcher if now else bench.matcher)]
        if bench.distortion:
            parts.append(f"what-if on {bench.scope}")
        if now and bench.opening and percent(bench.opening.rates.eer) != percent(now.rates.eer):
            parts.append(f"EER at first {percent(bench.opening.rates.eer)}")
        self.settings.say(" · ".join(parts))

    def _match_again(self) -> None:
        self.bench.live.invalidate()
        self.bench.announce(News.FIGURES)
