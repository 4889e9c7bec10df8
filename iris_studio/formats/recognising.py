"""Which format a file is in."""

import re

from iris_studio.formats.annotations import parse_json
from iris_studio.formats.images import SUFFIXES, suffix
from iris_studio.formats.outside import boundary_table, irisparsenet, irisseg, matlab, osiris, yolo
from iris_studio.formats.reading import Unreadable
from iris_studio.formats.sources import ARCHIVES, SourceFile

_OTHER_FILES = {
    (".sift",): "it holds SIFT features, not boundaries",
    (".npz",): "it is an archive of arrays; save each mask as a .npy or PNG file",
    (".pkl", ".pickle", ".pt", ".pth"): "it holds Python objects, which are never loaded; save masks as .npy or PNG",
    ARCHIVES: "it is an archive; import it by itself",
}
_TEXT = {".csv", ".tsv", ".txt", ".log", ".json", ".xml", ".ini", ".dat", ""}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_JSON_KEYS = {
    "label-studio": r'"original_width"|"result"\s*:\s*\[',
    "coco": r'"categories"|"category_id"',
    "labelme": r'"shapes"',
}
_SNIFFED = 1 << 16


def format_of(file: SourceFile, *, alone: bool, fallback: str | None) -> str:
    """The name of a file's import format. Raises Unreadable, with what the file is, if it has none.

    Parameters
    ----------
    alone : bool
        Whether it is the only file, so that it is looked into whatever its suffix.
    fallback : str or None
        The format to take where the file shows none.
    """
    ending = suffix(file.name)
    if ending in SUFFIXES or ending == ".npy":
        return "masks"
    if ending == ".mat":
        return "masek" if matlab.MASEK_NAME.search(file.name) else "irisseg-cc"
    if osiris.NAME.search(file.name):
        return "osiris"
    if irisseg.NAME.search(file.path):
        return "irisseg"
    for endings, reason in _OTHER_FILES.items():
        if file.name.lower().endswith(endings):
            raise Unreadable(reason)
    if ending in _TEXT | _WORKBOOKS or alone:
        if kind := (ending not in _WORKBOOKS and _annotation_format(file, fallback)) or boundary_table.recognise(file):
            return kind
        if ending in {".csv", ".tsv", *_WORKBOOKS} and not fallback:
            return "csv"
    if fallback:
        return fallback
    raise Unreadable("it is in no known format of boundaries or masks")


def _annotation_format(file: SourceFile, fallback: str | None) -> str | None:
    try:
        text = file.text()
    except Unreadable:
        return None
    ending, head = suffix(file.name), text[:_SNIFFED].lstrip()
    if ending == ".json" or re.match(r"(?:\[\s*)?\{", head):
        if kind := next((kind for kind, keys in _JSON_KEYS.items() if re.search(keys, text)), fallback):
            return kind
        parse_json(text)
        raise Unreadable("it is JSON, but not that of LabelMe, COCO or Label Studio")
    if ending == ".xml" or re.search(r"<annotations[\s>]", head):
        return "cvat"
    if irisparsenet.SECTION.search(head):
        return "irisparsenet"
    return "yolo" if ending == ".txt" and yolo.is_labels(head) else None
