"""Imported boundaries that describe another image, as when a database's files were renumbered."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Role
from iris_studio.project.store.image_store import ImageStore
from iris_studio.review.rules.measures import measure
from iris_studio.review.rules.reasons import Finding, Reason, median_and_spread, short_name

_NO_EDGE, _FAINT_EDGE, _GOOD_EDGE = 0.2, 0.7, 0.55
"""Shares of the usual edge."""
_NEIGHBOURS = 6
_MOST_SEARCHES, _MOST_SWAPS = 30, 12
_LEAST_FOUND = 1 / 3


def misplaced_findings(
    store: ImageStore, contents: Contents, layer: str, measures: np.recarray, plausible: np.ndarray, progress: Progress
) -> Iterator[Finding]:
    """Boundaries of a `plausible` shape that lie on no edge. The worst are tried on other images."""
    *edits, source = contents.lineage(layer)
    pupil, limbus = median_and_spread(measures.pupil_edge)[0], median_and_spread(measures.limbus_edge)[0]
    if "method" in source.settings or source.editable or not (pupil > 0 and limbus > 0):
        return
    adrift = plausible & (measures.pupil_edge < _NO_EDGE * pupil) & (measures.limbus_edge < _FAINT_EDGE * limbus)
    adrift[[image for edited in edits for image in edited.entries if edited.holds(image)]] = False
    suspects = sorted(np.flatnonzero(adrift).tolist(), key=lambda image: measures.pupil_edge[image])

    searched = suspects[:_MOST_SEARCHES]

    def owner(image: int) -> int | None:
        entry, fits = contents.entry(layer, image), {}
        assert isinstance(entry, Segmentation)
        curves = Segmentation(entry.pupil, entry.limbus)
        neighbours = range(max(image - _NEIGHBOURS, 0), min(image + _NEIGHBOURS + 1, len(contents.images)))
        for other in (*neighbours, *searched[:_MOST_SWAPS]):
            with suppress(StudioError):
                tried = measure(store.pixels(contents, other), curves)
                best = np.clip(tried.best_edge, _GOOD_EDGE * limbus, limbus)
                if min(tried.pupil_edge / pupil, tried.limbus_edge / best) > _GOOD_EDGE:
                    fits[other] = tried.pupil_edge
        return max(fits, key=fits.__getitem__, default=None)

    found = zip(searched, map_threads(owner, searched, progress), strict=True)
    owners = {image: other for image, other in found if other is not None}
    # An algorithm misses an eye by itself, and its miss may fit another image by chance. A person does neither.
    if source.role != Role.GROUND_TRUTH and _LEAST_FOUND * len(searched) > len(owners):
        return
    for image in suspects:
        if image in owners:
            text = f"Boundaries fit {short_name(contents, owners[image], image)}, not this image."
            yield Finding(image, 4, Reason("misplaced", text, (owners[image],)))
        else:
            yield Finding(image, 3, Reason("misplaced", "Boundaries miss this eye. Another image's?"))
