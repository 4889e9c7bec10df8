"""Images by the values of an attribute. `subject` and `eye` are two."""

from collections.abc import Iterable, Iterator

import numpy as np

from iris_studio.base.errors import StudioError
from iris_studio.formats.file_names import folded
from iris_studio.formats.identity_types import Attribute
from iris_studio.formats.reading import is_number, number
from iris_studio.formats.sides import side_of
from iris_studio.project.contents import Contents
from iris_studio.recognition.pairs.protocol import Protocol, members_of

_NAMED_VALUES = 12


def attribute_names(contents: Contents) -> list[str]:
    return [*contents.attributes, "subject", "eye"]


def attribute_text(value: Attribute | int) -> str | None:
    """A value as people type it: the number 1.0 is `1`."""
    return f"{value:.15g}" if isinstance(value, float | np.floating) else None if value is None else str(value)


def attribute_texts(contents: Contents, name: str) -> list[str | None]:
    """Each image's value, or None where it is not known. Values that differ only in letter case are one."""
    name = _known_name(contents, name)
    if name in contents.attributes:
        values, spellings = contents.attributes[name], dict[object, str]()
        texts = {value: str(attribute_text(value)) for value in dict.fromkeys(values) if value is not None}
        texts = {value: spellings.setdefault(folded(text), text) for value, text in texts.items()}
        return [None if value is None else texts[value] for value in values]
    return [(getattr(identity, name) or None) if identity else None for identity in contents.identities]


def attribute_members(contents: Contents, name: str) -> dict[str, list[int]]:
    """The images that have each value. Numbers come first, by size."""
    members = members_of(attribute_texts(contents, name))
    order = sorted(members, key=lambda text: (0, number(text), text) if is_number(text) else (1, 0, folded(text)))
    return {text: members[text] for text in order}


def group_images(contents: Contents, protocol: Protocol, name: str) -> Iterator[tuple[str, np.ndarray]]:
    """Each value that a protocol's images have, with an (images,) bool array of those whose pairs are its group's.

    Where the gallery and the probes share no value, as with visits, the groups part the probes and keep the gallery.
    """
    members, references, probes = attribute_members(contents, name), protocol.references, protocol.probes
    apart = references.any() and not any(references[each].any() and probes[each].any() for each in members.values())
    parted = probes if apart else protocol.paired
    for value, images in members.items():
        if parted[images].any():
            among = protocol.gallery.copy() if apart and protocol.gallery is not None else np.zeros_like(parted)
            among[images] = True
            yield value, among


def having(contents: Contents, name: str, values: Iterable[str]) -> np.ndarray:
    """(images,) bool: whether each has one of these values. A value that no image has is a mistake."""
    name, chosen = _known_name(contents, name), np.zeros(len(contents.images), bool)
    members = attribute_members(contents, name)

    def plain(text: str) -> object:
        return (name == "eye" and side_of(text)) or (number(text) if is_number(text) else folded(text))

    for value in values:
        found = [value] if value in members else [text for text in members if plain(text) == plain(value)]
        if len(found) != 1:
            known = ", ".join(list(found or members)[:_NAMED_VALUES]) + ", …" * (len(found or members) > _NAMED_VALUES)
            cause = "could be several values" if found else "fits no image"
            raise StudioError(f"{name}={value} {cause}. The values of “{name}” are: {known or 'none'}.")
        chosen[members[found[0]]] = True
    return chosen


def _known_name(contents: Contents, name: str) -> str:
    names = attribute_names(contents)
    found = [name] if name in names else [each for each in names if folded(each) == folded(name)]
    if len(found) != 1:
        raise StudioError(
            f"There is no attribute “{name}”. The images have: {', '.join(names)}. "
            "`iris-studio attributes` adds others from a table."
        )
    return found[0]
