"""Runs one job at a time in the worker process, and reports back on the GUI thread."""

from contextlib import AbstractContextManager, ExitStack
from threading import Thread
from typing import Any

from pymol import CmdException
from pymol.Qt import QtCore

from packpose.engine.errors import PackposeError
from packpose.engine.worker import Worker
from packpose.plugin.job import Job

Signal = getattr(QtCore, "Signal", None) or QtCore.pyqtSignal


class Runner(QtCore.QObject):
    progressed = Signal(float)
    succeeded = Signal(str, list)  # the result's name, and a summary
    failed = Signal(str)
    _answered = Signal(object, object)  # the job, and the engine's result or error

    def __init__(self) -> None:
        super().__init__()
        self._worker: Worker | None = None
        self._job: Job | None = None
        self._undo = ExitStack()
        self._answered.connect(self._conclude)

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def warm_up(self) -> Worker:
        if not self._worker or not self._worker.is_alive:
            self._worker = Worker()
        return self._worker

    def start(self, preparation: AbstractContextManager[Job]) -> None:
        """Raises if the job cannot be prepared; after that, one of the signals tells how it ended."""
        self._job = self._undo.enter_context(preparation)
        Thread(target=self._wait_for, args=(self.warm_up(), self._job), daemon=True).start()

    def abort(self) -> None:
        if self._job:
            self.stop_worker()
            self._conclude(self._job, PackposeError("Aborted."))

    def stop_worker(self) -> None:
        if self._worker:
            self._worker.stop()

    def _wait_for(self, worker: Worker, job: Job) -> None:
        try:
            self._answered.emit(job, worker.call(job.function, job.arguments, self.progressed.emit))
        except Exception as error:
            self._answered.emit(job, error)

    def _conclude(self, job: Job, answer: Any) -> None:
        if job is not self._job:
            return  # it was aborted
        self._job = None
        try:
            with self._undo:
                if isinstance(answer, Exception):
                    raise answer
                name, summary = job.finish(answer)
        except Exception as error:  # PyQt5 ends the program on an exception that leaves a slot
            self.failed.emit(str(error) if isinstance(error, PackposeError | CmdException) else repr(error))
        else:
            self.succeeded.emit(name, summary)
