"""The waters that new side chains overlap."""

from dataclasses import dataclass

import numpy as np

from packpose.engine.structure import Model, Residue
from packpose.rotamers.amino_acids import CA, CB, ELEMENTS, HAS_ATOM

from .clashes import CLASH, closest_to_water, quick_tree
from .scope import Scope


@dataclass(frozen=True)
class WaterReport:
    overlaps: list[tuple[Residue, Residue]]  # a side chain, and a water that is still there
    displaced: list[Residue]
    removed_atoms: np.ndarray  # (atoms,) mask: those of the displaced


def water_oxygens(model: Model) -> np.ndarray:
    return np.flatnonzero(model.atoms.is_water & (model.atoms.element == "O") & model.atoms.is_main_conformer)


def check_waters(scope: Scope, xyz: np.ndarray, may_displace: bool) -> WaterReport:
    """A water that a mutated side chain lies on cannot be there any more. Any other is only reported."""
    atoms, oxygens = scope.model.atoms, water_oxygens(scope.model)
    row, slot = np.nonzero(HAS_ATOM[scope.protein.types[scope.packed], CB:])
    residue, slot = scope.packed[row], slot + CB
    near = quick_tree(xyz[residue, slot]).sparse_distance_matrix(
        quick_tree(scope.model.xyz[oxygens]), 3.0, output_type="ndarray"
    )
    residue, slot = residue[near["i"]], slot[near["i"]]
    clashing = near["v"] < closest_to_water(ELEMENTS[scope.protein.types[residue], slot]) - CLASH
    residue, water = np.unique([residue[clashing], oxygens[near["j"][clashing]]], axis=1)

    displaced = np.unique(water[np.isin(residue, scope.mutated) & may_displace])
    stays = ~np.isin(water, displaced)
    pairs = atoms.residues(scope.layout.slot_atoms[residue[stays], CA]), atoms.residues(water[stays])
    removed = np.isin(atoms.residue_index, atoms.residue_index[displaced])
    return WaterReport(list(zip(*pairs, strict=True)), atoms.residues(displaced), removed)
