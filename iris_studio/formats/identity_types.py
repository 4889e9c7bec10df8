"""What a project keeps of whose eye each image shows. `identities` finds that out."""

import re
from dataclasses import dataclass

from iris_studio.base.wording import counted

_SIDED = re.compile(r"(.*\d)([LR])", re.DOTALL)


@dataclass(frozen=True, order=True, slots=True)
class Identity:
    subject: str
    eye: str
    """`L`, `R`, another name, or empty where `subject` is one eye already."""

    @property
    def label(self) -> str:
        joined = self.subject + self.eye
        reads_back = self.eye in ("L", "R") if _SIDED.fullmatch(joined) else not self.eye
        return joined if reads_back else f"{self.subject}:{self.eye}"


Attribute = str | float | None
"""What is known of an image besides its identity, such as its session. None where it is not known."""


@dataclass(frozen=True)
class IdentityRule:
    """How a project's identities were found, so that images added later get theirs alike. Fields are JSON values."""

    preset: str | None = None
    pattern: str | None = None
    guessed: bool = True
    """True unless the user stated the rule. Guessed identities are tested against the scores."""
    table: str | None = None
    """An absolute path."""
    columns: dict[str, str | int] | None = None


def describe_identities(identities: list[Identity | None]) -> str:
    unknown = f", {count:,} of unknown identity" if (count := identities.count(None)) else ""
    return f"{counted(len(identities), 'image')} of {counted(len(set(identities) - {None}), 'eye')}{unknown}"
