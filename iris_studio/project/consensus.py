"""Several layers, of annotators or of algorithms, fused into a new one."""

from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import NamedTuple

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, cores, map_threads, silent
from iris_studio.base.processes import worker_processes
from iris_studio.geometry.consensus import fuse_curves, fuse_noise, fuse_pixels
from iris_studio.geometry.raster import Shape
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation, usable
from iris_studio.project.changes import Change
from iris_studio.project.editing import by_copying
from iris_studio.project.image_files import check_images
from iris_studio.project.layers import Layer, Role
from iris_studio.project.project import Project, today
from iris_studio.project.provenance import Provenance, Way

FUSED_BY = ("curves", "pixels")
_WORTH_PROCESSES, _BATCH = 2000, 32

_Case = tuple[dict[str, Entry], Shape]
"""One image's entries by layer, and its size."""


def consensus(
    project: Project,
    layers: Sequence[str],
    into: str,
    *,
    by: str | None = None,
    processes: bool = False,
    progress: Progress = silent,
) -> Change:
    """Add the consensus of two or more layers, and return the change that takes it out again.

    Each image is fused from the layers that have boundaries or a mask for it. A layer that never marks lids, or never
    noise, has no say in those. The new layer can be edited, and is a ground truth if all of its sources are.

    Parameters
    ----------
    layers
        The layers' names.
    into
        The new layer's name.
    by
        `curves` takes the median boundaries and lids. `pixels` also keeps the region that most layers mark. By default
        pixels are used for the images that come with a mask.
    processes
        Lets a large project scale to more cores. The calling script must then guard its `__main__`.
    """
    project.require_writer()
    project.check_new_name(into)
    check_images(project)
    fused = fused_layer(project, layers, into, by, progress, processes=processes)
    return project.apply(Change(f"Fuse {into}", layers={into: fused}))


def fused_layer(
    project: Project,
    layers: Sequence[str],
    into: str,
    by: str | None = None,
    progress: Progress = silent,
    images: Sequence[int] | None = None,
    *,
    processes: bool = False,
) -> Layer:
    """The layer that `consensus` adds, or its part for some images. Any thread may work it out."""
    if isinstance(layers, str) or len(set(layers)) < max(2, len(layers)):
        raise StudioError("A consensus needs two or more different layers.")
    if by not in (None, *FUSED_BY):
        raise StudioError(f"A consensus is by {' or by '.join(FUSED_BY)}, not by “{by}”.")
    contents, entries = project.contents, {name: project.entries(name) for name in layers}
    found = {name: [entry for entry in own if isinstance(entry, Segmentation)] for name, own in entries.items()}
    lidless = {
        name: not any(one.upper_lid or one.lower_lid or one.region for one in own) for name, own in found.items()
    }
    noisy = {name for name, own in found.items() if any(one.noise for one in own)}

    images = range(len(contents.images)) if images is None else images
    apart = processes and cores() > 1 and len(images) >= _WORTH_PROCESSES

    def case(image: int) -> _Case:
        given = {name: entry for name, own in entries.items() if (entry := own[image])}
        return given, (contents.images[image].height, contents.images[image].width)

    def fuse(start: int) -> list[tuple[Entry | None, list[str]]]:
        return call(list(map(case, images[start : start + _BATCH])))

    @cache
    def provenance(names: str, *sources: Provenance) -> Provenance:
        return Provenance(
            Way.CONSENSUS,
            names,
            copied_from=tuple(dict.fromkeys(name for source in sources for name in source.copied_from)),
            from_truth=any(source.from_truth for source in sources),
            scores_seen=any(source.scores_seen for source in sources),
            identities_used=any(source.identities_used for source in sources),
            author=project.author,
            date=today(),
        )

    fuse_all = _Rules(by, lidless, noisy).fuse_all
    with worker_processes(fuse_all) if apart else nullcontext(fuse_all) as call:
        # A second thread for each worker has its next batch ready.
        batches = map_threads(fuse, range(0, len(images), _BATCH), progress, threads=cores() * (1 + apart))
        results, provenances = {}, {}
        with closing(batches):
            for image, (entry, names) in zip(images, chain.from_iterable(batches), strict=True):
                if entry:
                    sources = (by_copying(contents, name, image) for name in names)
                    results[image], provenances[image] = entry, provenance(" + ".join(names), *sources)
    return Layer(
        into,
        Role.GROUND_TRUTH if all(contents.layers[name].role == Role.GROUND_TRUTH for name in layers) else Role.RESULT,
        entries=results,
        provenances=provenances,
        editable=True,
        author=project.author,
        scores_seen=any(map(contents.scores_seen, layers)),
    )


class _Rules(NamedTuple):
    """All that fusing needs to know of the whole layers."""

    by: str | None
    lidless: dict[str, bool]
    noisy: set[str]

    def fuse_all(self, cases: list[_Case]) -> list[tuple[Entry | None, list[str]]]:
        """Each image's entry, and the layers that had a say in it."""
        return [self._fuse(*case) for case in cases]

    def _fuse(self, given: dict[str, Entry], shape: Shape) -> tuple[Entry | None, list[str]]:
        curved = {name: one for name, entry in given.items() if (one := usable(entry))}
        masked = {name: entry for name, entry in given.items() if isinstance(entry, Failure) and entry.region}
        voters = curved | ({} if self.by == "curves" else masked)
        if not voters:
            return (Failure("every layer failed") if given else None), list(given)
        silent_on_lids = [self.lidless[name] for name in voters]
        if self.by == "pixels" or (self.by is None and any(entry.region for entry in voters.values())):
            fused = fuse_pixels(list(voters.values()), silent_on_lids, shape)
        else:
            fused = fuse_curves(list(curved.values()), silent_on_lids)
        if isinstance(fused, Segmentation) and self.noisy:
            marks = [one.noise for name, one in curved.items() if name in self.noisy]
            fused = replace(fused, noise=fuse_noise(marks, shape))
        return fused, list(voters)
