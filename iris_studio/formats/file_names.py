"""The one rule for which image a file or row is about. It never chooses between two candidates."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

NO_IMAGE = "no image has this name"
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,3}$")
_WORD = re.compile(r"\d+|[^\W\d_]+")
_GLUED = re.compile(r"(?<=[a-z]{3})[a-z]\d{3,}[a-z_]")
_DIGIT = re.compile(r"\d")
_DIGITS = re.compile(r"\d+")
_IIT_DELHI = re.compile(r"(?:.*/)?(\d{3})/(\d\d)(?:_[lr])?")
_UPLOADED = re.compile(r"[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})?(?:-|__)(?=.)")
"""Label Studio puts a hash before a name."""
_EXPORTED = re.compile(r"(?:_(?:jpe?g|png|bmp|tiff?|pgm|webp|jfif))*\.rf\.[0-9a-z]{16,}")
"""Roboflow puts the old extension and a hash after it."""
_AFFIX_WORDS = 8
_DISTINCTIVE = 6
"""A name this long does not turn up inside another by chance."""


class Match(NamedTuple):
    image: int
    depth: int
    """How many of the image's folders the path names too."""
    affix: str = ""
    """What the name holds before and after the image's, in lower case."""


class _Reading(NamedTuple):
    """A name, read as an image's name between a prefix and a suffix."""

    prefix: str
    core: str
    suffix: str


def match_names(paths: Sequence[str], images: Sequence[str]) -> list[Match | str]:
    """For each path, its image or the reason why it has none."""
    index = _Index(images)
    split = [_split(path) for path in paths]
    # Eight digits alone may be a date.
    uploaded = any(_UPLOADED.match(name) and not name[:8].isdigit() for _, name in split)
    split = [index.unhashed(folders, name, uploaded=uploaded) for folders, name in split]
    readings = [index.readings(name) for _, name in split]
    affixes = Counter((reading.prefix, reading.suffix) for options in readings for reading in options)

    def match(path: str, folders: tuple[str, ...], options: list[_Reading]) -> Match | str:
        if path in index.exact:
            return Match(index.exact[path], len(folders))
        # Digits in an affix may be what tells two images apart, as in `7_2` beside the image `7`.
        results = {
            index.look_up(folders, core, f"{prefix} {suffix}".strip())
            for prefix, core, suffix in options
            if not _DIGIT.search(prefix + suffix)
            or len(core) >= _DISTINCTIVE
            or affixes[prefix, suffix] > max(1, len(paths) / 2)
        }
        if len(results) > 1:
            return "it holds the names of several images"
        return results.pop() if results else NO_IMAGE

    return [match(path, folders, options) for path, (folders, _), options in zip(paths, split, readings, strict=True)]


def closest(claims: Sequence[tuple[int, Match]]) -> dict[int, list[int]]:
    """Of (key, match) claims, the keys with the best claim to each image: a path outranks a bare name."""
    depths: dict[int, int] = defaultdict(int)
    for _, (image, depth, _) in claims:
        depths[image] = max(depths[image], depth)
    best = defaultdict(list)
    for key, (image, depth, _) in claims:
        if depth == depths[image]:
            best[image].append(key)
    return best


def folded(path: str) -> str:
    """A path as file systems that ignore letter case and Unicode form compare it."""
    return unicodedata.normalize("NFC", path).casefold()


def _split(path: str) -> tuple[tuple[str, ...], str]:
    parts = [part for part in folded(path.strip()).replace("\\", "/").split("/") if part not in ("", ".")] or [""]
    return tuple(parts[:-1]), parts[-1]


def _plain(stem: str) -> str:
    """A name less the punctuation that web tools rewrite."""
    return re.sub(r"[\W_]+", "_", stem).strip("_")


def _shape(name: str) -> str:
    return _DIGITS.sub("0", name)


def _are_siblings(first: str, second: str) -> bool:
    """Whether two folders are of one series, as `001` and `002` are, but not `001` and `2024`."""
    padded = re.search(r"(?<!\d)0\d", f"{first} {second}")
    numbered = _shape(first) == _shape(second) and (len(first) == len(second) or not padded)
    return numbered or {first, second} in ({"l", "r"}, {"left", "right"})


class _Index:
    def __init__(self, images: Sequence[str]) -> None:
        self.images = images
        self.exact = {name: image for image, name in enumerate(images)}
        self.folders: list[tuple[str, ...]] = []
        self.by_tail: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self.shapes = set()
        for image, path in enumerate(images):
            folders, name = _split(path)
            stem = _EXTENSION.sub("", name)
            self.folders.append(folders)
            self.shapes |= {_shape(stem), _shape(name)}
            for start in range(len(folders) + 1):
                for last in {name, stem}:
                    self.by_tail[(*folders[start:], last)].append(image)
        self.folder_names = {folder for folders in self.folders for folder in folders}
        aliases: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for image, path in enumerate(images):
            for alias in self._aliases(*_split(path)):
                if (alias,) not in self.by_tail:
                    aliases[(alias,)].append(image)
                    self.shapes.add(_shape(alias))
        self.by_tail = {**self.by_tail, **aliases}

    @staticmethod
    def _aliases(folders: tuple[str, ...], name: str) -> Iterator[str]:
        """The names that an image goes by where its folders were flattened, or its punctuation rewritten."""
        stem = _EXTENSION.sub("", name)
        yield _plain(stem)
        for start in range(max(0, len(folders) - 3), len(folders)):
            yield "_".join((*folders[start:], stem))
        if capture := _IIT_DELHI.fullmatch("/".join((*folders, stem))):
            # In IRISSEG's names, A and B stand for the first and the second five captures, not for the eyes.
            yield f"{capture[1]}-{'a' if int(capture[2]) <= 5 else 'b'}_{capture[2]}"

    def unhashed(self, folders: tuple[str, ...], name: str, *, uploaded: bool) -> tuple[tuple[str, ...], str]:
        """A file's folders and name from before a web tool renamed it. The tool's own folders say nothing."""
        bare = _EXPORTED.sub("", name)
        if uploaded and (prefix := _UPLOADED.match(bare)):
            bare = bare[prefix.end() :]
        # The project's images may be the tool's own copies, with the hash in their names.
        if bare == name or any(len(each.core) >= 8 and each.core not in bare for each in self.readings(name)):
            return folders, name
        return (), bare if self.readings(bare) else _plain(_EXTENSION.sub("", bare))

    def readings(self, name: str) -> list[_Reading]:
        """The longest runs of whole words that name an image."""
        stem = _EXTENSION.sub("", name)
        for whole in (name, stem):
            if (whole,) in self.by_tail:
                return [_Reading("", whole, "")]
        words = [word.span() for word in _WORD.finditer(stem[:255])]
        # A prefix may run straight into a name that starts with one letter, as in `maskS1001L01`.
        glued = (run.start() for run in _GLUED.finditer(stem[:255]))
        starts = sorted({0, *(start for start, _ in words[:_AFFIX_WORDS]), *islice(glued, 1)})
        # Names may end in a bracket, as `eye (2)` does.
        ends = sorted({len(stem), *(end + (stem[end : end + 1] == ")") for _, end in words[-_AFFIX_WORDS:])})
        spans = [(start, end) for start in starts for end in ends if start < end and (stem[start:end],) in self.by_tail]

        def inside_a_longer_name(start: int, end: int) -> bool:
            """Also a name of the images' form: it is that of an image which the project lacks."""
            around = (stem[first:last] for first in starts if first <= start for last in ends if last >= end)
            return any(len(text) > end - start and _shape(text) in self.shapes for text in around)

        return [_Reading(stem[:a], stem[a:b], stem[b:]) for a, b in spans if not inside_a_longer_name(a, b)]

    def look_up(self, folders: tuple[str, ...], name: str, affix: str) -> Match | str:
        depth, found = 0, self.by_tail[(name,)]
        while depth < len(folders) and (deeper := self.by_tail.get((*folders[-depth - 1 :], name))):
            depth, found = depth + 1, deeper
        theirs = folders[-depth - 1] if depth < len(folders) else ""
        own = self.folders[found[0]]
        differs = theirs and depth < len(own) and theirs not in own
        if differs and (_are_siblings(theirs, own[-depth - 1]) or (len(found) == 1 and theirs in self.folder_names)):
            return f"{NO_IMAGE} in the folder {theirs}"
        if len(found) > 1:
            # Of `a/x` and `b/a/x`, the path `masks/a/x` holds the whole of the first.
            whole = [image for image in found[:8] if len(self.folders[image]) == depth]
            if len(whole) != 1 or theirs in self.folder_names:
                return f"it could be {self.images[found[0]]} or {self.images[found[1]]}"
            found = whole
        return Match(found[0], depth, affix)
