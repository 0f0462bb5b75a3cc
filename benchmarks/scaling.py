"""How packing grows with the structure, and how near the network runs to the processor's peak."""

import sys
from cProfile import Profile
from dataclasses import replace
from functools import partial
from pathlib import Path
from pstats import Stats

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from packpose.engine import Structure, pack, read_structure
from packpose.engine.packing.protein import read_protein
from packpose.engine.packing.search import predict, shipped_network
from packpose.engine.structure import Atoms, Model

from .harness import Workspace, measure, print_table, warm_seconds

UNIT = "bench/db55-bound/1AVX.pdb.gz"
SELECTED = "A0/100-109"
MATRIX = 2048


def run(workspace: Workspace) -> None:
    rows = []
    for copies in (1, 13, 130):
        cost = measure(sys.executable, "-m", __name__, workspace.data / UNIT, copies)
        residues, *seconds = cost.output[-1].split()
        rows.append((residues, *map(float, seconds), cost.megabytes))
    header = ("Residues", "All, seconds", "Ten selected", "Of which in the network", "Peak MB")
    print_table("Packing an assembly", header, rows)
    print_table("One core", ("Network GFLOP/s", "Matrix product GFLOP/s", "Share"), [_peak(workspace)])


def _assembly(path: Path, copies: int) -> Structure:
    model = read_structure(path).models[0]
    shifts = np.array(list(np.ndindex(6, 6, 6)))[:copies] * (np.ptp(model.xyz, axis=0) + 3)
    atoms = [replace(model.atoms, chain=np.char.add(model.atoms.chain, str(i))) for i in range(copies)]
    return Structure("assembly", [Model(Atoms.concatenate(atoms), np.vstack(model.xyz + shifts[:, None]))])


def _time_assembly(assembly: Structure) -> tuple[float, ...]:
    ten = partial(pack, assembly, residues=SELECTED)
    selected, profile = warm_seconds(ten), Profile()
    profile.runcall(ten)
    in_network = Stats(profile).get_stats_profile().func_profiles[predict.__name__].cumtime
    count = len(read_protein(assembly.models[0])[0])
    return count, warm_seconds(partial(pack, assembly), 1), selected, in_network


def _peak(workspace: Workspace) -> tuple[float, float, float]:
    torch.set_num_threads(1)
    network, protein = shipped_network("cpu"), read_protein(_assembly(workspace.data / UNIT, 4).models[0])[0]
    work = partial(predict, network, protein, np.arange(len(protein)), 2)
    with FlopCounterMode(display=False) as counter:
        work()
    matrix = torch.randn(MATRIX, MATRIX, dtype=network.trunk.edge_shape.weight.dtype)
    ours = counter.get_total_flops() / warm_seconds(work) / 1e9
    peak = 2 * MATRIX**3 / warm_seconds(lambda: matrix @ matrix) / 1e9
    return ours, peak, ours / peak


if __name__ == "__main__":
    print(*_time_assembly(_assembly(Path(sys.argv[1]), int(sys.argv[2]))))
