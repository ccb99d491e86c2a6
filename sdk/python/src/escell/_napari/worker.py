"""Runs slow calls off the window's thread, one at a time."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import Any

from qtpy.QtCore import QCoreApplication, QObject, Signal

from .. import Error, Progress
from .session import Report


class Worker(QObject):
    started = Signal(str)
    progressed = Signal(int, int)
    failed = Signal(str)
    idle = Signal()
    _deliver = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1, "escell")
        self._jobs: dict[threading.Event, str] = {}  # each is set to cancel its job
        self._deliver.connect(self._call)
        QCoreApplication.instance().aboutToQuit.connect(self.cancel)

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit(
        self,
        title: str,
        work: Callable[[Report], Any],
        show: Callable[[Any], object],
        after: Callable[[], object] | None = None,
    ) -> None:
        """Queue `work`, and pass its result to `show` on the window's thread. `after` follows on the worker's."""
        cancelled = threading.Event()
        self._jobs[cancelled] = title

        def report(progress: Progress) -> None:
            if cancelled.is_set():
                raise CancelledError
            self.progressed.emit(progress.step, progress.steps)

        def run() -> None:
            try:
                report(Progress(0, 0, 0))
                self.started.emit(title)
                self._deliver.emit(partial(show, work(report)))
                if after is not None:
                    after()
            except CancelledError:
                pass
            except Exception as error:
                if not isinstance(error, Error | OSError):
                    logging.getLogger("escell").exception(title)
                self.failed.emit(str(error))
            self._deliver.emit(partial(self._finish, cancelled))

        self._pool.submit(run)

    def cancel(self, title: str | None = None) -> None:
        """Stop the jobs of that title, or all."""
        for cancelled, its_title in self._jobs.items():
            if title in (None, its_title):
                cancelled.set()

    def _call(self, function: Callable[[], object]) -> None:
        function()

    def _finish(self, job: threading.Event) -> None:
        del self._jobs[job]
        if not self._jobs:
            self.idle.emit()
