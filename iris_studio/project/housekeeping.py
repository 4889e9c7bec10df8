"""Renaming, copying, locking and removing. What is removed is kept in a folder beside the project, to be restored."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import SupportsIndex

from iris_studio.base.errors import StudioError
from iris_studio.base.wording import counted
from iris_studio.project.changes import Change
from iris_studio.project.checks import check_change
from iris_studio.project.contents import Contents
from iris_studio.project.editing import by_copying
from iris_studio.project.layers import Layer, Role
from iris_studio.project.merging import merged
from iris_studio.project.project import Project
from iris_studio.project.renumbering import selected
from iris_studio.project.store.image_store import ImageStore
from iris_studio.project.store.project_file import ProjectFile

_PLACES = "places"


def rename_layer(project: Project, layer: str, name: str) -> Change:
    """Give a layer another name. Like the functions below, it returns the change that undoes it."""
    return project.apply(Change(f"Rename the layer {layer}", renamed={project.layer(layer).name: name}))


def copy_layer(project: Project, layer: str, name: str) -> Change:
    """Make this author an editable layer with the same entries, and with no verdicts."""
    project.check_new_name(name)
    contents, entries = project.contents, project.entries(layer)
    own = {image: entry for image, entry in enumerate(entries) if entry}
    copy = Layer(
        name,
        entries=own,
        provenances={image: by_copying(contents, layer, image) for image in own},
        editable=True,
        author=project.author,
        scores_seen=contents.scores_seen(layer),
    )
    return project.apply(Change(f"Copy the layer {layer}", layers={name: copy}))


def lock_layer(project: Project, layer: str, *, locked: bool = True) -> Change:
    """Edits to a locked layer go to a new one that continues it. Imported and computed layers begin locked."""
    verb = "Lock" if locked else "Unlock"
    return project.apply(Change(f"{verb} the layer {layer}", locks={project.layer(layer).name: locked}))


def set_role(project: Project, layer: str, role: Role | str) -> Change:
    """Make a layer a `ground truth` or a `result`. That is apart from whether it can be edited."""
    if role not in list(Role):
        raise StudioError(f"A layer's role is {' or '.join(Role)}, not “{role}”.")
    return project.apply(Change(f"Make the layer {layer} a {role}", roles={project.layer(layer).name: Role(role)}))


def remove_layer(project: Project, layer: str) -> Change:
    """Take a layer out. `restore_removed` brings it back at any later time."""
    project.require_writer()
    contents, change = project.contents, Change(f"Remove the layer {layer}", layers={project.layer(layer).name: None})
    check_change(contents, change)
    lineage = {part.name: part for part in contents.lineage(layer)[::-1]}
    _keep(project, Contents(contents.images, contents.locations, contents.identities, lineage, id=contents.id))
    return project.apply(change)


def images_named(project: Project, text: str) -> list[int]:
    """The images that a name, a folder or a pattern such as `*/L/*` stands for. Raises StudioError if there is none."""
    text, names = text.replace("\\", "/").rstrip("/"), [image.name for image in project.images]
    within = [number for number, name in enumerate(names) if f"{name}/".startswith(f"{text}/")]
    return within or [number for number, name in enumerate(names) if fnmatchcase(name, text)] or [project.index(text)]


def remove_images(project: Project, images: Iterable[SupportsIndex | str]) -> int:
    """Take images out, with all that the layers say of them, and return their number. Their files stay.

    The other images are numbered anew. `restore_removed` brings these back at any later time.
    """
    project.require_writer()
    gone = sorted({project.number(image) for image in images})
    if len(gone) in (0, len(project)):
        raise StudioError("Name at least one image to remove, and leave at least one.")

    def without(contents: Contents) -> Contents:
        _keep(project, replace(selected(contents, gone), settings={_PLACES: gone}, results={}, scores={}))
        return selected(contents, sorted(set(range(len(contents.images))) - set(gone)))

    project.restructure(without)
    return len(gone)


def restore_removed(project: Project) -> str:
    """Bring back the layer or the images that were removed last, and say what they are. Later work stays."""
    project.require_writer()
    for path in reversed(_kept(project)):
        with Project.open(path, write=False) as removed:
            restored = _restore(project, removed.contents, removed.store)
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
        if restored:
            return restored
    raise StudioError(f"{project.path.name}: nothing has been removed, or {removals_folder(project).name} is gone.")


def removals_folder(project: Project) -> Path:
    """Deleting it makes the removals final."""
    return Path(f"{project.path}.removed")


def _kept(project: Project) -> list[Path]:
    files = (file for file in removals_folder(project).glob("*.h5") if file.stem.isdecimal())
    return sorted(files, key=lambda file: int(file.stem))


def _keep(project: Project, part: Contents) -> None:
    folder, number = removals_folder(project), max((int(file.stem) for file in _kept(project)), default=0) + 1
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise StudioError(f"{folder}: nothing was removed, as it cannot be kept here ({error.strerror}).") from error
    ProjectFile(folder / f"{number}.h5").write(part, project.store)


def _restore(project: Project, removed: Contents, images: ImageStore) -> str | None:
    """None if it is all back already, as after an undo."""
    ours, removed = project.contents, replace(removed, id=project.contents.id)
    ids, count = {layer.id for layer in ours.layers.values()}, len(ours.images)
    if _PLACES not in removed.settings:
        shared = {image.name for image in ours.images}
        removed = selected(removed, [number for number, image in enumerate(removed.images) if image.name in shared])
        # Bases that are still here are only named, so that what they have now is left alone.
        bare = {
            name: replace(layer, entries={}, verdicts={}) for name, layer in removed.layers.items() if layer.id in ids
        }
        if len(bare) == len(removed.layers):
            return None
        project.restructure(lambda now: merged(now, replace(removed, layers=removed.layers | bare)).contents)
        return f"the layer “{list(project.layers)[-1]}”"

    places = dict(zip((image.name for image in removed.images), removed.settings[_PLACES], strict=False))
    layers = {name: replace(layer, base=None) for name, layer in removed.layers.items() if layer.id in ids}

    def with_them(now: Contents) -> Contents:
        whole = merged(now, replace(removed, layers=layers, settings={})).contents
        order = list(range(count))
        for number in range(count, len(whole.images)):
            order.insert(places[whole.images[number].name], number)
        return selected(whole, order)

    project.restructure(with_them, images=images)
    return counted(len(project) - count, "image") if len(project) > count else None
