"""Settling the differences between several layers, image by image, in a new ground truth."""

from collections.abc import Sequence
from dataclasses import replace

from iris_studio.base.errors import StudioError
from iris_studio.geometry.segmentation import Segmentation, usable
from iris_studio.project.changes import Change
from iris_studio.project.contents import Contents
from iris_studio.project.editing import by_copying
from iris_studio.project.layers import Layer, Role
from iris_studio.project.project import Project
from iris_studio.project.provenance import Provenance

_SOURCES = "adjudicates"


def start_adjudication(project: Project, layers: Sequence[str], into: str) -> Change:
    """Add an empty ground truth that settles between these layers, and return the change that takes it out again."""
    project.check_new_name(into)
    if len(set(layers)) < 2:
        raise StudioError("Choose two or more layers to adjudicate between.")
    settings = {_SOURCES: [project.layer(name).id for name in layers]}
    layer = Layer(into, Role.GROUND_TRUTH, editable=True, author=project.author, settings=settings)
    return project.apply(Change(f"Start adjudicating {into}", layers={into: layer}))


def adjudicated(contents: Contents, layer: str | None) -> list[str]:
    """The layers that this one settles between, if it was started for that."""
    ids = [source for part in contents.lineage(layer) for source in part.settings.get(_SOURCES, ())]
    return [name for name, other in contents.layers.items() if other.id in ids]


def with_part(
    contents: Contents, start: Segmentation, made: Provenance, source: str, image: int, part: str
) -> tuple[Segmentation, Provenance]:
    """`start` with one layer's `pupil`, `limbus`, `upper_lid` or `lower_lid`. `made` is the provenance of `start`."""
    offered = usable(contents.entry(source, image))
    if offered is None:
        raise StudioError(f"“{source}” has no boundaries for this image")
    mixed = start.edited(**{part: getattr(offered, part)})
    if fault := mixed.fault():
        raise StudioError(f"With that part of “{source}”, {fault}")
    taken = by_copying(contents, source, image)
    return mixed, replace(
        made,
        copied_from=tuple(dict.fromkeys(made.copied_from + taken.copied_from)),
        from_truth=made.from_truth or taken.from_truth,
        scores_seen=made.scores_seen or taken.scores_seen,
        corrected=True,
        author="",
        date="",
    )
