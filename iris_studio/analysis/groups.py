"""Figures by group as a table of text, for the command line and the window."""

from collections.abc import Sequence

from iris_studio.analysis.intervals import Intervals
from iris_studio.analysis.verification import Verification
from iris_studio.evaluation.rates import far_title, interval_text, percent

Group = tuple[str, Verification, Intervals | None]
"""An attribute's value, with its figures."""


def group_table(attribute: str, groups: Sequence[Group], far: float | None = None) -> list[list[str]]:
    """The headings, and a row for each group. By default the FAR is 0.1%, or 1% if a group has too few pairs for it."""
    rated = [figures for _, figures, _ in groups if figures.rates.eer is not None]
    far = far or (1e-3 if all(figures.frr_at_far(1e-3) is not None for figures in rated) else 1e-2)
    ranked = any(figures.cmc is not None for _, figures, _ in groups)
    rows = [[attribute, "EER", "95% interval", far_title(far), "95% interval", "d′", *["Rank-1"] * ranked]]
    rows[0] += ["Images", "Failed", "Genuine", "Imposter"]
    for value, figures, spans in groups:
        counts = figures.coverage.images, figures.failed, figures.rates.genuine, figures.rates.imposter
        rows.append(
            [
                value,
                *(percent(figures.rates.eer), interval_text(spans.eer if spans else None)),
                *(percent(figures.frr_at_far(far)), interval_text(spans.frr_at_far.get(far) if spans else None)),
                "" if figures.d_prime is None else f"{figures.d_prime:.2f}",
                *[percent(figures.rank_1)] * ranked,
                *(f"{count:,}" for count in counts),
            ]
        )
    return rows
