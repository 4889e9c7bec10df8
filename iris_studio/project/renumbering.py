"""A project's contents with its images in another order, or with fewer of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from iris_studio.project.changes import BY_IMAGE, Record
from iris_studio.project.contents import Contents
from iris_studio.project.layers import Layer

Origins = Mapping[int, int]
"""For each new image number, the old one. Images that it does not name are dropped."""


def selected(contents: Contents, images: Sequence[int]) -> Contents:
    """These images alone, in this order, with all that the project says of them."""
    origins = dict(enumerate(images))

    def picked(values: list[Any]) -> list[Any]:
        return [values[image] for image in images]

    return replace(
        contents,
        images=picked(contents.images),
        locations=picked(contents.locations),
        identities=picked(contents.identities),
        attributes={name: picked(values) for name, values in contents.attributes.items()},
        layers={name: renumbered_layer(layer, origins) for name, layer in contents.layers.items()},
        exclusions=frozenset(new for new, old in origins.items() if old in contents.exclusions),
        history=renumbered_history(contents.history, origins),
    )


def renumbered_layer(layer: Layer, origins: Origins) -> Layer:
    parts = {name: getattr(layer, name) for name in ("entries", "provenances", "verdicts", "outdated")}
    return replace(
        layer,
        **{name: {new: part[old] for new, old in origins.items() if old in part} for name, part in parts.items()},  # type: ignore[arg-type]
    )


def renumbered_history(history: Iterable[Record], origins: Origins) -> tuple[Record, ...]:
    """Records of edits to dropped images alone go with them."""
    places: dict[int, list[int]] = {}
    for new, old in origins.items():
        places.setdefault(old, []).append(new)

    def moved(values: Mapping[int, Any]) -> Any:
        return {new: values[old] for old in values for new in places.get(old, ())}

    return tuple(
        replace(record, images=images, **{name: moved(getattr(record, name)) for name in BY_IMAGE})
        for record in history
        if (images := sorted(moved(dict.fromkeys(record.images)))) or not record.images
    )
