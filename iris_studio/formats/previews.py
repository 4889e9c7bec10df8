"""A table's first rows and the likeliest roles of its columns, for the user to correct."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from iris_studio.formats.columns import AmbiguousColumns, Preview, match_rows
from iris_studio.formats.label_table import choose_identity, label_columns
from iris_studio.formats.outside.boundary_columns import boundary_columns, choose_curves
from iris_studio.formats.outside.score_columns import choose_pairs, choose_score, score_columns
from iris_studio.formats.reading import Unreadable, naming, read_file


def preview_table(
    path: Path, kind: Literal["boundaries", "identities", "scores"], names: Sequence[str] = ()
) -> Preview:
    """The preview of any table, however little of it is understood. `names` are those of the project's images."""
    opened = {"boundaries": boundary_columns, "identities": label_columns, "scores": score_columns}[kind]
    with naming(path):
        columns = opened(path.name, read_file(path))
    if kind != "scores":
        with suppress(AmbiguousColumns, Unreadable):
            match_rows(columns, columns.table.rows(), names)
    with suppress(AmbiguousColumns, Unreadable):
        if kind == "boundaries":
            choose_curves(columns)
        elif kind == "identities":
            choose_identity(columns)
        else:
            choose_score(columns)
            choose_pairs(columns)
    return columns.preview()
