"""What the benchmarks share: the data, the scorers, clocks and tables."""

import gzip
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

PACKPOSE = Path(sys.executable).with_name("packpose")

# A process starts with its parent's peak memory on record, so a small parent starts each command.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # of the largest single process
    output: list[str]


@dataclass(frozen=True)
class Workspace:
    data: Path
    scratch: Path
    plots: Path
    ligandmpnn: Path | None

    def backbones(self, name: str) -> Path:
        """A benchmark set, stripped to N, CA, C and O."""
        folder = self.scratch / f"{name}-backbones"
        if not folder.exists():
            self.script("backbones.py", self.data / "bench" / name, folder)
        return folder

    def script(self, name: str, *arguments: object) -> Cost:
        return measure(sys.executable, self.data / "bench" / name, *arguments)

    def peer(
        self, name: str, inputs: Path, output: Path, *arguments: str, python: Path | None = None
    ) -> Cost:
        """Its own count of seconds, which leaves out the start of the script that runs it."""
        cost = measure(python or sys.executable, self.data / "bench/peers" / name, inputs, output, *arguments)
        return Cost(float(cost.output[-1]), cost.megabytes, cost.output)

    def score(self, name: str, packed: Path) -> dict[str, float]:
        """On the interface, for the sets that list one."""
        listed = self.data / "bench" / name / "interface.tsv"
        scope = ["--residues", listed] if listed.exists() else []
        return json.loads(self.script("score.py", listed.parent, packed, "--json", *scope).output[-1])

    def unzipped(self, path: Path) -> Path:
        """A plain copy, alone in its folder, as the peers need it."""
        target = self.scratch / f"plain-{path.stem}" / path.stem
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(gzip.decompress(path.read_bytes()))
        return target


def measure(*command: object) -> Cost:
    done = subprocess.run(
        [sys.executable, "-S", "-c", _METER, *map(str, command)],
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    *output, last = done.stdout.splitlines()
    seconds, megabytes = map(float, last.split())
    return Cost(seconds, megabytes, output)


def warm_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median, after one call that is not counted."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return median(seconds[1:])


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:#.3g}"
