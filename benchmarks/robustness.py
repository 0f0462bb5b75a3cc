"""What ligands add, and what an inexact backbone costs."""

import shutil
from collections.abc import Iterator
from functools import partial

import numpy as np

from packpose.engine import Structure, read_structure
from packpose.engine.files import write_structure
from packpose.engine.structure import Model

from .harness import PACKPOSE, Workspace, measure, print_table
from .residues import cases, compare, on_all_cores

NOISY_SET = "casp15"


def run(workspace: Workspace) -> None:
    valid = cases(workspace, "valid")
    near = {
        seen: on_all_cores(partial(compare, ligands=seen, only_near_ligands=True), valid)
        for seen in (False, True)
    }
    title = "Validation residues within 5 Å of a ligand, metal or nucleic acid"
    print_table(
        title,
        ("Residues", "Without them", "With them"),
        [(len(near[True]), *(r["right"].mean() for r in near.values()))],
    )
    print_table(
        f"Recovery on {NOISY_SET} under backbone noise",
        ("σ per coordinate (Å)", "FASPR", "packpose"),
        _noisy(workspace),
    )


def _noisy(workspace: Workspace) -> Iterator[tuple]:
    rng = np.random.default_rng(0)
    inputs, ours, theirs = (workspace.scratch / name for name in ("noisy", "ours", "theirs"))
    for sigma in (0.1, 0.3):
        for path in sorted(workspace.backbones(NOISY_SET).iterdir()):
            model = read_structure(path).models[0]
            shaken = Model(model.atoms, model.xyz + rng.normal(0, sigma, model.xyz.shape))
            write_structure(Structure(path.stem, [shaken]), inputs / path.name)
        workspace.peer("faspr", inputs, theirs)
        measure(PACKPOSE, "pack", inputs, "-o", ours, "-q")
        yield sigma, *(workspace.score(NOISY_SET, output)["recovery"] for output in (theirs, ours))
        shutil.rmtree(ours)
