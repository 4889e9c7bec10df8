"""Several layers, of annotators or of algorithms, fused into a new one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.geometry.consensus import fuse_curves, fuse_noise, fuse_pixels
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation, usable
from iris_studio.project.changes import Change
from iris_studio.project.editing import by_copying
from iris_studio.project.image_files import check_images
from iris_studio.project.layers import Layer, Role
from iris_studio.project.project import Project, today
from iris_studio.project.provenance import Provenance, Way

FUSED_BY = ("curves", "pixels")


def consensus(
    project: Project, layers: Sequence[str], into: str, *, by: str | None = None, progress: Progress = silent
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
    """
    project.require_writer()
    project.check_new_name(into)
    check_images(project)
    return project.apply(Change(f"Fuse {into}", layers={into: fused_layer(project, layers, into, by, progress)}))


def fused_layer(
    project: Project,
    layers: Sequence[str],
    into: str,
    by: str | None = None,
    progress: Progress = silent,
    images: Sequence[int] | None = None,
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

    def fuse(image: int) -> tuple[Entry | None, list[str]]:
        shape = contents.images[image].height, contents.images[image].width
        given = {name: entry for name, own in entries.items() if (entry := own[image])}
        curved = {name: one for name, entry in given.items() if (one := usable(entry))}
        masked = {name: entry for name, entry in given.items() if isinstance(entry, Failure) and entry.region}
        voters = curved | ({} if by == "curves" else masked)
        if not voters:
            return (Failure("every layer failed") if given else None), list(given)
        silent_on_lids = [lidless[name] for name in voters]
        if by == "pixels" or (by is None and any(entry.region for entry in voters.values())):
            fused = fuse_pixels(list(voters.values()), silent_on_lids, shape)
        else:
            fused = fuse_curves(list(curved.values()), silent_on_lids)
        if isinstance(fused, Segmentation) and noisy:
            fused = replace(
                fused, noise=fuse_noise([one.noise for name, one in curved.items() if name in noisy], shape)
            )
        return fused, list(voters)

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

    images = range(len(contents.images)) if images is None else images
    results = dict(zip(images, map_threads(fuse, images, progress, chunk=16), strict=True))
    return Layer(
        into,
        Role.GROUND_TRUTH if all(contents.layers[name].role == Role.GROUND_TRUTH for name in layers) else Role.RESULT,
        entries={image: entry for image, (entry, _) in results.items() if entry},
        provenances={
            image: provenance(" + ".join(names), *(by_copying(contents, name, image) for name in names))
            for image, (entry, names) in results.items()
            if entry
        },
        editable=True,
        author=project.author,
        scores_seen=any(map(contents.scores_seen, layers)),
    )
