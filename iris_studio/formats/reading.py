"""Bytes, text and numbers from users' files."""

import math
import re
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iris_studio.base.errors import StudioError

BLANKS = frozenset({"", "-", "?", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none"})
"""How programs write a missing value, in lower case."""

MAX_FILE_BYTES = 1 << 30
TOO_LARGE = f"it is over the limit of {MAX_FILE_BYTES >> 30} GiB for one file"
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"
_FAILED = re.compile(r"[-+]?inf(?:inity)?|fail\w*|err(?:or)?|ft[acem]|#[\w/]+[!?]", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:([,.])\d{3})(?:\1\d{3})*(?!\1)[.,]\d+")


class Unreadable(StudioError):
    """Why a file or row cannot be used. Whoever catches it knows the name, and adds it."""


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Turn `Unreadable` into a full message."""
    try:
        yield
    except Unreadable as error:
        raise StudioError(f"{name}: {error}.") from error


def read_file(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("it is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise Unreadable(TOO_LARGE)
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(str(error.strerror)) from error


def text_of(data: bytes) -> str:
    return decoded(data)[0]


def decoded(data: bytes) -> tuple[str, str]:
    """The text and its encoding: the one that a byte-order mark names, else UTF-8, else Windows-1252."""
    # This decoder tries the encodings in order. Statistical ones misread short files, even valid UTF-8.
    from bs4.dammit import UnicodeDammit

    if not data.strip(_BYTE_ORDER_MARKS):
        return "", "utf-8"
    found = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
    if found.unicode_markup is None or "\0" in found.unicode_markup:
        raise Unreadable("it is not a text file")
    return found.unicode_markup, str(found.original_encoding)


def is_no_value(cell: str) -> bool:
    """Whether a cell is blank, or is what a program writes in place of a number when it fails."""
    return cell.lower() in BLANKS or bool(_FAILED.fullmatch(cell))


def is_number(text: str) -> bool:
    try:
        number(text)
    except Unreadable:
        return False
    return True


def number(text: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    try:
        value = float(text)
    except ValueError:
        plain = unicodedata.normalize("NFKC", text).replace("−", "-").strip(' "')
        plain = re.sub(r"(?<=\d)[ '](?=\d{3}(?!\d))", "", plain)
        if grouped := _GROUPED.fullmatch(plain):
            plain = plain.replace(grouped[1], "")
        try:
            value = float(plain.replace(",", "."))
        except ValueError:
            value = math.nan
    if not math.isfinite(value):
        raise Unreadable(f"“{text[:40]}” is not a number" if text.strip() else "a number is missing")
    return value
