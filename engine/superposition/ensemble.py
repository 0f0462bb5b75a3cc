"""The fitted atoms of all models, side by side in one array."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from packpose.engine.errors import PackposeError, require_size
from packpose.engine.naming import types_and_slots
from packpose.engine.structure import Atoms, Model
from packpose.rotamers.amino_acids import ATOM_NAMES, SLOTS, TWIN_SLOT

from .atom_sets import atoms_in_set
from .em import find_mode

MOST_OBSERVATIONS = 50_000_000


@dataclass(frozen=True)
class Ensemble:
    xyz: np.ndarray  # (models, 3, atoms), 0 where absent
    present: np.ndarray  # (models, atoms); every atom is in two models or more
    atoms: Atoms  # as the first model that has each one labels it
    residue: np.ndarray  # (atoms,) the residue's column, in rising order

    def __getitem__(self, atoms: np.ndarray) -> Ensemble:
        xyz, present = (np.ascontiguousarray(array[..., atoms]) for array in (self.xyz, self.present))
        return Ensemble(xyz, present, self.atoms[atoms], self.residue[atoms])

    @cached_property
    def residue_starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.residue, prepend=-1))

    @cached_property
    def residue_row(self) -> np.ndarray:
        """(atoms,) the residue, counted without gaps."""
        return np.cumsum(np.diff(self.residue, prepend=-1) > 0) - 1


def gather(
    models: list[Model], chosen: list[np.ndarray], columns: dict[Atoms, np.ndarray], atom_set: str
) -> Ensemble:
    """Match atoms by residue column and name."""
    eligible = {
        atoms: np.flatnonzero(atoms_in_set(atoms, atom_set) & (columns[atoms] >= 0)) for atoms in columns
    }
    pooled = Atoms.concatenate([atoms[index] for atoms, index in eligible.items()])
    residues = np.concatenate([columns[atoms][index] for atoms, index in eligible.items()])
    names = _common_names(pooled) if atom_set != "ca" else np.where(pooled.name == "P", "P", "")
    _, name_codes = np.unique(names, return_inverse=True)
    _, first, column = np.unique(
        residues * (len(names) + 1) + name_codes, return_index=True, return_inverse=True
    )
    column_of = dict(
        zip(eligible, np.split(column, np.cumsum([len(i) for i in eligible.values()])), strict=False)
    )

    require_size("fitted atoms in all models", len(models) * len(first), MOST_OBSERVATIONS)
    xyz, present = np.zeros((len(models), 3, len(first))), np.zeros((len(models), len(first)), dtype=bool)
    for row, (model, mask) in enumerate(zip(models, chosen, strict=True)):
        index = eligible[model.atoms]
        taken = mask[index]
        xyz[row, :, column_of[model.atoms][taken]] = model.xyz[index[taken]]
        present[row, column_of[model.atoms][taken]] = True

    in_file_order = np.lexsort((first, residues[first]))
    shared = in_file_order[present.sum(axis=0)[in_file_order] >= 2]
    if len(shared) < 3:
        what = f"atoms={atom_set}" if present.any() else f"none of the selection is in atoms={atom_set}"
        raise PackposeError(
            f"a fit needs 3 atoms that the models have in common, and there are {len(shared)} ({what})"
        )
    return Ensemble(xyz, present, pooled[first], residues[first])[shared]


def _common_names(atoms: Atoms) -> np.ndarray:
    types, slots = types_and_slots(atoms)
    return np.where(slots >= 0, ATOM_NAMES[types, slots], np.char.replace(atoms.name, "*", "'"))


def resolve_twins(ensemble: Ensemble) -> Ensemble:
    """Swap equivalent atoms, such as a phenyl ring's two sides, wherever that makes the models agree."""
    twin = _twin_columns(ensemble)
    has_twin = twin != np.arange(len(twin))
    if not has_twin.any():
        return ensemble
    whole = ensemble.present & ensemble.present[:, twin] & has_twin
    # Midpoints do not depend on the names.
    midpoints = np.where(whole[:, None], (ensemble.xyz + ensemble.xyz[..., twin]) / 2, ensemble.xyz)
    moved = find_mode(midpoints, ensemble.present, tolerance=0.01).poses.apply(ensemble.xyz)

    # The line through two twins has a direction, but no sign. Its main axis over the models settles that.
    apart = (moved - moved[..., twin]) * whole[:, None]
    axis = np.linalg.eigh(np.einsum("nia,nja->aij", apart, apart))[1][..., -1]
    first_twin = np.minimum.reduceat(
        np.where(has_twin, np.arange(len(twin)), len(twin) - 1), ensemble.residue_starts
    )
    swapped = (np.einsum("nia,ai->na", apart, axis) < 0)[:, first_twin[ensemble.residue_row]] & whole
    return replace(ensemble, xyz=np.where(swapped[:, None], ensemble.xyz[..., twin], ensemble.xyz))


def _twin_columns(ensemble: Ensemble) -> np.ndarray:
    types, slots = types_and_slots(ensemble.atoms)
    keys = (ensemble.residue * len(TWIN_SLOT) + types) * SLOTS
    column = {key: index for index, key in enumerate((keys + slots).tolist()) if slots[index] >= 0}
    wanted = np.where(slots >= 0, keys + TWIN_SLOT[types, slots], -1)
    return np.array([column.get(key, index) for index, key in enumerate(wanted.tolist())])
