"""The packing paper's four experiments: bound and unbound, with and without the partner."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from packpose.engine import Structure, read_structure
from packpose.engine.files import write_structure
from packpose.engine.packing.paper import KEY_SLOTS, nearest_to_key_atoms, predict_key_atoms
from packpose.engine.packing.predictor import Predictor
from packpose.engine.packing.protein import read_protein
from packpose.engine.packing.search import shipped_network
from packpose.engine.plots import save_plot
from packpose.engine.structure import Model
from packpose.rotamers.amino_acids import AMINO_ACIDS, CB
from packpose.rotamers.side_chains import build

from .harness import Workspace, print_table
from .residues import Case, cases, on_all_cores, squared_errors

SETS = ("db55-bound", "db55-unbound")
PARTNER = ("with partner", "without partner")
METHODS = ("predicted point", "nearest rotamer", "FASPR")
ATOMS = ("distal χ2 atom", "end-group atom")
RECORD = np.dtype([("type", int), ("squares", float, (len(METHODS), len(ATOMS)))])


def run(workspace: Workspace) -> None:
    records = {
        (name, partner): _experiment(workspace, name, partner) for name, partner in product(SETS, PARTNER)
    }
    header = ("Set", "Partner", *(f"{atom}: {method}" for atom, method in product(ATOMS, METHODS)))
    rows = [(*key, *np.sqrt(own["squares"].mean(axis=0)).T.ravel()) for key, own in records.items()]
    print_table("The paper's read-out: root mean square error at interfaces (Å)", header, rows)
    save_plot(_plot(records), workspace.plots / "paper_packing.png")


def _experiment(workspace: Workspace, name: str, partner: str) -> np.ndarray:
    folder = workspace.scratch / f"{name} {partner}"
    parts = []
    for case in cases(workspace, name):
        native = read_structure(case.path).models[0]
        chains = native.atoms.chain
        for index, mask in enumerate(
            [chains == chains] if partner == PARTNER[0] else [chains == c for c in np.unique(chains)]
        ):
            model, file = Model(native.atoms[mask], native.xyz[mask]), f"{case.path.name[:4]}_{index}.pdb"
            backbone = read_protein(model)[1].slot_atoms[:, :CB].ravel()
            backbone = backbone[backbone >= 0]
            write_structure(
                Structure(file, [Model(model.atoms[backbone], model.xyz[backbone])]), folder / "in" / file
            )
            parts.append((case, model, file))
    workspace.peer("faspr", folder / "in", folder / "faspr")
    return on_all_cores(partial(_errors, folder / "faspr"), parts)


@torch.no_grad()
def _errors(faspr_folder: Path, part: tuple[Case, Model, str]) -> np.ndarray:
    case, model, file = part
    true, faspr = read_protein(model)[0], read_protein(read_structure(faspr_folder / file).models[0])[0]
    residues = np.flatnonzero(case.scored(model))
    types, slots = true.types[residues], KEY_SLOTS[true.types[residues]]
    key_atoms = predict_key_atoms(Predictor(shipped_network("auto"), true), residues)
    snapped = build(types, true.xyz[residues], nearest_to_key_atoms(true, residues, key_atoms).chi)
    theirs = faspr.xyz[KDTree(faspr.xyz[:, 0]).query(true.xyz[residues, 0])[1]]

    records = np.zeros(len(residues), RECORD)
    records["type"] = types
    for atom in range(len(ATOMS)):
        point = np.full(snapped.shape, np.nan)
        point[np.arange(len(types)), slots[:, atom]] = key_atoms[:, atom]
        for method, xyz in enumerate((point, snapped, theirs)):
            errors = squared_errors(types, xyz, true.xyz[residues])
            records["squares"][:, method, atom] = errors[np.arange(len(types)), slots[:, atom]]
    return records


def _plot(records: dict[tuple[str, str], np.ndarray]) -> Figure:
    figure = Figure(figsize=(10, 9), layout="constrained")
    for axes, (atom, name) in zip(figure.subplots(4), product(range(len(ATOMS)), SETS), strict=True):
        kinds = np.unique(records[name, PARTNER[0]]["type"])
        for bar, (method, partner) in enumerate(product(range(len(METHODS)), PARTNER)):
            own = records[name, partner]
            heights = [np.sqrt(own["squares"][own["type"] == kind, method, atom].mean()) for kind in kinds]
            style = {"color": f"C{method}", "alpha": 1 if partner == PARTNER[0] else 0.5}
            axes.bar(
                np.arange(len(kinds)) + (bar - 2.5) * 0.14,
                heights,
                0.14,
                label=f"{METHODS[method]}, {partner}",
                **style,
            )
        axes.set_xticks(range(len(kinds)), [AMINO_ACIDS[kind].name for kind in kinds])
        axes.set(title=f"{ATOMS[atom]}, {name}", ylabel="RMSD (Å)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure
