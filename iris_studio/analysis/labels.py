"""Images by eye, by subject, or by a pattern in their names."""

import numpy as np

from iris_studio.formats.identities import identify
from iris_studio.project.contents import Contents
from iris_studio.recognition.pairs.protocol import OUT


def group_labels(contents: Contents, by: str) -> list[str | None]:
    """Each image's group, or None. `by` is "eye", "subject", or a regular expression as `--identity` takes it."""
    if by == "subject":
        return [identity.subject if identity else None for identity in contents.identities]
    names = [image.name for image in contents.images]
    identities = contents.identities if by == "eye" else identify(names, pattern=by).identities
    return [identity.label if identity else None for identity in identities]


def eye_number(contents: Contents, image: int, numbers: dict[str, int]) -> int:
    """A number for the image's eye, or OUT if it is unknown. `numbers` has them by label, and grows as needed."""
    identity = contents.identities[image]
    return OUT if identity is None else numbers.setdefault(identity.label, len(numbers))


def eye_numbers(contents: Contents, numbers: dict[str, int] | None = None) -> np.ndarray:
    """(images,) int32 of `eye_number`."""
    numbers = {} if numbers is None else numbers
    return np.array([eye_number(contents, image, numbers) for image in range(len(contents.images))], np.int32)
