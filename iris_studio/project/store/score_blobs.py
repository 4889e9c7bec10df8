"""Outside scores as the project keeps them: bytes that a save copies unread, and that are unpacked on first use.

Their rows name images by name and content, and not by number. So adding, removing and merging never rewrite them.
"""

from __future__ import annotations

import hashlib
import io
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.outside.score_data import KINDS, ScoreData
from iris_studio.formats.outside.score_grids import read_arrays
from iris_studio.formats.reading import Unreadable
from iris_studio.project.contents import ScoreSet
from iris_studio.project.store.damage import Damaged, from_json, numbers, require, to_json
from iris_studio.project.store.image_store import ImageStore


@dataclass(frozen=True, eq=False)
class StoredScores:
    data: ScoreData
    images: list[tuple[str, str]]
    """Each row's image: its name, and the SHA-256 of its file."""

    def rows(self, images: Sequence[ImageInfo]) -> np.ndarray:
        """Each image's row, or −1. One with another name still finds its row, if no other has the same bytes."""
        places = {image: row for row, image in enumerate(self.images)}
        rows = [places.pop((image.name, image.digest), -1) for image in images]
        free = {digest: row for (_, digest), row in places.items()}
        claims = Counter(digest for _, digest in places)
        claims.update(image.digest for image, row in zip(images, rows, strict=True) if row < 0)
        for number, image in enumerate(images):
            if rows[number] < 0 and claims[image.digest] == 2:
                rows[number] = free.get(image.digest, -1)
        return np.array(rows, np.int32)

    def packed(self) -> bytes:
        """An .npz file with no times in it, so that equal scores have equal bytes."""
        data, packed = self.data, io.BytesIO()
        arrays = {"values": data.values, "failed": data.failed, "pairs": data.pairs, "images": to_json(self.images)}
        with zipfile.ZipFile(packed, "w") as archive:
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
        return packed.getvalue()


def load_scores(store: ImageStore, about: ScoreSet) -> StoredScores:
    """Raises StudioError if they are damaged. The last ones stay in memory."""
    if (last := store.last_unpacked) and last[0] == about:
        return last[1]
    packed = store.attachment(about.digest)
    try:
        require(hashlib.sha256(packed).hexdigest() == about.digest, "they differ from their digest")
        found = _unpacked(packed, about)
    except (Damaged, Unreadable) as error:
        raise StudioError(
            f"{store.project}: the scores “{about.name}” are damaged ({error}). Remove them, and import them again."
        ) from error
    store.last_unpacked = about, found
    return found


def _unpacked(packed: bytes, about: ScoreSet) -> StoredScores:
    arrays = {name: array for name, array in (read_arrays(packed) or {}).items() if array is not None}
    images = from_json({**arrays}, "images", list[tuple[str, str]])
    values = numbers({**arrays}, "values", (None, None) if about.kind == "embeddings" else (None,), "f")
    failed = numbers({**arrays}, "failed", (len(images),), "b")
    pairs = numbers({**arrays}, "pairs", (len(values) * (about.kind == "pairs"), 2), "i")
    data = ScoreData(about.kind, values, failed, pairs, about.higher_is_alike)
    require(about.kind in KINDS and values.dtype in (np.float32, np.float64), "an unknown kind")
    require(np.isfinite(values).any() and len({*images}) == len(images), "no scores")
    require(((pairs[:, 0] >= 0) & (pairs[:, 0] < pairs[:, 1]) & (pairs[:, 1] < len(images))).all(), "an unknown image")
    if about.kind == "embeddings":
        sound = values[~failed[: len(values)]] if len(values) <= len(failed) else None
        require(sound is not None and np.isfinite(sound).all() and sound.any(axis=1).all(), "unsound embeddings")
    else:
        require(not np.isinf(values).any(), "infinite scores")
    rows = {"embeddings": len(values), "matrix": data.matrix_rows, "pairs": len(images)}[about.kind]
    require(failed[rows:].all() and (about.kind != "matrix" or rows * (rows - 1) == 2 * len(values)), "too few rows")
    return StoredScores(data, images)
