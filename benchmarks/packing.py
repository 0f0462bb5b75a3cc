"""Recovery, clashes, time and memory on the benchmark sets, with all side chains rebuilt."""

import csv
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from packpose.engine import pack
from packpose.engine.plots import save_plot

from .harness import PACKPOSE, Cost, Workspace, measure, print_table, warm_seconds
from .residues import all_cores

SETS = ("db55-bound", "db55-unbound", "casp14", "casp15")
SETTINGS = ("--effort 0", "--effort 1", "--effort 3", "--relax 0", "--method paper")
SCORES = ("recovery", "chi1", "rmsd", "clashes")
LIGANDMPNN_STEP = 12  # it gets one file in this many, or it would take ten minutes
HEADER = ("Set", "Program", "Recovery", "χ1", "RMSD (Å)", "Clashes", "Seconds", "Peak MB")


def run(workspace: Workspace) -> None:
    rows = [row for name in SETS for row in _rows(workspace, name)]
    print_table("Packing", HEADER, rows)
    save_plot(_plot([row for row in rows if row[0] == SETS[0]]), workspace.plots / "accuracy_time.png")
    files = sorted(workspace.backbones(SETS[0]).iterdir())
    with all_cores() as pool:
        seconds = warm_seconds(
            lambda: list(pool.map(partial(_draft, workspace.scratch / "drafts"), files)), 3
        )
    print_table(f"{SETS[0]} in warm processes", ("Setting", "Seconds"), [("effort 0", seconds)])


def _rows(workspace: Workspace, name: str) -> Iterator[tuple]:
    inputs, output = workspace.backbones(name), workspace.scratch / "packed"

    def row(program: str, cost: Cost) -> tuple:
        scores = workspace.score(name, output)
        shutil.rmtree(output)
        return (
            name,
            program,
            *(scores[key] for key in SCORES),
            cost.seconds,
            cost.megabytes,
        )

    yield row("FASPR", workspace.peer("faspr", inputs, output))
    if workspace.ligandmpnn and name == SETS[0]:
        yield _ligandmpnn_row(workspace)
    for setting in ("", *SETTINGS) if name == SETS[0] else ("",):
        yield row(
            f"packpose {setting}".strip(),
            measure(PACKPOSE, "pack", inputs, "-o", output, "-q", *setting.split()),
        )


def _ligandmpnn_row(workspace: Workspace) -> tuple:
    """Its scores on record, and its time on a sample of the files, scaled by their size."""
    files, sample = sorted(workspace.backbones(SETS[0]).iterdir()), workspace.scratch / "sample"
    sample.mkdir()
    for path in files[::LIGANDMPNN_STEP]:
        shutil.copy(path, sample)
    cost = workspace.peer("ligandmpnn", sample, workspace.scratch / "sampled", python=workspace.ligandmpnn)
    share = sum(path.stat().st_size for path in sample.iterdir()) / sum(path.stat().st_size for path in files)
    with (workspace.data / "bench/peers.tsv").open() as table:
        rows = {tuple(row.values())[:3]: row for row in csv.DictReader(table, delimiter="\t")}
    scores = rows["LigandMPNN", SETS[0], "interface"]
    return (
        SETS[0],
        "LigandMPNN",
        *(float(scores[key]) for key in SCORES),
        cost.seconds / share,
        cost.megabytes,
    )


def _draft(folder: Path, path: Path) -> None:
    pack(path, effort=0).write(folder / path.name)


def _plot(rows: list[tuple]) -> Figure:
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for _, program, recovery, *_, seconds, _ in rows:
        axes.plot(seconds, recovery, "o" if program.startswith("packpose") else "s", label=program)
    axes.legend(loc="lower right", frameon=False)
    axes.set(xscale="log", xlabel=f"seconds for {SETS[0]}", ylabel="interface recovery")
    axes.xaxis.set_major_formatter("{x:g}")
    return figure
