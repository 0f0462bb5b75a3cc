"""Runs one command at a time in a thread, with the engine in a worker process."""

from threading import Thread
from typing import Any

from pymol import CmdException
from pymol.Qt import QtCore

from packpose.engine.progress import Progress
from packpose.engine.worker import Worker
from packpose.plugin.host import Host

from .request import Request, Signal


class WorkerHost(Host):
    def __init__(self, worker: Worker, progress: Progress) -> None:
        self.worker, self.progress, self.lines = worker, progress, list[str]()

    def call(self, function: str, **arguments: Any) -> Any:
        return self.worker.call(function, arguments, self.progress)

    def say(self, lines: list[str]) -> None:
        self.lines = lines


class Runner(QtCore.QObject):
    progressed = Signal(float)
    succeeded = Signal(object, str, str)  # the request, the result's name, and what the command said
    failed = Signal(str)
    _ended = Signal(object, str, str)  # the same, with no name after a failure

    def __init__(self, pymol: Any) -> None:
        super().__init__()
        self.pymol, self.is_busy = pymol, False
        self._worker: Worker | None = None
        self._is_aborted = False
        self._ended.connect(self._conclude)

    def warm_up(self) -> Worker:
        if not self._worker or not self._worker.is_alive:
            self._worker = Worker()
        return self._worker

    def start(self, request: Request) -> None:
        self.is_busy, self._is_aborted = True, False
        Thread(
            target=self._work, args=(request, WorkerHost(self.warm_up(), self.progressed.emit)), daemon=True
        ).start()

    def abort(self) -> None:
        """Killing the worker makes the command fail, and a command that fails changes nothing."""
        if self.is_busy:
            self._is_aborted = True
            self.stop_worker()

    def stop_worker(self) -> None:
        if self._worker:
            self._worker.stop()

    def _work(self, request: Request, host: WorkerHost) -> None:
        try:
            name = request.command(**request.arguments, _self=self.pymol, _host=host)
        except Exception as error:
            self._ended.emit(request, "", error.message if isinstance(error, CmdException) else repr(error))
        else:
            self._ended.emit(request, name, "\n".join(host.lines))

    def _conclude(self, request: Request, name: str, message: str) -> None:
        self.is_busy = False
        if name:
            self.succeeded.emit(request, name, message)
        else:
            self.failed.emit("Aborted." if self._is_aborted else message)
