"""Compares packed and deposited side chains one residue at a time."""

import csv
import gzip
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from biotite.structure.io import pdbx
from scipy.spatial import KDTree

from packpose.engine import Structure, pack, read_structure
from packpose.engine.packing.protein import read_protein
from packpose.engine.structure import Model
from packpose.rotamers.amino_acids import CA, CB, CHI_COUNT, HAS_ATOM, MOVED_BY, TWIN_SLOT, TYPE
from packpose.rotamers.side_chains import chi_difference, measure_chi

from .harness import Workspace

RECORD = np.dtype(
    [("type", int), ("right", bool), ("near_ligand", bool), ("neighbours", int)]
    + [(name, float) for name in ("probability", "variance", "squared_error")]
)


@dataclass(frozen=True)
class Case:
    path: Path
    listed: frozenset[str] | None = None  # the chains, or residues such as A/52B, that count

    def scored(self, model: Model) -> np.ndarray:
        """Residues that are listed, and have their whole side chain at full occupancy."""
        (protein, layout), atoms = read_protein(model), model.atoms
        certain = (layout.slot_atoms >= 0) & ((atoms.occupancy >= 0.99) & (atoms.altloc == ""))[
            layout.slot_atoms
        ]
        listed = [
            self.listed is None or bool({r.chain, f"{r.chain}/{r.number}{r.insertion}"} & self.listed)
            for r in atoms.residues(layout.slot_atoms[:, CA])
        ]
        return (certain == HAS_ATOM[protein.types]).all(axis=1) & (CHI_COUNT[protein.types] > 0) & listed


def cases(workspace: Workspace, name: str) -> list[Case]:
    """A benchmark set, or `valid`: the corpus's validation split."""
    if name == "valid":
        return list(_valid_cases(workspace))
    folder = workspace.data / "bench" / name
    paths = sorted(folder.glob("*.pdb.gz"))
    if not (folder / "interface.tsv").exists():
        return list(map(Case, paths))
    rows = [line.split("\t") for line in (folder / "interface.tsv").read_text().splitlines()]
    return [
        Case(p, frozenset(f"{c}/{n}" for entry, c, n in rows if p.name.startswith(f"{entry}.")))
        for p in paths
    ]


def _valid_cases(workspace: Workspace) -> Iterator[Case]:
    with (workspace.data / "corpus/index.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["split"] == "valid"]
    for row in rows:
        if not (path := workspace.scratch / f"{row['id']}.cif").exists():
            with gzip.open(workspace.data / f"corpus/structures/{row['id']}.bcif.gz") as stream:
                atoms = pdbx.get_structure(
                    pdbx.BinaryCIFFile.read(stream), model=1, extra_fields=["occupancy"]
                )
            pdbx.set_structure(text := pdbx.CIFFile(), atoms)
            text.write(path)
        yield Case(path, frozenset(row["target_chains"].split(",")))


def all_cores() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        mp_context=get_context("spawn"), initializer=torch.set_num_threads, initargs=(1,)
    )


def on_all_cores(function: partial[np.ndarray], items: Iterable[object]) -> np.ndarray:
    with all_cores() as pool:
        return np.concatenate(list(pool.map(function, items)))


def compare(case: Case, ligands: bool = False, only_near_ligands: bool = False) -> np.ndarray:
    """One `RECORD` per scored residue, after packing the backbone with or without the other molecules."""
    native = read_structure(case.path).models[0]
    true, layout = read_protein(native)
    in_protein = np.append(true.types != TYPE["UNK"], False)[layout.residue_of_atom]
    others = ~in_protein & ~native.atoms.is_water & (layout.residue_of_atom < 0)
    to_ligand = KDTree(native.xyz[others]).query(np.nan_to_num(true.xyz[:, CB:], nan=1e6))[0].min(axis=1)
    scored = case.scored(native) & ((to_ligand < 5) | (not only_near_ligands))
    if not scored.any():
        return np.zeros(0, RECORD)

    shown = np.isin(np.arange(len(native.atoms)), layout.slot_atoms[:, :CB]) | (others & ligands)
    packed = pack(Structure(case.path.name, [Model(native.atoms[shown], native.xyz[shown])])).models[0]
    predicted, new_layout = read_protein(packed.model)
    by_residue = {one.residue: one for one in packed.residues}
    described = [by_residue[r] for r in packed.model.atoms.residues(new_layout.slot_atoms[scored, CA])]

    types, ours, theirs = true.types[scored], predicted.xyz[scored], true.xyz[scored]
    records = np.zeros(len(types), RECORD)
    records["type"], records["near_ligand"] = types, to_ligand[scored] < 5
    records["right"] = (
        np.abs(chi_difference(types, measure_chi(types, ours), measure_chi(types, theirs))) <= np.radians(20)
    ).all(axis=1)
    records["squared_error"] = (squared_errors(types, ours, theirs) * (MOVED_BY[types] > 0)).sum(1) / (
        MOVED_BY[types] > 0
    ).sum(1)
    records["neighbours"] = KDTree(true.xyz[:, CA]).query_ball_point(theirs[:, CB], 10, return_length=True)
    records["probability"], records["variance"] = np.array(
        [(one.probability, one.variance) for one in described]
    ).T
    return records


def squared_errors(types: np.ndarray, predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """(residues, slots), with equivalent atoms named whichever way fits better; 0 where either is absent."""
    swapped = np.take_along_axis(true, TWIN_SLOT[types, :, None], axis=1)
    straight, crossed = (np.nan_to_num(((predicted - xyz) ** 2).sum(axis=2)) for xyz in (true, swapped))
    return np.where((crossed.sum(axis=1) < straight.sum(axis=1))[:, None], crossed, straight)
