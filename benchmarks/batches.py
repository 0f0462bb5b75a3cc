"""Thousands of small files, on this machine's cores and on a Dask cluster of as many workers."""

import os
import shutil
from pathlib import Path

from packpose.engine import Structure, read_structure
from packpose.engine.files import write_structure
from packpose.engine.structure import Model

from .cluster import local_cluster
from .harness import PACKPOSE, Cost, Workspace, measure, print_table

FILES = 2000
RESIDUES = 80  # as in a designed binder
WORKERS = 2


def run(workspace: Workspace) -> None:
    rows = []
    for count in (FILES // 10, FILES):
        cost = _pack(workspace, count, "--jobs", WORKERS)
        rows.append(("local", count, cost.seconds, count / cost.seconds, cost.megabytes))
    with local_cluster(workspace.scratch / "cluster", WORKERS) as client:
        cost = _pack(workspace, FILES, "--scheduler", client.scheduler.address)
        peak = max(map(_peak_megabytes, client.run(os.getpid).values()))
    rows.append(("Dask", FILES, cost.seconds, FILES / cost.seconds, peak))
    header = ("Where", "Files", "Seconds", "Files per second", "Peak MB of a worker")
    print_table(f"Batches of {RESIDUES}-residue backbones, with a table", header, rows)


def _pack(workspace: Workspace, count: int, *options: object) -> Cost:
    output = workspace.scratch / "batch-output"
    cost = measure(
        PACKPOSE, "pack", _files(workspace, count), "-o", output, "--table", output / "t.csv", "-q", *options
    )
    shutil.rmtree(output)
    return cost


def _files(workspace: Workspace, count: int) -> Path:
    """Different stretches of the benchmark's complexes."""
    folder = workspace.scratch / f"batch-{count}"
    models = [read_structure(path).models[0] for path in sorted(workspace.backbones("db55-bound").iterdir())]
    for index in range(count):
        first, model = index // len(models), models[index % len(models)]
        own = (model.atoms.residue_index >= first) & (model.atoms.residue_index < first + RESIDUES)
        write_structure(Structure("", [Model(model.atoms[own], model.xyz[own])]), folder / f"{index}.pdb")
    return folder


def _peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024
