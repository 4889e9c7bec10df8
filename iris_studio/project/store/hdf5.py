"""The project file. docs/project-file.md describes its layout."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.identities import Identity
from iris_studio.formats.images import MAX_IMAGES, MAX_PIXELS, ImageInfo
from iris_studio.project.contents import Contents, Kind, Layer, Location, Mark, Record
from iris_studio.project.store.columns import Columns, PackedEntries, pack, require, text_array, text_list
from iris_studio.project.store.disk import SparseFile, replacing

FORMAT, VERSION = "iris-studio", 1
MAX_TABLE_BYTES = 4 << 30
_EMBEDDED = "embedded/bytes"
_OWN_FILTERS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32}
_LAYER_FIELDS = ("name", "kind", "provenance", "base", "scores_seen", "settings")


def write(path: Path, contents: Contents, image_bytes: Callable[[int], bytes]) -> None:
    """Replace the file, whole or not at all."""
    try:
        with replacing(path) as file:
            _build(contents, file, image_bytes)
    except OSError as error:
        raise StudioError(f"{path}: not saved ({error.strerror}). The file is as it was.") from error


def read(path: Path) -> Contents:
    with path.open("rb") as raw, _opened(path, raw) as file:
        images = _columns(file["images"])
        require(len({len(column) for column in images.values()}) == 1, "uneven image columns")
        require(len(images["name"]) <= MAX_IMAGES, f"more than {MAX_IMAGES:,} images")
        shapes = np.column_stack([images["height"], images["width"]]).astype(np.int64)
        require(
            ((shapes > 0) & (shapes <= MAX_PIXELS)).all() and (shapes.prod(axis=1) <= MAX_PIXELS).all(),
            "image sizes out of range",
        )
        heights, widths = shapes.T.tolist()
        infos = list(map(ImageInfo, text_list(images["name"]), widths, heights, text_list(images["sha256"])))
        identity = cache(lambda subject, eye: Identity(subject, eye) if subject else None)
        marks = _columns(file["marks"])
        require(np.isin(marks["image"], np.arange(len(shapes))).all(), "marks on unknown images")
        mark_fields = text_list(marks["status"]), marks["excluded"].astype(bool).tolist(), text_list(marks["note"])
        return Contents(
            images=infos,
            locations=list(
                map(Location, text_list(images["path"]), images["size"].tolist(), images["modified"].tolist())
            ),
            identities=list(map(identity, text_list(images["subject"]), text_list(images["eye"]))),
            layers=_read_layers(file["layers"], infos),
            marks=dict(zip(marks["image"].tolist(), map(Mark, *mark_fields), strict=True)),
            history=tuple(Record(**record) for record in _json(file["history"])),
            settings=dict(_json(file["settings"])),
            results=dict(_json(file["results"])),
            embedded=_EMBEDDED in file,
            id=file.attrs["id"].decode(),
            sequence=int(file.attrs["sequence"]),
        )


def embedded_offsets(path: Path, raw: BinaryIO) -> np.ndarray:
    """Where each embedded image starts in the open file, and where the last one ends."""
    with _opened(path, raw) as file:
        return file["embedded/offsets"][()] + file[_EMBEDDED].id.get_offset()


def _build(contents: Contents, target: BinaryIO, image_bytes: Callable[[int], bytes]) -> None:
    # HDF5 cannot unwind from a failed write, as on a full disk, so it only ever writes to memory.
    memory = SparseFile()
    # The 1.8 layout checksums its own structures, and old readers know it.
    with h5py.File(memory, "w", libver=("v108", "v108")) as file:
        file.attrs.update(
            format=np.bytes_(FORMAT), version=VERSION, id=np.bytes_(contents.id), sequence=contents.sequence
        )
        images, locations, identities, marks = contents.images, contents.locations, contents.identities, contents.marks
        _write_columns(
            file.create_group("images"),
            name=text_array([image.name for image in images]),
            width=np.array([image.width for image in images], np.int32),
            height=np.array([image.height for image in images], np.int32),
            sha256=text_array([image.digest for image in images]),
            path=text_array(["" if contents.embedded else location.path for location in locations]),
            size=np.array([location.size for location in locations], np.int64),
            modified=np.array([location.modified for location in locations], np.int64),
            subject=text_array([known.subject if known else "" for known in identities]),
            eye=text_array([known.eye if known else "" for known in identities]),
        )
        _write_columns(
            file.create_group("marks"),
            image=np.array(list(marks), np.int32),
            status=text_array([mark.status for mark in marks.values()]),
            excluded=np.array([mark.excluded for mark in marks.values()], np.uint8),
            note=text_array([mark.note for mark in marks.values()]),
        )
        layers = file.create_group("layers")
        for number, layer in enumerate(contents.layers.values()):
            about = _json_array({name: getattr(layer, name) for name in _LAYER_FIELDS})
            _write_columns(layers.create_group(str(number)), about=about, **pack(layer.entries))
        history = [{field.name: getattr(record, field.name) for field in fields(Record)} for record in contents.history]
        _write_columns(
            file,
            history=_json_array(history),
            settings=_json_array(contents.settings),
            results=_json_array(contents.results),
        )
        start = _reserve_images(file, [location.size for location in locations]) if contents.embedded else None
    memory.copy_to(target)
    if start is not None:
        target.seek(start)
        for index in range(len(images)):
            target.write(image_bytes(index))


def _reserve_images(file: h5py.File, sizes: list[int]) -> int:
    """Set aside one unbroken stretch of the file for the images' own bytes, and say where it starts."""
    _write_columns(file.create_group("embedded"), offsets=np.cumsum([0, *sizes]))
    plan = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    plan.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    return int(file.create_dataset(_EMBEDDED, (sum(sizes),), np.uint8, dcpl=plan, fill_time="never").id.get_offset())


def _write_columns(group: h5py.Group, **columns: np.ndarray) -> None:
    for name, column in columns.items():
        packing = {} if name == "mask_bytes" else {"compression": "gzip", "compression_opts": 1}
        group.create_dataset(name, data=column, **({"fletcher32": True, **packing} if column.size else {}))


def _json_array(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _json(dataset: h5py.Dataset | np.ndarray) -> Any:
    return json.loads(dataset[()].tobytes())


def _columns(group: h5py.Group) -> Columns:
    return {name: dataset[()] for name, dataset in group.items()}


def _read_layers(group: h5py.Group, images: list[ImageInfo]) -> dict[str, Layer]:
    layers: dict[str, Layer] = {}
    for number in range(len(group)):
        columns = _columns(group[str(number)])
        about = _json(columns.pop("about"))
        layer = Layer(entries=PackedEntries(columns, images), **about | {"kind": Kind(about["kind"])})
        require(isinstance(layer.name, str) and layer.name not in layers, "a layer without a name of its own")
        require(layer.base is None or layer.base in layers, "a layer whose base is missing")
        layers[layer.name] = layer
    return layers


@contextmanager
def _opened(path: Path, raw: BinaryIO) -> Iterator[h5py.File]:
    """Open a file that may be anyone's, and turn whatever is wrong with it into one message."""
    raw.seek(0)
    if raw.read(8) != b"\x89HDF\r\n\x1a\n":
        raise StudioError(f"{path}: not an Iris Studio project (it is not an HDF5 file).")
    try:
        with h5py.File(raw, "r") as file:
            if not np.array_equal(file.attrs.get("format"), FORMAT.encode()):
                raise StudioError(f"{path}: an HDF5 file, but not an Iris Studio project.")
            if (version := int(file.attrs["version"])) > VERSION:
                raise StudioError(
                    f"{path}: saved by a newer Iris Studio (format {version}; this one reads up to {VERSION}). "
                    "Upgrade Iris Studio to open it."
                )
            _vet(path, file)
            yield file
    except StudioError:
        raise
    except Exception as error:  # h5py raises a dozen types on damaged data.
        raise StudioError(f"{path}: the project is damaged ({error}). It has been left as it is.") from error


def _vet(path: Path, file: h5py.File) -> None:
    """Refuse anything that reaches outside the file, or would unpack to more than memory should hold."""
    links: dict[str, Any] = {}
    file.visititems_links(links.__setitem__)
    if foreign := [name for name, link in links.items() if not isinstance(link, h5py.HardLink)]:
        raise StudioError(f"{path}: refused, because “{foreign[0]}” is an external or soft link.")
    total = 0
    for name in links:
        if isinstance(dataset := file[name], h5py.Dataset):
            if dataset.is_virtual or dataset.external or not _OWN_FILTERS.issuperset(dataset.filter_ids):
                raise StudioError(
                    f"{path}: refused, because “{name}” is a virtual or external dataset, or needs a plug-in."
                )
            require(dataset.dtype.kind in "iufS", f"{name} has an unknown type")
            total += 0 if name == _EMBEDDED else dataset.nbytes
    if total > MAX_TABLE_BYTES:
        raise StudioError(f"{path}: refused, because its tables exceed the limit of {MAX_TABLE_BYTES >> 30} GiB.")
