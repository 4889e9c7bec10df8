"""Which columns of a table hold which curves, and in which units."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache, partial

from iris_studio.formats.claims import BOUNDARIES, LIDS
from iris_studio.formats.columns import IMAGE_HEADINGS, Columns, StatedColumns, role_by_heading
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.reading import BLANKS, Unreadable, is_number, number
from iris_studio.formats.tables import Row, heading

CURVES = {
    "pupil": "pupil(?:lary)?|pup|inner",
    "limbus": "limbus|limbic|limbal|iris|outer|sclera",
    "upper_lid": "(?:upper|top)(?:eye)?(?:lid)?",
    "lower_lid": "(?:lower|bottom)(?:eye)?(?:lid)?",
    "origin": "origin",
}
_CENTRE = "(?:c|cent(?:re|er|roid)|pos(?:ition)?|coord(?:inate)?|0)?"
_ANGLE = "(?:angle|tilt|rot(?:ation)?|theta|phi|alpha|orientation|θ|φ)(?:angle)?(?:in)?"
_FIELDS = {
    "x": f"{_CENTRE}(?:x|col(?:umn)?){_CENTRE}",
    "y": f"{_CENTRE}(?:y|row){_CENTRE}",
    "r": "r|rad|radius",
    "diameter": "d|dia|diam|diameter",
    "a": "(?:semi(?:axis)?)?a|(?:r|radius)x|semimajor(?:axis)?|(?:major|long)radius|r(?:adius)?major",
    "b": "(?:semi(?:axis)?)?b|(?:r|radius)y|semiminor(?:axis)?|(?:minor|short)radius|r(?:adius)?minor",
    "c": "c",
    "width": "w|width",
    "height": "h|height",
    "angle": _ANGLE,
    "angle_deg": f"{_ANGLE}deg(?:rees?)?",
    "angle_rad": f"{_ANGLE}rad(?:ians?)?",
    "contour": "contour",
    "spline": "spline",
}
_FILLER = re.compile(
    r"^(?:pred(?:icted)?|gt|true|manual)|boundary|circle|ellipse|"
    r"(?<=.)(?:in)?(?:px|pix|pixels?|norm(?:ali[sz]ed)?|rel(?:ative)?)$"
)
_SIZES = (("a", "b"), ("width", "height"), ("r",), ("diameter",))
_ANGLES = ("angle_rad", "angle_deg", "angle")
_LENGTHS = ("r", "diameter", "a", "b")
_SIDES = ("width", "height")
_OTHER_HEADINGS = IMAGE_HEADINGS | {
    "confidence": "conf(?:idence)?",
    "failure": "failure",
    "provenance": "provenance",
    "region_mask": "regionmask",
    "noise_mask": "noisemask",
    "region_curves": "regioncurves",
    "image_width": "(?:image|img)w(?:idth)?|width",
    "image_height": "(?:image|img)h(?:eight)?|height",
}
_other_role = role_by_heading(_OTHER_HEADINGS)
_field_of = role_by_heading(_FIELDS)
_ROLES = [
    *IMAGE_HEADINGS,
    *(f"{curve}_{field}" for curve in BOUNDARIES for field in _FIELDS if field not in ("c", "spline")),
    *(f"{lid}_{field}" for lid in LIDS for field in (*"abcxyr", "spline")),
    *("origin_x", "origin_y"),
    *(role for role in _OTHER_HEADINGS if role not in IMAGE_HEADINGS),
    *(f"{curve}_{field}_of_{side}" for curve in BOUNDARIES for field in _LENGTHS for side in _SIDES),
]
_EXAMPLE = "image=1,pupil_x=2,pupil_y=3,pupil_r=4,limbus_x=5,limbus_y=6,limbus_r=7"


def boundary_columns(name: str, data: bytes, stated: StatedColumns | None = None) -> Columns:
    columns = Columns(name, data, _ROLES, _role_of, stated)
    if {"ro", "or"} & {*map(heading, columns.table.headings)}:
        # Beside an o for outer, i is not the iris but the inner boundary.
        return Columns(name, data, _ROLES, partial(_role_of, initials="io"), stated)
    return columns


def names_boundaries(columns: Columns) -> bool:
    """Whether the headings give a centre or a contour, and something of both boundaries."""
    roles = [role for role, found in columns.headed.items() if found]
    both = all(any(role.startswith(curve) for role in roles) for curve in BOUNDARIES)
    return both and any(role.endswith(("_x", "_contour")) or role == "x" for role in roles)


def is_usit_log(columns: Columns) -> bool:
    return {"filename", "innerx", "outerx"} <= {*map(heading, columns.table.headings)}


def choose_curves(columns: Columns) -> None:
    """Fill the roles of all but the image's column, or stop where the boundaries have no one reading."""
    for role in _ROLES:
        if not role.startswith(BOUNDARIES) and role not in IMAGE_HEADINGS:
            columns.take(role)
    for curve in BOUNDARIES:
        for field in ("x", "y", "contour"):
            columns.take(f"{curve}_{field}")
        stated = {role.partition("_of_")[0] for role in columns.chosen}
        sizes = [[f"{curve}_{field}" for field in size] for size in _SIZES]
        for size in [size for size in sizes if stated & {*size}] or sizes:
            if all(role in stated or columns.headed[role] for role in size):
                for role in {*size} - stated:
                    columns.take(role)
    for curve, other in (BOUNDARIES, BOUNDARIES[::-1]):
        _complete(columns, curve, other)


def choose_units(columns: Columns, rows: Sequence[Row], images: Sequence[ImageInfo]) -> bool:
    """Whether the coordinates are fractions of the image's sides. Stops at a length or an angle of no one unit."""

    def numbers(role: str) -> list[float]:
        cells = (row.cells[columns.chosen[role]] for row in rows if role in columns.chosen and not row.fault)
        return [number(cell) for cell in cells if is_number(cell)]

    centres = [value for curve in BOUNDARIES for field in "xy" for value in numbers(f"{curve}_{field}") if value > 0]
    fractions = 2 * sum(value <= 1 for value in centres) > len(centres)
    lengths = [role for curve in BOUNDARIES for field in _LENGTHS if (role := f"{curve}_{field}") in columns.chosen]
    if fractions and lengths and any(image.width != image.height for image in images):
        options = (
            ",".join(f"{role}_of_{side}={columns.handle(columns.chosen[role])}" for role in lengths) for side in _SIDES
        )
        doubt = "its coordinates are not in pixels but run from 0 to 1, and a radius may be a fraction of either side"
        columns.ask(f"{doubt} of the image", *options)
    angles = [role for curve in BOUNDARIES if (role := f"{curve}_angle") in columns.chosen]
    largest = max((abs(value) for role in angles for value in numbers(role)), default=0)
    if 0 < largest <= 2 * math.pi + 0.01 and not is_usit_log(columns):
        options = (
            ",".join(f"{role}_{unit}={columns.handle(columns.chosen[role])}" for role in angles)
            for unit in ("rad", "deg")
        )
        columns.ask(f"no tilt is larger than {largest:.3g}, so they may be in radians or in degrees", *options)
    return fractions


def curve_fields(columns: Columns, row: Row) -> dict[str, dict[str, str]]:
    """The cells of each curve that a row gives more of than a shared centre or tilt, by field."""
    fields: dict[str, dict[str, str]] = {}
    for role, column in columns.chosen.items():
        if (part := _curve_and_field(role)) and (cell := row.cells[column]).lower() not in BLANKS:
            fields.setdefault(part[0], {})[part[1]] = cell
    return {curve: cells for curve, cells in fields.items() if {*cells} - {*_ANGLES}}


@cache
def _curve_and_field(role: str) -> tuple[str, str] | None:
    return next(((curve, role.removeprefix(f"{curve}_")) for curve in CURVES if role.startswith(curve)), None)


def _complete(columns: Columns, curve: str, other: str) -> None:
    """Give a boundary the centre and the tilt that it shares, if it has none of its own."""
    own = {role.removeprefix(f"{curve}_").partition("_of_")[0] for role in columns.chosen if role.startswith(curve)}
    numeric = [column for column in columns.unused() if columns.is_numeric(column) and not columns.is_index(column)]
    unknown = [column for column in numeric if not _role_of(columns.table.headings[column])]
    strays = [column for column in unknown if re.search(CURVES[curve], heading(columns.table.headings[column]))]
    if not any(own >= {*size} for size in (*_SIZES, ["contour"])):
        if len(numeric) + len(columns.chosen) < 4:
            raise Unreadable("it has no columns of boundaries, such as pupil_x, pupil_y, pupil_r and limbus_x")
        columns.ask(f"no column is known to hold the {curve}'s radius in pixels", _EXAMPLE)
    if own & {"a", "width"} and not any(role in columns.stated for role in (f"{curve}_{each}" for each in _ANGLES)):
        # Its own tilt comes before one that both boundaries share.
        headed = [
            (field, found) for name in (f"{curve}_", "") for field in _ANGLES if (found := columns.headed[name + field])
        ]
        if headed:
            columns.take(f"{curve}_{headed[0][0]}", headed[0][1])
        elif doubtful := strays + [at for field in _ANGLES for at in columns.headed[f"{other}_{field}"]]:
            title, handle = columns.title(doubtful[0]), columns.handle(doubtful[0])
            columns.ask(f"{title} may be the {curve}'s tilt", f"{curve}_angle={handle}", f"{curve}_angle=")
    for field in "xy" if own != {"contour"} else "":
        shared = [columns.chosen[role]] if (role := f"{other}_{field}") in columns.chosen and not unknown[1:] else []
        if not columns.take(f"{curve}_{field}", [] if strays[1:] else columns.headed[field] or shared):
            columns.ask(f"no column is known to hold the {field} of the {curve}'s centre", _EXAMPLE)


@lru_cache(maxsize=1024)
def _role_of(text: str, initials: str = "pil") -> str | None:
    """A heading's role, or a bare field such as `x` if it names no curve. The first initial is the pupil's."""
    if role := _other_role(text):
        return role
    name = _FILLER.sub("", heading(text.replace("°", "deg")))
    for curve, words in CURVES.items():
        rest, found = re.subn(words, "", name, count=1)
        if found and f"{curve}_{_field_of(rest)}" in _ROLES:
            return f"{curve}_{_field_of(rest)}"
    if field := _field_of(name.removeprefix("eye")):
        return field if field in ("x", "y", *_ANGLES) or len(name) == 1 else None
    for initial, rest in ((name[:1], name[1:]), (name[-1:], name[:-1])):
        if initial in initials and rest in ("x", "y", "r", "cx", "cy", "xc", "yc"):
            return f"{BOUNDARIES[initial != initials[0]]}_{_field_of(rest)}"
    return None
