"""The command line."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import click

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
from iris_studio.cli.signatures import Argument, command


def window(path: Annotated[Path | None, Argument(metavar="[PROJECT | FOLDER]")] = None) -> None:
    """Open the window."""
    if path is not None and not path.exists():
        raise StudioError(f"“{path}” is neither a command, a project nor a folder. See iris-studio --help.")
    from iris_studio.gui.app.launch import launch

    sys.exit(launch(path))


_COMMANDS: dict[str, Callable[..., None]] = {
    function.__name__.rstrip("_"): function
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
    for function in module.COMMANDS
} | {"window": window}


class _Commands(click.Group):
    """Works out the options of only those commands that are asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        function = _COMMANDS.get(cmd_name)
        return command(function, cmd_name, hidden=function is window) if function else None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    subcommand_metavar="[PROJECT | FOLDER | COMMAND [ARGS]...]",
)
@click.version_option(__version__, message="Iris Studio %(version)s", help="Print the version.")
def app() -> None:
    """Edit iris boundaries and watch a whole database's error rates follow.

    With no command, the window opens: on a project, on a folder of images, or on the welcome page.
    """


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or not (arguments[0] in _COMMANDS or arguments[0].startswith("-")):
        arguments.insert(0, "window")
    if arguments[0] != "window":
        # A command makes many objects and few cycles. Searching for those every 700 objects took a tenth of its time.
        gc.set_threshold(200_000)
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
