"""What the commands share. Heavy modules are imported where they are used, so that `--help` is quick."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from iris_studio.base.errors import StudioError
from iris_studio.cli.signatures import Argument, Option

if TYPE_CHECKING:
    from iris_studio.analysis.pairing import Pairing
    from iris_studio.base.parallel import Progress
    from iris_studio.project.project import Project

ProjectArgument = Annotated[Path, Argument(metavar="PROJECT", help="The project's HDF5 file.")]
ImagesArgument = Annotated[Path, Argument(metavar="IMAGES", help="A folder of eye images. Subfolders count too.")]
JsonOption = Annotated[bool, Option("--json", help="Print the result as JSON, with rates as fractions.")]
LayerOption = Annotated[str, Option(metavar="NAME", help="The layer.")]
FeatureOption = Annotated[
    str | None,
    Option(metavar="NAME", help="studio (default), lg, qsw, ko, cr, dct, sift, a plug-in, or an ONNX file."),
]
ShiftsOption = Annotated[
    int | None, Option(metavar="N", help="Search ±N columns of rotation. Default: the feature's own.")
]
MasksOption = Annotated[
    bool | None, Option("--masks/--no-masks", help="Leave out lids and noise. Default: the feature's own.")
]
EnhanceOption = Annotated[bool, Option("--enhance", help="Equalise each texture before it is encoded.")]
PresetOption = Annotated[
    str | None, Option(metavar="NAME", help="A naming scheme, or `folders`. By default it is recognised.")
]
IdentityOption = Annotated[
    str | None,
    Option(metavar="REGEX", help="Finds the identity in an image's path, with groups `subject` and `eye`."),
]
LabelsOption = Annotated[Path | None, Option(metavar="TABLE", help="A table with the columns image, subject and eye.")]
ScoresOption = Annotated[
    str | None, Option(metavar="NAME", help="Another matcher's scores, which `scores` brought in.")
]


def _condition_option(text: str) -> Any:
    return Option(metavar="ATTRIBUTE=VALUE", help=text)


WhereOption = Annotated[
    list[str] | None, _condition_option("Only these images. Repeat it for further values, or further attributes.")
]
GalleryOption = Annotated[list[str] | None, _condition_option("The enrolled images, which each --probe meets.")]
ProbeOption = Annotated[list[str] | None, _condition_option("The images that are compared with the --gallery.")]
PairsOption = Annotated[Path | None, Option(metavar="TABLE", help="Only these pairs: two images in each row.")]


def pairing_of(
    where: list[str] | None, gallery: list[str] | None = None, probe: list[str] | None = None, pairs: Path | None = None
) -> Pairing:
    """The protocol of the options above."""
    from iris_studio.analysis.pairing import Pairing

    def conditions(option: str, given: list[str] | None) -> dict[str, list[str]]:
        values: dict[str, list[str]] = {}
        for text in given or ():
            name, _, value = (part.strip() for part in text.partition("="))
            if not (name and value):
                raise StudioError(f"{option} takes ATTRIBUTE=VALUE, such as session=1, and not “{text}”.")
            values.setdefault(name, []).append(value)
        return values

    return Pairing(conditions("--where", where), conditions("--gallery", gallery), conditions("--probe", probe), pairs)


def say(text: str) -> None:
    print(text, file=sys.stderr)


def report(as_json: bool, data: dict[str, Any], lines: Iterable[str]) -> None:
    print(json.dumps(data, allow_nan=False) if as_json else "\n".join(lines))


@contextmanager
def opened(path: Path, *, write: bool = False, required: bool = True, check: bool = True) -> Iterator[Project]:
    """Open a project, and pass on its notices. With `required` off, a writer that is refused goes on as a reader."""
    from iris_studio.project.image_files import check_images
    from iris_studio.project.project import Project

    with Project.open(path, write=write) as project:
        if write and required:
            project.require_writer()
        elif write and project.read_only:
            say(f"{path}: results will not be kept in it, because {project.read_only}.")
        if check:
            project.notices += check_images(project).messages
        try:
            yield project
            # A save may have something to tell, such as that it went to another file.
            if project.unsaved:
                project.save()
        finally:
            tell_notices(project)


def tell_notices(project: Project) -> None:
    for notice in dict.fromkeys(project.notices):
        say(notice)
    project.notices.clear()


@contextmanager
def progress_bar(text: str) -> Iterator[Progress]:
    """A bar on a terminal. A log gets a line now and then, and none for quick work."""
    if sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
        more = progress.TaskProgressColumn(), progress.TimeRemainingColumn()
        with progress.Progress(*columns, *more, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(text, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    import time

    due = time.monotonic() + 10

    def log(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 10
            say(f"{text}: {done / max(total, 1):.0%}")

    yield log
