"""Images that are in a project twice: the same file, or the same picture saved again."""

from collections.abc import Iterator

import cv2
import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.pixels import to_grey
from iris_studio.project.contents import Contents
from iris_studio.project.store.image_store import ImageStore
from iris_studio.recognition.pairs.protocol import members_of
from iris_studio.recognition.pairs.reducers import Tally
from iris_studio.review.rules.reasons import FIRST, FURTHER, MOST_RELATED, Finding, Reason, short_name

_SAME_PICTURE = 0.04
"""The most that saving again changes the pixels, as a root mean square, in standard deviations of the image."""
_PATIENCE = 20
"""The search of the closest pairs ends after so many in a row that are different pictures."""


def duplicate_findings(store: ImageStore, contents: Contents, tally: Tally) -> Iterator[Finding]:
    for copies in members_of(image.digest for image in contents.images).values():
        for image in copies if len(copies) > 1 else ():
            others = tuple(other for other in copies[: MOST_RELATED + 1] if other != image)
            more = f" and {len(copies) - 2} more" if len(copies) > 2 else ""
            yield Finding(image, FIRST if image == copies[1] else FURTHER, _reason(contents, image, others, more))
    for first, second in _saved_again(store, contents, tally):
        yield Finding(first, FURTHER, _reason(contents, first, (second,), " in all but its bytes"))
        yield Finding(second, FIRST, _reason(contents, second, (first,), " in all but its bytes"))


def _reason(contents: Contents, image: int, others: tuple[int, ...], detail: str) -> Reason:
    text = f"Duplicate of {short_name(contents, others[0], image)}{detail}"
    if (identity := contents.identities[others[0]]) and identity != contents.identities[image]:
        text += f", filed under {identity.label}"
    return Reason("duplicate", f"{text}.", others)


def _saved_again(store: ImageStore, contents: Contents, tally: Tally) -> Iterator[tuple[int, int]]:
    pairs, misses = np.concatenate([tally.genuine_pairs, tally.closest]), 0
    for pair in pairs[np.argsort(pairs[:, 2], kind="stable"), :2]:
        first, second = sorted(pair.tolist())
        if contents.images[first].digest == contents.images[second].digest:
            continue
        if _same_picture(store, contents, first, second):
            misses = 0
            yield first, second
        elif (misses := misses + 1) == _PATIENCE:
            return


def _same_picture(store: ImageStore, contents: Contents, *images: int) -> bool:
    try:
        first, second = (to_grey(store.pixels(contents, image)) for image in images)
    except StudioError:
        return False
    return first.shape == second.shape and cv2.norm(first, second) <= _SAME_PICTURE * first.std() * first.size**0.5
