"""The option that says what a table's columns hold."""

import re
from typing import Annotated

from iris_studio.base.errors import StudioError
from iris_studio.cli.signatures import Option

ColumnsOption = Annotated[
    str | None,
    Option(metavar="ROLE=COLUMN,…", help="What a table's columns hold, each by its heading or its number."),
]


def parse_columns(option: str | None) -> dict[str, str] | None:
    """The column of each role in `--columns`. A heading may hold commas, and `ROLE=` leaves a role unfilled."""
    if option is None:
        return None
    columns: dict[str, str] = {}
    for part in re.split(r",(?=\s*[\w-]+\s*=)", option.strip(", ")):
        role, equals, column = (text.strip() for text in part.partition("="))
        if not (role and equals):
            raise StudioError(f"--columns takes ROLE=COLUMN,…, such as image=file,subject=2, and not “{part}”.")
        if columns.setdefault(role, column) != column:
            raise StudioError(f"--columns gives “{role}” two columns.")
    return columns
