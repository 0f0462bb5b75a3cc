"""The `packpose` command. Nothing heavy loads until the arguments have been read."""

import io
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from packpose.engine.errors import PackposeError

from .arguments import build_parser

if TYPE_CHECKING:
    from packpose.engine.tables import Row


def main(argv: list[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every console has an Å
    try:
        failures = _run(arguments)
    except PackposeError as error:
        failures = [str(error)]
    except KeyboardInterrupt:
        return 130
    for failure in failures:
        print(f"packpose: {failure}", file=sys.stderr)
    return 1 if failures else 0


def _run(arguments: Namespace) -> list[str]:
    from tqdm import tqdm

    from packpose.engine.tables import write_table

    from . import batch, jobs

    job, tasks = jobs.plan(arguments)
    batch.refuse_overwrites(tasks, arguments.table)
    failures: list[str] = []
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    bar = tqdm(
        total=1, desc=arguments.command, bar_format=layout, leave=False, disable=arguments.quiet or None
    )

    def rows() -> Iterator["Row"]:
        for outcome in batch.run(job, tasks, arguments.jobs, lambda share: bar.update(min(share, 1) - bar.n)):
            if outcome.error:
                failures.append(outcome.error)
            elif not arguments.quiet:
                bar.write("\n  ".join(outcome.summary))
            yield from outcome.rows
        if len(failures) == len(tasks):
            # Leaves an earlier table as it is.
            raise PackposeError("\npackpose: ".join(failures))

    with bar:
        if arguments.table:
            write_table(rows(), arguments.table)
        else:
            list(rows())
    return failures
