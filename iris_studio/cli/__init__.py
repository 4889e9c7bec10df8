"""The command line."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from iris_studio import __version__
from iris_studio.base.errors import StudioError
from iris_studio.cli import (
    exporting,
    housekeeping,
    images,
    importing,
    layers,
    measures,
    projects,
    review,
    score_files,
    study,
    verify,
)
from iris_studio.cli.common import say

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    subcommand_metavar="[PROJECT | FOLDER | COMMAND [ARGS]...]",
)


def _version(asked: bool) -> None:
    if asked:
        print(f"Iris Studio {__version__}")
        raise typer.Exit


@app.callback()
def _studio(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Edit iris boundaries and watch a whole database's error rates follow.

    With no command, the window opens: on a project, on a folder of images, or on the welcome page.
    """


def window(path: Annotated[Path | None, typer.Argument(metavar="[PROJECT | FOLDER]")] = None) -> None:
    """Open the window."""
    if path is not None and not path.exists():
        raise StudioError(f"“{path}” is neither a command, a project nor a folder. See iris-studio --help.")
    from iris_studio.gui.app.launch import launch

    raise typer.Exit(launch(path))


_COMMANDS: dict[str, Callable[..., None]] = {
    command.__name__.rstrip("_"): command
    for module in (
        projects,
        images,
        importing,
        layers,
        housekeeping,
        exporting,
        measures,
        verify,
        score_files,
        review,
        study,
    )
    for command in module.COMMANDS
} | {"window": window}
for _name, _command in _COMMANDS.items():
    app.command(_name, hidden=_command is window)(_command)


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or not (arguments[0] in _COMMANDS or arguments[0].startswith("-")):
        arguments.insert(0, "window")
    # Our own threads fill the cores already; the libraries' pools would only fight them.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # A last search for cycles among Numba's objects would only delay the exit. Files are closed before it.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="iris-studio")
    except StudioError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        sys.exit(1)
