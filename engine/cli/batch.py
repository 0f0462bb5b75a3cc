"""Runs one job on many tasks: in this process, on all cores, or on a Dask cluster."""

import ctypes
import gc
import os
import platform
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from itertools import islice

from packpose.engine.errors import PackposeError
from packpose.engine.progress import Progress, ignore, part_of

from .tasks import Task

AHEAD = 1024  # tasks handed out at a time, so that memory does not grow with the batch
CONNECTION_SECONDS = 10
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h

Job = Callable[[Task, Progress], list[str]]
Outcome = list[str] | PackposeError
"""Lines for the user, or why the task failed."""


def run(
    job: Job, tasks: list[Task], processes: int | None, scheduler: str | None, progress: Progress
) -> Iterator[Outcome]:
    """One outcome per task, in order. A task that fails does not stop the others."""
    processes = min(processes or _usable_cores(), len(tasks))
    if scheduler:
        outcomes = _on_cluster(job, tasks, scheduler)
    elif processes > 1:
        outcomes = _on_cores(job, tasks, processes)
    else:
        outcomes = (_attempt(job, task, part_of(progress, i, len(tasks))) for i, task in enumerate(tasks))
    for done, outcome in enumerate(outcomes, 1):
        progress(done / len(tasks))
        yield outcome


def _attempt(job: Job, task: Task, progress: Progress = ignore) -> Outcome:
    _keep_freed_memory()
    gc.collect(0)  # what the last task left: `script` makes collections rare
    try:
        return job(task, progress)
    except PackposeError as error:
        return PackposeError(str(error))  # without the traceback, which holds the structure
    except Exception as error:
        return PackposeError(f"{task.inputs[0]}: {type(error).__name__}: {error}")


def _submitted(executor: Executor, job: Job, tasks: list[Task]) -> Iterator[Future[Outcome]]:
    futures = (executor.submit(_attempt, job, task) for task in tasks)
    ahead = deque(islice(futures, AHEAD))
    while ahead:
        yield ahead.popleft()
        ahead.extend(islice(futures, 1))


def _on_cores(job: Job, tasks: list[Task], processes: int) -> Iterator[Outcome]:
    """A process that dies takes its pool down. The next task then runs alone, to see if it was the cause."""
    done, is_suspect = 0, False
    while done < len(tasks):
        todo = tasks[done : done + 1] if is_suspect else tasks[done:]
        try:
            with _pool(min(processes, len(todo))) as pool:
                for future in _submitted(pool, job, todo):
                    yield future.result()
                    done += 1
        except BrokenProcessPool:
            if is_suspect:
                yield _died(tasks[done])
                done += 1
        is_suspect = not is_suspect


def _on_cluster(job: Job, tasks: list[Task], address: str) -> Iterator[Outcome]:
    """Dask itself gives the tasks of a lost worker to the others."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise PackposeError("--scheduler needs Dask: pip install distributed") from None
    try:
        with Client(address, timeout=CONNECTION_SECONDS) as client:
            for task, future in zip(
                tasks, _submitted(client.get_executor(pure=False), job, tasks), strict=True
            ):
                yield _died(task) if isinstance(future.exception(), KilledWorker) else future.result()
    except Exception as error:
        raise PackposeError(
            f"the Dask cluster at {address} failed: {error or type(error).__name__}"
        ) from None


def _died(task: Task) -> PackposeError:
    return PackposeError(f"{task.inputs[0]}: its process died, perhaps for lack of memory")


@contextmanager
def _pool(processes: int) -> Iterator[Executor]:
    pool = ProcessPoolExecutor(processes, initializer=_start_process)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _start_process() -> None:
    # Files are independent, so a core each beats sharing all cores. Torch reads this when it loads.
    os.environ["OMP_NUM_THREADS"] = "1"
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


@cache
def _keep_freed_memory() -> None:
    """Dask has glibc give memory back at once, and every array then pays for fresh pages."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in ((_M_TRIM_THRESHOLD, 2**28), (_M_MMAP_THRESHOLD, 2**25)):
            ctypes.CDLL(None).mallopt(parameter, value)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
