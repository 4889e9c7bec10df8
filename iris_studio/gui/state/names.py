"""Names for images that are short enough for a list, and still tell them apart."""

from collections import Counter

from iris_studio.project.contents import Contents

_FOLDERS_FOR_A_SUBJECT = 2


def short_names(contents: Contents) -> list[str]:
    """For each image, the end of its path: enough to show whose it is, and to differ from every other image's."""
    paths = [image.name for image in contents.images]
    parts = [(path.rpartition(".")[0] or path).split("/") for path in paths]
    depths = [
        1 if identity and identity.subject in each[-1] else 1 + _FOLDERS_FOR_A_SUBJECT
        for each, identity in zip(parts, contents.identities, strict=True)
    ]
    while True:
        names = ["/".join(each[-depth:]) for each, depth in zip(parts, depths, strict=True)]
        uses = Counter(names)
        shared = [image for image, name in enumerate(names) if uses[name] > 1 and depths[image] < len(parts[image])]
        if not shared:
            return [path if uses[name] > 1 else name for name, path in zip(names, paths, strict=True)]
        for image in shared:
            depths[image] += 1
