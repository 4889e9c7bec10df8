"""Layers from arrays in memory, as a notebook or a training script has them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, map_threads, silent
from iris_studio.formats.combining import Combined, check_places
from iris_studio.formats.curves import ellipse
from iris_studio.formats.file_names import match_names
from iris_studio.formats.images import ImageInfo
from iris_studio.formats.reading import Unreadable
from iris_studio.geometry.mask_fit import fit_mask
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Entry, Failure, Segmentation
from iris_studio.project.editing import by_copying
from iris_studio.project.image_files import check_images
from iris_studio.project.layers import Layer, Role
from iris_studio.project.project import Project, today
from iris_studio.project.provenance import Provenance, Way

PerImage = Sequence[Any] | np.ndarray | Mapping[Any, Any]
"""One item for each of a project's images, in their order; or items by image name or number. None is uncovered."""


def layer_from_masks(
    project: Project,
    masks: PerImage,
    *,
    layer: str,
    source: str = "",
    ground_truth: bool = False,
    progress: Progress = silent,
) -> Layer:
    """Add a layer of iris masks. Boundaries are fitted to each, as for imported ones.

    Parameters
    ----------
    masks
        A list or an array in the order of `project.images`, or a dict by image name or number. Each mask is
        (height, width) like its image: bool, or 0 and one other value for the iris. An empty mask has failed. None,
        or an image that a dict lacks, is uncovered.
    layer
        The new layer's name.
    source
        What made them, such as a network's name and version. It goes into the provenance.
    ground_truth
        Give the layer that role.
    """
    _prepare(project, layer)
    entries = _converted(project, _by_number(project, masks, "masks"), _mask_entry, "mask", progress)
    return _add(project, entries, layer, source, ground_truth)


def layer_from_circles(
    project: Project, circles: PerImage, *, layer: str, source: str = "", ground_truth: bool = False
) -> Layer:
    """Add a layer of circles.

    Parameters
    ----------
    circles
        As the masks of `layer_from_masks`. Each row is the pupil's x, y and radius, then the limbus's, with the shape
        (6,) or (2, 3). They are pixels: x right, y down, and (0, 0) is the top left pixel's centre. A row with NaN
        has failed.
    layer, source, ground_truth
        As in `layer_from_masks`.
    """
    _prepare(project, layer)
    entries = _converted(project, _by_number(project, circles, "circles"), _circle_entry, "circles")
    faults = [entry.fault() for entry in entries.values() if isinstance(entry, Segmentation)]
    try:
        if 2 * faults.count(None) < len(faults):
            fault = next(filter(None, faults))
            raise Unreadable(f"most are unusable, as {fault}. Give pixels, and the pupil's x, y and radius first")
        check_places([Combined(project.images[image], entry) for image, entry in entries.items()])
    except Unreadable as error:
        raise StudioError(f"The circles for “{layer}” cannot be meant: {error}.") from error
    return _add(project, entries, layer, source, ground_truth)


def _prepare(project: Project, layer: str) -> None:
    project.require_writer()
    project.check_new_name(layer)
    check_images(project)


def _by_number(project: Project, given: Any, what: str) -> dict[int, Any]:
    if hasattr(given, "columns"):  # A DataFrame's rows may be in any order.
        raise StudioError(f"Give the {what} as an array or a dict, such as dict(zip(names, frame.to_numpy())).")
    if hasattr(given, "items"):
        keys, items = [key for key, _ in given.items()], [item for _, item in given.items()]
        numbered = dict(zip(_numbers(project, keys), items, strict=True))
    elif isinstance(given, str) or not hasattr(given, "__len__"):
        raise StudioError(f"The {what} must be a list, an array or a dict, not {type(given).__name__}.")
    elif len(given) != len(project):
        raise StudioError(
            f"There are {len(given):,} {what} for the {len(project):,} images of {project.path.name}. "
            "Give one for each, with None where there is none, or a dict by image name."
        )
    else:
        numbered = dict(enumerate(given))
    if not (covered := {image: item for image, item in numbered.items() if item is not None}):
        raise StudioError(f"There are no {what} for any image, so the layer would be empty.")
    return covered


def _numbers(project: Project, keys: list[Any]) -> list[int]:
    keys = [key.as_posix() if hasattr(key, "as_posix") else key for key in keys]
    names = [key for key in keys if isinstance(key, str)]
    matches = dict(zip(names, match_names(names, [image.name for image in project.images]), strict=True))
    found: dict[int, Any] = {}
    for key in keys:
        if isinstance(match := matches.get(key), str):
            raise StudioError(f"“{key}” names no one image of {project.path.name}: {match}.")
        image = project.number(key) if match is None else match.image
        if image in found:
            raise StudioError(f"“{found[image]}” and “{key}” both stand for {project.images[image].name}.")
        found[image] = key
    return list(found)


def _converted(
    project: Project,
    given: dict[int, Any],
    convert: Callable[[np.ndarray, ImageInfo], Entry],
    what: str,
    progress: Progress = silent,
) -> dict[int, Entry]:
    def entry(image: int) -> Entry:
        try:
            return convert(_as_array(given[image]), project.images[image])
        except Unreadable as error:
            raise StudioError(f"The {what} for {project.images[image].name}: {error}.") from error

    images = sorted(given)
    return dict(zip(images, map_threads(entry, images, progress, chunk=16), strict=True))


def _as_array(item: Any) -> np.ndarray:
    try:
        array = np.asarray(item)
    except (TypeError, ValueError, RuntimeError) as error:
        raise Unreadable(f"NumPy cannot make an array of it ({error})") from error
    if array.dtype.kind not in "biuf":
        raise Unreadable("it holds something other than numbers")
    return array


def _mask_entry(mask: np.ndarray, image: ImageInfo) -> Entry:
    shape = image.height, image.width
    if mask.shape not in (shape, (1, *shape), (*shape, 1)):
        raise Unreadable(f"it has the shape {mask.shape}, and the image's (height, width) is {shape}")
    marked, highest = mask != 0, mask.max()
    # A constant 0.01 is a network that found nothing, and must not become a mask of everything.
    if marked.any() and not (highest >= 1 and (mask[marked] == highest).all()):
        raise Unreadable(
            "it holds more than 0 and one value for iris. Say which is iris, as in mask > 0.5 or mask == 1"
        )
    return fit_mask(marked.reshape(shape))


def _circle_entry(row: np.ndarray, image: ImageInfo) -> Entry:
    if row.shape not in ((6,), (2, 3)):
        raise Unreadable(f"the shape is {row.shape}. Give the pupil's x, y and radius, then the limbus's")
    if np.isnan(row).any():
        return Failure("no circles were found")
    pupil, limbus = (ellipse(x, y, radius, radius) for x, y, radius in row.reshape(2, 3).tolist())
    return Segmentation(pupil, limbus)


def _add(project: Project, entries: dict[int, Entry], name: str, source: str, ground_truth: bool) -> Layer:
    contents = project.contents
    truths = [layer.name for layer in contents.layers.values() if layer.role == Role.GROUND_TRUTH]

    def provenance(image: int, entry: Entry) -> Provenance:
        """A ground truth's own mask or circles stay a copy of it, whatever way they have come."""
        for truth in truths:
            other = contents.entry(truth, image)
            if isinstance(entry, Segmentation) and isinstance(other, Segmentation) and _same(entry, other):
                return by_copying(contents, truth, image)
        return Provenance(Way.PROGRAM, source)

    provenances = {
        image: replace(provenance(image, entry), author=project.author, date=today())
        for image, entry in entries.items()
    }
    role = Role.GROUND_TRUTH if ground_truth else Role.RESULT
    project.add_layer(Layer(name, role, entries=entries, provenances=provenances))
    return project.layer(name)


def _same(new: Segmentation, old: Segmentation) -> bool:
    if new.region:
        region = iris_region(old, (new.region.height, new.region.width))
        return region is not None and np.array_equal(new.region.pixels(), region)
    return all(
        (one.centre, one.radius) == (other.centre, other.radius)
        for one, other in ((new.pupil, old.pupil), (new.limbus, old.limbus))
    )
