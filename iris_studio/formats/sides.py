"""Left and right, as people write them in cells, folders and file names."""

import re
from collections.abc import Sequence

from iris_studio.formats.tables import heading

_WORDS = {
    "L": "l|lt|left|os|links|gauche|izq|izquierd[ao]|esquerd[ao]|sinistr[ao]|左",
    "R": "r|rt|right|od|rechts|droite?|der|derech[ao]|direit[ao]|destr[ao]|右",
}
_SIDE = re.compile("(?:eye|iris)?(?:{})(?:eyes?|iris|眼)?".format("|".join(f"(?P<{k}>{v})" for k, v in _WORDS.items())))
_LETTERS = re.compile(r"[^\W\d_]+")
_LAST_WORD = re.compile(r"[^\W\d_]+(?:[-_ ](?:eyes?|iris))?$")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_MIRRORED = (("left", "right"), ("l", "r"))


def side_of(text: str) -> str | None:
    """`L` or `R`, if the text is a word for one."""
    found = _SIDE.fullmatch(heading(text))
    return found.lastgroup if found else None


def sides_in(names: Sequence[str]) -> list[set[str]]:
    """The sides that each path speaks of: its folders, else its file name.

    Beside the usual words, any two count that differ only in an l and an r at one end, such as `LI` and `RI`.
    """
    split = [_CAMEL.sub(" ", name).lower().split("/") for name in names]
    files = [_LETTERS.findall(file.rpartition(".")[0] or file) for *_, file in split]
    # Only the end of a folder's name counts, as in `7_left`, and not `run_r2`.
    folders = [[end[0] for folder in path[:-1] if (end := _LAST_WORD.search(folder))] for path in split]
    vocabulary = {word for words in files + folders for word in words}
    sides = {word: {side} if (side := side_of(word)) else set() for word in vocabulary}
    for word in {word for words in files for word in words if len(word) > 1}:
        for left, right in _MIRRORED:
            for mirrored in (right + word.removeprefix(left), word.removesuffix(left) + right):
                if len(mirrored) - len(word) == len(right) - len(left) and mirrored in sides:
                    sides[word].add("L")
                    sides[mirrored].add("R")
    return [
        {side for word in folder for side in sides[word]} or {side for word in file for side in sides[word]}
        for folder, file in zip(folders, files, strict=True)
    ]
