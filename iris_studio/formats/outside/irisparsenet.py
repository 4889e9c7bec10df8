"""IrisParseNet's `.ini` files: a circle or an ellipse each for `[iris]` and `[pupil]`."""

import configparser
import re

from iris_studio.formats.claims import Claim, Parts, ReaderOutput
from iris_studio.formats.curves import ellipse
from iris_studio.formats.reading import Unreadable, number
from iris_studio.formats.sources import SourceFile

SECTION = re.compile(r"\[(?:iris|pupil)\]", re.IGNORECASE)


def read(file: SourceFile) -> ReaderOutput:
    text = file.text()
    start = SECTION.search(text)
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        lines = text[start.start() if start else 0 :].lower().splitlines()
        parser.read_file((line.strip() for line in lines), file.name)
    except configparser.Error as error:
        raise Unreadable(f"it is not a valid .ini file ({' '.join(str(error).split())[:120]})") from error
    parts: Parts = {}
    try:
        for section, name in (("pupil", "pupil"), ("iris", "limbus")):
            given = parser[section]
            if given.get("exist") in ("false", "0", "no"):
                parts["failure"] = f"the file says that there is no {section}"
                continue
            # The long radius lies along the angle, which runs clockwise like ours.
            is_ellipse = "long_radius" in given and "radius" not in given
            size = ("long_radius", "short_radius", "rad_phi") if is_ellipse else ("radius", "radius")
            parts[name] = ellipse(*(number(given[key]) for key in ("center_x", "center_y", *size)))
    except KeyError as error:
        raise Unreadable(f"it lacks “{error.args[0]}”") from error
    yield Claim(file.path, file.name, parts)
