"""A batch's table. Each task writes a piece of it, so the rows of finished files outlive an interruption."""

import csv
import os
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from packpose.engine.atomic import replacing, require_replaceable
from packpose.engine.errors import about
from packpose.engine.formats import parse_name
from packpose.engine.tables import cell

from .tasks import Task


class BatchTable:
    def __init__(self, path: Path) -> None:
        require_replaceable(path)  # now, and not after the whole batch
        self.path, self.folder = path, path.with_name(f".{path.name}.unfinished")
        with about(path):
            self.folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self) -> "BatchTable":
        return self

    def __exit__(self, interruption: object, *_: object) -> None:
        if not (interruption and any(self.folder.iterdir())):
            shutil.rmtree(self.folder, ignore_errors=True)

    def assign(self, tasks: list[Task]) -> list[Task]:
        return [replace(task, table=self._piece(task)) for task in tasks]

    def reuse_rows(self, tasks: list[Task]) -> None:
        """Cut an earlier run's table back into pieces, each as old as that table."""
        if not self.path.exists():
            return
        names = [cell(parse_name(task.inputs[0]).stem) for task in tasks]
        counts = Counter(names)
        pieces = {
            name: self._piece(task) for name, task in zip(names, tasks, strict=True) if counts[name] == 1
        }
        with about(self.path), self.path.open(newline="", encoding="utf-8", errors="replace") as stream:
            written, reader = self.path.stat().st_mtime_ns, csv.reader(stream)
            header = next(reader, [])
            for name, rows in groupby(filter(None, reader), itemgetter(0)):
                if name in pieces and not pieces[name].exists():
                    with (
                        replacing(pieces[name]) as partial,
                        partial.open("w", newline="", encoding="utf-8") as piece,
                    ):
                        csv.writer(piece).writerows([header, *rows])
                    os.utime(pieces[name], ns=(written, written))

    def join(self, tasks: Iterable[Task]) -> None:
        with replacing(self.path) as partial, partial.open("wb") as whole:
            for task in tasks:
                with self._piece(task).open("rb") as piece:
                    if whole.tell():
                        piece.readline()  # the header again
                    shutil.copyfileobj(piece, whole)

    def _piece(self, task: Task) -> Path:
        return self.folder / f"{task.output.name}.csv"
