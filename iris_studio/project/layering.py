"""New layers: imported from other tools, or taken from a colleague's project."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, silent
from iris_studio.base.wording import counted
from iris_studio.formats.folders import Skipped
from iris_studio.formats.importing import ImportPlan, plan_import
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.changes import Record
from iris_studio.project.checks import check_name
from iris_studio.project.contents import Contents
from iris_studio.project.coverage import MISSING, MISSING_CHOICES, takes_missing_as_failed
from iris_studio.project.image_files import check_images
from iris_studio.project.layers import Layer, Role
from iris_studio.project.merging import merged_history, twins
from iris_studio.project.project import Project, today
from iris_studio.project.provenance import Provenance, Way
from iris_studio.project.renumbering import renumbered_history, renumbered_layer

PROJECT_SUFFIXES = (".h5", ".hdf5", ".iris")


@dataclass(frozen=True, kw_only=True)
class ProjectPlan(ImportPlan):
    """The import of a layer from another project, which knows more of it than a file can."""

    layer: Layer
    """With this project's image numbers, like the rest."""
    exclusions: frozenset[int]
    history: tuple[Record, ...]


@dataclass(frozen=True)
class Lacking:
    """The images that an import has nothing usable for, and what becomes of them."""

    failed: list[int]
    uncovered: list[int]

    def __str__(self) -> str:
        """A sentence for the user, or nothing if the import is whole."""
        told = [
            f"It has nothing usable for {counted(len(images), 'image')}. Such images {fate}; "
            f"`--missing {other}` {undoing}."
            for images, fate, other, undoing in (
                (self.failed, "count as failed", "uncovered", "leaves out those that it does not name"),
                (self.uncovered, "stay uncovered and out of every figure", "failed", "counts them as failures"),
            )
            if images
        ]
        return " ".join(told)


def plan_layer(
    project: Project,
    path: Path,
    *,
    format: str | None = None,
    mask_value: int | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    from_layer: str | None = None,
    progress: Progress = silent,
) -> ImportPlan:
    """What an import would bring, and what it would leave. No layer changes."""
    check_images(project)
    if format == "project" or (format is None and (from_layer or path.suffix.lower() in PROJECT_SUFFIXES)):
        return _plan_from_project(project, path, from_layer)
    return plan_import(
        path,
        project.images,
        format=format,
        mask_value=mask_value,
        columns=columns,
        labels=labels,
        image_data=partial(project.store.data, project.contents),
        progress=progress,
    )


def lacking(project: Project, plan: ImportPlan, missing: str | None = None) -> Lacking:
    """Sort the images without an entry. `missing` is `failed`, `uncovered`, or None to go by how many they are.

    An image that a file describes unusably has failed in any case. An excluded one is never called failed, since
    exports leave those out.
    """
    if missing not in (None, *MISSING_CHOICES):
        raise StudioError(f"Missing images are {' or '.join(MISSING_CHOICES)}, not “{missing}”.")
    names = [image.name for image in project.images]
    without = [image for image, name in enumerate(names) if name not in plan.entries]
    refused = [image for image in without if names[image] in plan.refused]
    absent = sorted({*without} - {*refused} - project.contents.exclusions)
    if missing is None and not isinstance(plan, ProjectPlan) and takes_missing_as_failed(len(absent), len(project)):
        missing = "failed"
    return Lacking(sorted(refused + absent), []) if missing == "failed" else Lacking(refused, absent)


def add_planned(
    project: Project,
    plan: ImportPlan,
    source: Path,
    *,
    layer: str,
    ground_truth: bool = False,
    missing: str | None = None,
) -> Lacking:
    """Make the planned import a layer."""
    left = lacking(project, plan, missing)
    numbers = {image.name: number for number, image in enumerate(project.images)}
    entries = {numbers[name]: entry for name, entry in plan.entries.items()}
    entries = dict(sorted((entries | dict.fromkeys(left.failed, Failure(MISSING))).items()))
    read = Provenance(Way.FILE, source.resolve().name, plan.format, plan.stated, author=project.author, date=today())
    start = plan.layer if isinstance(plan, ProjectPlan) else Layer(layer)
    provenances = dict.fromkeys(entries, read) | dict(start.provenances)
    role = Role.GROUND_TRUTH if ground_truth else start.role
    made = replace(start, name=layer, role=role, entries=entries, provenances=provenances)
    if not isinstance(plan, ProjectPlan):
        project.add_layer(made)
        return left

    def with_their_work(ours: Contents) -> Contents:
        check_name(ours, layer)
        history = (replace(record, layer=layer) if record.layer_id else record for record in plan.history)
        return replace(
            ours,
            layers=ours.layers | {layer: made},
            exclusions=ours.exclusions | plan.exclusions,
            history=merged_history(ours.history, history),
        )

    project.restructure(with_their_work)
    return left


def import_layer(
    project: Project,
    path: str | os.PathLike[str],
    *,
    layer: str,
    format: str | None = None,
    ground_truth: bool = False,
    mask_value: int | None = None,
    from_layer: str | None = None,
    missing: str | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> ImportPlan:
    """Add a layer from another tool's files, or from another project.

    Parameters
    ----------
    path
        A file, a folder, an archive or a project.
    layer
        The new layer's name.
    format
        One of those in docs/formats.md. By default it is recognised.
    ground_truth
        Give the layer that role.
    mask_value
        The masks' pixel value for iris, where that is in doubt.
    from_layer
        The layer to take from another project.
    missing
        Whether images that the files lack are `failed` or `uncovered`. By default they have failed if they are at most
        5% of the project.
    columns
        A table's column for each role that is in doubt.
    labels
        The role of each label of an annotation tool that is not known here.

    Returns
    -------
    ImportPlan
        `entries` by image name, the `unmatched` files with their reasons, and `notes`.
    """
    project.require_writer()
    project.check_new_name(layer)
    plan = plan_layer(
        project,
        Path(path),
        format=format,
        mask_value=mask_value,
        columns=columns,
        labels=labels,
        from_layer=from_layer,
        progress=progress,
    )
    left = add_planned(project, plan, Path(path), layer=layer, ground_truth=ground_truth, missing=missing)
    return replace(plan, notes=[*plan.notes, *filter(None, [str(left)])])


def _plan_from_project(project: Project, path: Path, name: str | None) -> ProjectPlan:
    """A colleague's layer, with its verdicts, its history and the exclusions that it was made under."""
    with Project.open(path, write=False) as opened:
        if name is None and len(opened.layers) != 1:
            raise StudioError(
                f"{path}: say which of its layers to take: {', '.join(opened.layers) or 'it has none'}. "
                "Or take all of it, with `merge`."
            )
        layer = opened.layer(name or next(iter(opened.layers)))
        theirs, entries = opened.contents, opened.entries(layer.name)
    ours = project.contents
    origins = {
        new: old for new, old in twins(ours, theirs).items() if ours.images[new].digest == theirs.images[old].digest
    }
    covered = {new: entry for new, old in origins.items() if (entry := entries[old])}
    if not covered:
        raise StudioError(f"{path}: its layer “{layer.name}” covers none of this project's images.")
    whole = Layer(
        layer.name,
        layer.role,
        provenances={old: record for old in origins.values() if (record := theirs.provenance_of(layer.name, old))},
        verdicts=theirs.verdicts(layer.name),
        editable=layer.editable,
        author=layer.author,
        scores_seen=theirs.scores_seen(layer.name),
    )
    lineage, used = {part.id for part in theirs.lineage(layer.name)}, set(origins.values())
    history = [replace(record, layer_id=whole.id) for record in theirs.history if record.layer_id in lineage]
    history += [record for record in theirs.history if record.exclusions and not record.layer_id]
    exclusions = frozenset(new for new, old in origins.items() if old in theirs.exclusions) - ours.exclusions
    notes = [f"Their layer “{layer.name}”: {theirs.provenance(layer.name)}."]
    notes += [f"They excluded {counted(len(exclusions), 'more image')}, and that holds here too."] * bool(exclusions)
    return ProjectPlan(
        format="project",
        entries={ours.images[new].name: entry for new, entry in covered.items()},
        sources={ours.images[new].name: theirs.images[origins[new]].name for new in covered},
        unmatched=[
            Skipped(image.name, "no image here has the same content")
            for old, image in enumerate(theirs.images)
            if entries[old] and old not in used
        ],
        notes=notes,
        layer=renumbered_layer(whole, origins),
        exclusions=exclusions,
        history=renumbered_history(history, origins),
    )
