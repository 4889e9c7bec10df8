"""Nothing is overwritten unasked."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from iris_studio.base.errors import WouldOverwrite
from iris_studio.base.parallel import Progress
from iris_studio.gui.state.tasks import Tasks
from iris_studio.gui.widgets.builders import confirm

Result = TypeVar("Result")


def asking_to_overwrite(
    parent: QWidget,
    tasks: Tasks,
    title: str,
    write: Callable[[bool, Progress], Result],
    done: Callable[[Result], object],
) -> None:
    """Run `write` in the background. If files are in its way, ask, and run it again with leave to replace them."""

    def careful(progress: Progress) -> Result | WouldOverwrite:
        try:
            return write(False, progress)
        except WouldOverwrite as refusal:
            return refusal

    def finished(result: Result | WouldOverwrite) -> None:
        if isinstance(result, WouldOverwrite):
            confirm(
                parent,
                "Replace files?",
                str(result),
                {"Replace": lambda: tasks.run(title, title, partial(write, True), done)},
            )
        else:
            done(result)

    tasks.run(title, title, careful, finished)
