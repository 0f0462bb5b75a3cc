"""The time of each job through the API, the command, the dialog and the command line."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from packpose.engine import Structure, pack, read_structure, superpose
from packpose.engine.files import write_structure
from packpose.engine.packing.protein import read_protein
from packpose.engine.structure import Model

from .harness import PACKPOSE, Workspace, measure, print_table, warm_seconds
from .residues import cases

HEADER = (
    "Job",
    "Peer",
    "API",
    "Command",
    "Dialog",
    "Longest stall",
    "Command line, cold",
    "PyMOL peak MB",
    "Command line peak MB",
)


def run(workspace: Workspace) -> None:
    print_table("Seconds through each interface", HEADER, _rows(workspace))
    starts = {
        "`import torch`": (sys.executable, "-c", "import torch"),
        "`packpose --help`": (PACKPOSE, "--help"),
        "`import pymol`": (sys.executable, "-c", "import pymol.cmd"),
        "`import pymol`, and the plugin": (sys.executable, "-c", "import pymol.cmd, packpose.plugin"),
    }
    print_table(
        "Start-up", ("Command", "Seconds"), [(name, _cold(*command)[0]) for name, command in starts.items()]
    )


def _rows(workspace: Workspace) -> Iterator[tuple]:
    widest = max(cases(workspace, "db55-bound"), key=lambda case: len(case.listed or ()))
    output = workspace.scratch / "output.pdb"
    for path in (
        workspace.data / "bench/db55-bound/1AVX.pdb.gz",
        widest.path,
        workspace.data / "awkward/6XLU.cif.gz",
    ):
        plain = _protein_as_pdb(workspace, path)
        structure = read_structure(plain)
        contacts = pack(structure, interface=True).models[0].contacts
        job = f"{structure.name}: {sum(contacts.values())} interface residues"
        yield (
            job,
            *_measures(
                workspace,
                "faspr",
                plain,
                partial(pack, structure, interface=True),
                ("pack", plain, "--interface", "-o", output),
            ),
        )
    for name in ("2YS9", "2CPD", "2KHI", "1S40"):
        plain = workspace.unzipped(workspace.data / f"nmr/{name}.pdb.gz")
        structure = read_structure(plain)
        job = f"{name}: {len(structure.models)} states of {len(superpose(structure).residues)} residues"
        yield (
            job,
            *_measures(
                workspace, "theseus", plain, partial(superpose, structure), ("superpose", plain, "-o", output)
            ),
        )


def _measures(
    workspace: Workspace, peer: str, path: Path, call: partial, arguments: tuple
) -> tuple[float, ...]:
    theirs = np.median(
        [workspace.peer(peer, path.parent, workspace.scratch / "peer").seconds for _ in range(3)]
    )
    report, script = workspace.scratch / "window.json", Path(__file__).with_name("in_window.py")
    pymol = Path(sys.executable).with_name("pymol")
    window = measure(
        "env",
        f"PYTHONPATH={script.parents[1]}",
        f"XDG_CONFIG_HOME={workspace.scratch}",
        "xvfb-run",
        "-a",
        pymol,
        "-q",
        script,
        "--",
        arguments[0],
        path,
        report,
    )
    cold_seconds, cold_megabytes = _cold(PACKPOSE, *arguments)
    return (
        theirs,
        warm_seconds(call, 3),
        *json.loads(report.read_text()),
        cold_seconds,
        window.megabytes,
        cold_megabytes,
    )


def _cold(*command: object) -> tuple[float, float]:
    costs = [measure(*command) for _ in range(3)]
    return float(np.median([cost.seconds for cost in costs])), max(cost.megabytes for cost in costs)


def _protein_as_pdb(workspace: Workspace, path: Path) -> Path:
    """FASPR reads nothing else."""
    structure = read_structure(path)
    model = structure.models[0]
    protein = read_protein(model)[1].residue_of_atom >= 0
    target = workspace.scratch / f"protein-{structure.name}" / f"{structure.name}.pdb"
    write_structure(Structure(structure.name, [Model(model.atoms[protein], model.xyz[protein])]), target)
    return target
