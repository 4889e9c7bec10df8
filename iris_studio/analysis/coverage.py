"""Which of a project's images a figure rests on."""

from dataclasses import dataclass

from iris_studio.base.wording import counted


@dataclass(frozen=True, slots=True)
class Coverage:
    """Numbers of images. One that is left out counts under the first of the five causes that holds."""

    total: int
    failed: int = 0
    """Those among `images` that the layer failed on. They count against it."""
    excluded: int = 0
    uncovered: int = 0
    """Those that a layer was never asked about."""
    unreadable: int = 0
    """Those whose file is missing or damaged, which is no fault of the layer."""
    unidentified: int = 0
    unselected: int = 0
    """Those that the protocol does not speak of. This cause comes before the others."""

    @property
    def images(self) -> int:
        """How many are in the figure."""
        return self.total - self.unselected - self.excluded - self.uncovered - self.unreadable - self.unidentified

    def __str__(self) -> str:
        causes = {
            "outside the protocol": self.unselected,
            "excluded": self.excluded,
            "uncovered": self.uncovered,
            "unreadable": self.unreadable,
            "of unknown identity": self.unidentified,
        }
        left_out = ", ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
        text = f"on {self.images:,} of {counted(self.total, 'image')}"
        return text + f", of which {self.failed:,} failed" * bool(self.failed) + f" ({left_out})" * bool(left_out)
