"""Runs one job on many files: which files, where their outputs go, and on which cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from packpose.engine.errors import PackposeError
from packpose.engine.formats import is_structure_file, parse_name
from packpose.engine.progress import Progress, ignore, part_of
from packpose.engine.tables import Row


@dataclass(frozen=True)
class Task:
    inputs: list[Path]
    output: Path


@dataclass(frozen=True)
class Outcome:
    summary: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    error: str | None = None


Job = Callable[[Task, Progress], Outcome]


def find_files(inputs: list[Path]) -> list[Path]:
    """Files as given, and the structure files directly inside folders."""
    files = []
    for path in inputs:
        if not path.exists():
            raise PackposeError(f"{path}: no such file or folder")
        if not path.is_dir():
            files.append(path)
            continue
        inside = [p for p in sorted(path.iterdir()) if is_structure_file(p) and not p.name.startswith(".")]
        if not inside:
            raise PackposeError(f"{path}: the folder has no PDB or mmCIF files")
        files += inside
    return files


def one_task(files: list[Path], output: Path) -> Task:
    """Into the file `output`, or into it under the first input's name if it is a folder."""
    target = output / parse_name(files[0]).plain if output.is_dir() else output
    parse_name(target)
    return Task(files, target)


def task_per_file(files: list[Path], folder: Path) -> list[Task]:
    if folder.is_file() or (is_structure_file(folder) and not folder.is_dir()):
        raise PackposeError(f"{folder}: each input gets its own output, so this must be a folder")
    return [Task([file], folder / parse_name(file).plain) for file in files]


def refuse_overwrites(tasks: list[Task], table: Path | None) -> None:
    """No output may take the place of an input, or of another output."""
    taken = {file.resolve(): f"the input {file}" for task in tasks for file in task.inputs}
    outputs = [(task.output, f"the output for {task.inputs[0]}") for task in tasks]
    for path, role in [*outputs, (table, "the table")] if table else outputs:
        if path.resolve() in taken:
            raise PackposeError(f"{path}: {role} would overwrite {taken[path.resolve()]}")
        taken[path.resolve()] = role


def run(job: Job, tasks: list[Task], processes: int | None, progress: Progress) -> Iterator[Outcome]:
    """One outcome per task, in order. A task that fails does not stop the others."""
    processes = min(processes or _usable_cores(), len(tasks))
    if processes == 1:
        for index, task in enumerate(tasks):
            yield _attempt(job, task, part_of(progress, index, len(tasks)))
        return
    pool = ProcessPoolExecutor(processes, initializer=_use_one_thread)
    try:
        for index, outcome in enumerate(pool.map(partial(_attempt, job), tasks)):
            progress((index + 1) / len(tasks))
            yield outcome
    except BrokenProcessPool:
        raise PackposeError("a worker process died, perhaps for lack of memory: try a lower --jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _attempt(job: Job, task: Task, progress: Progress = ignore) -> Outcome:
    try:
        return job(task, progress)
    except PackposeError as error:
        return Outcome(error=str(error))


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _use_one_thread() -> None:
    """Files are independent, so a core each beats sharing all cores. Torch reads this when it loads."""
    os.environ["OMP_NUM_THREADS"] = "1"
