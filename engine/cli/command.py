"""One command, from its arguments to its outputs, its table and its list of failures."""

from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from packpose.engine.errors import PackposeError

from . import batch, jobs
from .table import BatchTable
from .tasks import Task, refuse_overwrites

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


def execute(arguments: Namespace) -> list[PackposeError]:
    if arguments.scheduler:
        arguments = _with_absolute_paths(arguments)
    job, tasks = jobs.plan(arguments)
    refuse_overwrites(tasks, arguments.table, vars(arguments).get("report"))
    if not arguments.table:
        return list(_work(job, tasks, arguments).values())

    with BatchTable(arguments.table) as table:
        if arguments.skip_done:
            table.reuse_rows(tasks)
        failures = _work(job, table.assign(tasks), arguments)
        if len(failures) < len(tasks):  # else an earlier table stays as it is
            table.join(task for task in tasks if task.output not in failures)
    return list(failures.values())


def _work(job: batch.Job, tasks: list[Task], arguments: Namespace) -> dict[Path, PackposeError]:
    """The failures, by the output that was not written."""
    todo, failures = [task for task in tasks if not (arguments.skip_done and task.is_done)], {}
    if len(todo) < len(tasks) and not arguments.quiet:
        print(f"skipped {len(tasks) - len(todo)} of {len(tasks)} files, which are done")
    with tqdm(
        total=1, desc=arguments.command, bar_format=_BAR, leave=False, disable=arguments.quiet or None
    ) as bar:
        outcomes = batch.run(
            job, todo, arguments.jobs, arguments.scheduler, lambda share: bar.update(min(share, 1) - bar.n)
        )
        for task, outcome in zip(todo, outcomes, strict=True):
            if isinstance(outcome, PackposeError):
                failures[task.output] = outcome
            elif not arguments.quiet:
                bar.write("\n  ".join(outcome))
    return failures


def _with_absolute_paths(arguments: Namespace) -> Namespace:
    """A cluster's workers have working folders of their own."""
    paths = {name: value.absolute() for name, value in vars(arguments).items() if isinstance(value, Path)}
    return Namespace(**vars(arguments) | paths | {"inputs": [path.absolute() for path in arguments.inputs]})
