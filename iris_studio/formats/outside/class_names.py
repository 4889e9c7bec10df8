"""The files beside YOLO labels or class masks that name the classes."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from iris_studio.formats.annotations import structure_of
from iris_studio.formats.folders import Skipped
from iris_studio.formats.reading import Unreadable, read_file
from iris_studio.formats.sources import SourceFile

NAME = re.compile(
    r"(?:^|/)(?:[^/]*\.(?:ya?ml|names)|(?:classes|class_names|labelmap)\.txt|_classes\.csv)$", re.IGNORECASE
)
_USUAL = ("classes.txt", "data.yaml", "dataset.yaml", "labelmap.txt")
_COLOURED = re.compile(r"(.+?):(\d{1,3}),(\d{1,3}),(\d{1,3}):.*")
_NUMBERED = re.compile(r"(\d{1,9})\s*[,;:\s]\s*(\S.*)")


def beside(path: Path) -> list[SourceFile]:
    """The nearest files of class names above a file or folder, as `data.yaml` is above `train/labels`."""
    for folder in path.absolute().parents[:3]:
        if found := [folder / name for name in _USUAL if (folder / name).is_file()]:
            return [SourceFile(file.name, file.as_posix(), partial(read_file, file)) for file in found]
    return []


def read(files: Sequence[SourceFile], skipped: list[Skipped]) -> dict[int, str]:
    """Each class's name by its number, and by its colour as 0xRRGGBB, where the files agree on it."""
    names: dict[int, set[str]] = {}
    for file in files:
        read_names = _from_yaml if file.name.lower().endswith((".yaml", ".yml")) else _from_lines
        try:
            with structure_of("a list of class names"):
                for value, name in read_names(file.text()).items():
                    names.setdefault(value, set()).add(name)
        except Unreadable as error:
            skipped.append(Skipped(file.name, str(error)))
    return {value: found.pop() for value, found in names.items() if len(found) == 1}


def _from_yaml(text: str) -> dict[int, str]:
    import yaml

    try:
        names = yaml.load(text, yaml.BaseLoader)["names"]  # Plain text, lists and mappings only.
    except (yaml.YAMLError, RecursionError) as error:
        raise Unreadable(f"it is not valid YAML ({' '.join(str(error).split())[:120]})") from error
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(value): name for value, name in pairs if isinstance(name, str)}


def _from_lines(text: str) -> dict[int, str]:
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    if numbered := [found for line in lines if (found := _NUMBERED.fullmatch(line))]:
        return {int(found[1]): found[2] for found in numbered}
    names = dict(enumerate(lines))
    for index, line in enumerate(lines):
        if found := _COLOURED.fullmatch(line):
            names[index] = names[int(found[2]) << 16 | int(found[3]) << 8 | int(found[4])] = found[1]
    return names
