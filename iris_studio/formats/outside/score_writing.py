"""A layer's comparison scores, for pyeer, bob.measure and bob.bio.base."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.tables import table_lines
from iris_studio.formats.writing import ExportSource
from iris_studio.recognition.pairs.protocol import GENUINE, NO_PAIR

PYEER_FILES = ("genuine.txt", "imposter.txt")
SIMILARITY = "Each score is 1 − distance, so higher means more alike. A pair with a failed image has −1."
_BOB_BIO_COLUMNS = b"bio_ref_subject_id,bio_ref_template_id,probe_subject_id,probe_template_id,score\n"


def write_pyeer(source: ExportSource) -> Iterator[tuple[int, bytes]]:
    """Chunks of the genuine file (0) and the imposter file (1). A line has two images' names and their score."""
    yield from ((0, b""), (1, b""))
    names = (" ".join(image.name.replace('"', "'").split()) for image in source.images)
    cells = _objects((f'"{name}" ' if any(mark in name for mark in " ,;|#") else f"{name} ").encode() for name in names)
    for first, second, genuine, scores in _blocks(source):
        for file, chosen in enumerate((genuine, ~genuine)):
            yield file, _joined(cells[first[chosen]], cells[second[chosen]], scores[chosen])


def write_bob(source: ExportSource) -> Iterator[bytes]:
    """bob.measure's two columns: 1 for genuine or −1 for imposter, and the score."""
    labels = _objects([b"-1 ", b"1 "])
    for _, _, genuine, scores in _blocks(source):
        yield _joined(labels[genuine.astype(int)], scores)


def write_bob_bio(source: ExportSource) -> Iterator[bytes]:
    """bob.bio.base's CSV, in which a subject is one eye and a template is one image."""
    yield _BOB_BIO_COLUMNS
    rows = ([eye and eye.label, image.name] for eye, image in zip(source.identities, source.images, strict=True))
    cells = _objects(line.removesuffix(b"\r\n") + b"," for line in table_lines(rows))
    for first, second, _, scores in _blocks(source):
        yield _joined(cells[first], cells[second], scores)


def write_pair_table(names: Sequence[str], title: str, blocks: Iterable[Sequence[np.ndarray]]) -> Iterator[bytes]:
    """CSV that `scores` and `rates` read back. A failed pair's score is blank.

    Parameters
    ----------
    title
        The heading of the scores: `distance` or `similarity`.
    blocks
        Each starts with four arrays: the two images' numbers, whether the pair is genuine, and its score.
    """
    yield f"first,second,genuine,{title}\n".encode()
    cells = _objects(line.removesuffix(b"\r\n") + b"," for line in table_lines([name] for name in names))
    flags = _objects([b"0,", b"1,"])
    for first, second, genuine, scores, *_ in blocks:
        values, which = np.unique(scores, return_inverse=True)
        lines = _objects(b"\n" if math.isnan(value) else b"%r\n" % value for value in values.tolist())
        yield _joined(cells[first], cells[second], flags[genuine.astype(int)], lines[which])


def _objects(cells: Iterable[bytes]) -> np.ndarray:
    return np.array(list(cells), object)


def _joined(*columns: np.ndarray) -> bytes:
    return b"".join(np.column_stack(columns).ravel().tolist())


def _blocks(source: ExportSource) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """The two images of each pair, whether it is genuine, and its score as the end of a line."""
    covered = np.array([entry is not None for entry in source.entries], bool)
    protocol = source.protocol().within(covered)
    counted = protocol.paired
    done, total = 0, sum(protocol.pair_counts())
    failed = counted.copy()

    def sided(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A gallery's image comes first, as the reference."""
        swap = protocol.probes[first]
        genuine = protocol.kinds(first, second, ordered=True) == GENUINE
        return np.where(swap, second, first), np.where(swap, first, second), genuine

    # Scores repeat, so each distinct one is formatted once.
    text: dict[float, bytes] = {}
    for first, second, distances in source.scores():
        kept = counted[first] & counted[second]
        first, second = first[kept], second[kept]
        failed[first] = failed[second] = False
        values, which = np.unique(distances[kept], return_inverse=True)
        lines = _objects(
            text.get(value) or text.setdefault(value, b"%.9g\n" % (1 - value)) for value in values.tolist()
        )
        yield *sided(first, second), lines[which]
        done += len(first)
        source.progress(done, total)
    if not done:
        raise StudioError("There are no scores to export: no two images have both boundaries and a known identity.")
    for image in np.flatnonzero(failed):
        counted[image] = False
        others = np.flatnonzero(counted)
        others = others[protocol.kinds(np.full(len(others), image), others, ordered=True) != NO_PAIR]
        yield *sided(np.full(len(others), image), others), _objects([b"-1\n"] * len(others))
        done += len(others)
        source.progress(done, total)
