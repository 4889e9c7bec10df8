"""Every entry that a layer has ever had for an image, and the way back to one."""

from dataclasses import dataclass, replace

from iris_studio.geometry.segmentation import Entry
from iris_studio.project.changes import Change, Record
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.project.provenance import Provenance


@dataclass(frozen=True)
class Version:
    entry: Entry | None
    """None where the image was uncovered."""
    provenance: Provenance | None
    made_by: Record | None
    """The edit that led to it. None for the version that was there before the first."""


def versions(contents: Contents, layer: str, image: int) -> list[Version]:
    """From the oldest to the present one, through the layers that this one continues."""
    own = contents.layers[layer]
    earlier = versions(contents, own.base, image) if own.base else [Version(None, None, None)]
    edits = [record for record in contents.history if record.layer_id == own.id and image in record.replaced]
    states = [(record.replaced[image], record.replaced_provenances.get(image)) for record in edits]
    states.append((own.entries[image], own.provenance_of(image)) if image in own.entries else (None, None))
    found = [
        Version(entry, provenance, record) if entry else replace(earlier[-1], made_by=record)
        for (entry, provenance), record in zip(states, [None, *edits], strict=True)
        if entry or record
    ]
    return found if own.base is None and states[0][0] else earlier + found


def restoring(project: Project, layer: str, image: int, version: Version) -> Change:
    """The change that brings a version back, with the provenance that it had."""
    provenances = {image: version.provenance} if version.provenance else {}
    return project.edit_of(layer, {image: version.entry}, "Restore an earlier version", provenances)
