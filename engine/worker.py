"""Runs the engine in another process, which keeps a window alive and can be killed at any moment."""

import contextlib
import os
import pickle
import subprocess
import sys
import traceback
from typing import IO, Any

from packpose import engine
from packpose.engine.errors import PackposeError
from packpose.engine.progress import Progress


class Worker:
    """The near end. The process starts at once, and loads torch while the user is still choosing."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-c",
                f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()",
            ]
            + [entry for entry in sys.path if entry],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: str, arguments: dict[str, Any], progress: Progress) -> Any:
        """`packpose.engine.<function>(**arguments)`. Blocks, so call it from a thread."""
        assert self._process.stdin and self._process.stdout
        try:
            _send(self._process.stdin, (function, arguments))
            while isinstance(reply := pickle.load(self._process.stdout), float):
                progress(reply)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            raise PackposeError(
                f"the worker process ended unexpectedly (status {self._process.returncode})"
            ) from None
        if isinstance(reply, PackposeError):
            raise reply
        return reply

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def serve() -> None:
    """The far end. It lives until its input closes, so it never outlives its parent for long."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not corrupt the replies
    with contextlib.suppress(Exception):  # a job that needs the network will say what is wrong
        from packpose.engine.packing.search import shipped_network

        shipped_network("auto")
    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                reply = getattr(engine, function)(
                    **arguments, progress=lambda share: _send(replies, float(share))
                )
            except PackposeError as error:
                reply = error
            except Exception as error:
                traceback.print_exc()
                reply = PackposeError(f"{type(error).__name__}: {error}")
            _send(replies, reply)


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream)
    stream.flush()
