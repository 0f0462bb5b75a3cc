"""Recovery, clashes, time and memory on the benchmark sets, with all side chains rebuilt."""

import shutil
from collections.abc import Iterator

from .harness import PACKPOSE, Cost, Workspace, measure, print_table

SETS = ("db55-bound", "db55-unbound", "casp14", "casp15")
SETTINGS = ("--effort 0", "--effort 1", "--effort 3", "--relax 0", "--method paper")
HEADER = ("Set", "Program", "Recovery", "χ1", "RMSD (Å)", "Clashes", "Seconds", "Peak MB")
LIGANDMPNN_SHARE = 12  # it gets one file in this many, or it would take ten minutes


def run(workspace: Workspace) -> None:
    print_table("Packing", HEADER, (row for name in SETS for row in _rows(workspace, name)))
    if workspace.ligandmpnn:
        _time_ligandmpnn(workspace)


def _rows(workspace: Workspace, name: str) -> Iterator[tuple]:
    inputs, output = workspace.backbones(name), workspace.scratch / "packed"

    def row(program: str, cost: Cost) -> tuple:
        scores = workspace.score(name, output)
        shutil.rmtree(output)
        return (
            name,
            program,
            *(scores[key] for key in ("recovery", "chi1", "rmsd", "clashes")),
            cost.seconds,
            cost.megabytes,
        )

    yield row("FASPR", workspace.peer("faspr", inputs, output))
    for setting in ("", *SETTINGS) if name == SETS[0] else ("",):
        yield row(
            f"packpose {setting}".strip(),
            measure(PACKPOSE, "pack", inputs, "-o", output, "-q", *setting.split()),
        )


def _time_ligandmpnn(workspace: Workspace) -> None:
    files = sorted(workspace.backbones(SETS[0]).iterdir())
    sample, output = workspace.scratch / "sample", workspace.scratch / "packed"
    sample.mkdir()
    for path in files[::LIGANDMPNN_SHARE]:
        shutil.copy(path, sample)
    cost = workspace.peer("ligandmpnn", sample, output, python=workspace.ligandmpnn)
    share = sum(path.stat().st_size for path in sample.iterdir()) / sum(path.stat().st_size for path in files)
    header = ("Share of db55-bound", "Seconds", "Scaled to the whole set", "Peak MB")
    print_table("LigandMPNN", header, [(share, cost.seconds, cost.seconds / share, cost.megabytes)])
