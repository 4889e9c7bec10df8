"""Long work off the window's thread, with progress and a way to cancel."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from iris_studio.base.errors import Cancelled, StudioError
from iris_studio.base.memory import release_freed_memory
from iris_studio.base.parallel import Progress

Result = TypeVar("Result")
_LONG_SECONDS = 0.5


@dataclass(eq=False)
class Task:
    title: str
    done: Callable[[Any], object]
    failed: Callable[[str], object] | None
    ended: Callable[[], object] | None
    fraction: float = 0.0
    started: float = field(default_factory=time.monotonic)
    stop: threading.Event = field(default_factory=threading.Event)
    thread: threading.Thread | None = None


class Tasks(QObject):
    """Each task has a key, and the newest request under a key wins. Callbacks run on the window's thread."""

    changed = Signal()
    _finished = Signal(object, object, object)

    def __init__(self) -> None:
        super().__init__()
        self._newest: dict[str, Task] = {}
        self._alive: list[Task] = []
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._alive

    def running(self, key: str) -> bool:
        return key in self._newest

    def titled(self) -> list[Task]:
        """The tasks that the user should see, oldest first."""
        return [task for task in self._newest.values() if task.title]

    def run(
        self,
        key: str,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object] = lambda _: None,
        *,
        failed: Callable[[str], object] | None = None,
        ended: Callable[[], object] | None = None,
    ) -> None:
        """Without `failed`, a StudioError goes to a dialog. `ended` follows success, failure and the user's cancel."""
        self.drop(key)
        task = self._newest[key] = Task(title, done, failed, ended)

        def progress(finished: int, total: int) -> None:
            if task.stop.is_set():
                raise Cancelled
            task.fraction = finished / max(total, 1)

        def body() -> None:
            try:
                self._finished.emit(task, [work(progress)], None)
            except Exception as error:
                self._finished.emit(task, None, error)
            if time.monotonic() - task.started > _LONG_SECONDS:
                release_freed_memory()

        task.thread = threading.Thread(target=body, name=key)
        self._alive.append(task)
        task.thread.start()
        self.changed.emit()

    def cancel(self, key: str) -> None:
        if task := self._newest.get(key):
            task.stop.set()

    def drop(self, key: str) -> None:
        """Cancel a task, and hear no more of it."""
        self.cancel(key)
        self._newest.pop(key, None)

    def close(self) -> None:
        for key in list(self._newest):
            self.drop(key)
        for task in self._alive:
            assert task.thread
            task.thread.join()

    def _finish(self, task: Task, result: list[Any] | None, error: Exception | None) -> None:
        self._alive.remove(task)
        key = next((key for key, newest in self._newest.items() if newest is task), None)
        try:
            if key is not None:
                del self._newest[key]
                if task.ended:
                    task.ended()
                if result:
                    task.done(result[0])
                elif isinstance(error, StudioError) and task.failed:
                    task.failed(str(error))
                elif error and not isinstance(error, Cancelled):
                    raise error
        finally:
            self.changed.emit()
