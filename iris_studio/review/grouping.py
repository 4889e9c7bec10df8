"""The groups that outliers are found in."""

from iris_studio.formats.identities import identify
from iris_studio.project.contents import Contents


def group_labels(contents: Contents, by: str) -> list[str | None]:
    """Each image's group, or None. `by` is "eye", "subject", or a regular expression as `--identity` takes it."""
    if by == "subject":
        return [identity.subject if identity else None for identity in contents.identities]
    names = [image.name for image in contents.images]
    identities = contents.identities if by == "eye" else identify(names, pattern=by).identities
    return [identity.label if identity else None for identity in identities]
