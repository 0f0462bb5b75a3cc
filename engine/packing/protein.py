"""A model as the packer sees it: residues with their atoms in slots, and all other atoms."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from packpose.engine.naming import types_and_slots
from packpose.engine.structure import Model
from packpose.rotamers.amino_acids import CA, SLOTS, TYPE, C, N, O
from packpose.rotamers.backbone import peptide_links, phi_psi
from packpose.rotamers.geometry import length, place_atom


@dataclass(frozen=True, eq=False)
class Protein:
    """Heavy atoms of one conformer, without water."""

    types: np.ndarray  # (residues,)
    xyz: np.ndarray  # (residues, slots, 3), NaN where absent
    other_xyz: np.ndarray  # (others, 3): ligands, metals, nucleic acids, modifications
    other_elements: np.ndarray  # (others,)

    def __len__(self) -> int:
        return len(self.types)

    def part(self, residues: np.ndarray, others: np.ndarray | slice) -> Protein:
        return Protein(
            self.types[residues], self.xyz[residues], self.other_xyz[others], self.other_elements[others]
        )

    @cached_property
    def links(self) -> tuple[np.ndarray, np.ndarray]:
        return peptide_links(self.xyz)

    @cached_property
    def phi_psi(self) -> tuple[np.ndarray, np.ndarray]:
        return phi_psi(self.xyz, *self.links)


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a model's atoms are in its `Protein`."""

    slot_atoms: np.ndarray  # (residues, slots) atom indices, -1 where absent
    other_atoms: np.ndarray  # (others,)
    slot_of_atom: np.ndarray  # (atoms,) alternates too; -1 where the name is not one of its type's
    residue_of_atom: np.ndarray  # (atoms,) hydrogens and alternates too; -1 outside the residues

    def residues_with(self, atoms: np.ndarray) -> np.ndarray:
        """Which residues have one of these atoms, given as a mask or as indices."""
        return np.isin(np.arange(len(self.slot_atoms)), self.residue_of_atom[atoms])


def read_protein(model: Model) -> tuple[Protein, Layout]:
    """Sort a model's atoms into slots. A residue needs bonded N, CA and C atoms to count as one."""
    atoms = model.atoms
    seen = np.flatnonzero(atoms.is_main_conformer & ~atoms.is_hydrogen & ~atoms.is_water)
    kinds, slot_of_atom = types_and_slots(atoms)
    slots = slot_of_atom[seen]

    site_count = atoms.residue_index.max(initial=-1) + 1
    types = np.full(site_count, TYPE["UNK"])
    types[atoms.residue_index[seen]] = kinds[seen]
    slot_atoms = np.full((site_count, SLOTS), -1)
    slot_atoms[atoms.residue_index[seen[slots >= 0]], slots[slots >= 0]] = seen[slots >= 0]
    # PyMOL holds single precision. Starting from that, it and a file give the same result.
    positions = model.xyz.astype(np.float32).astype(float)
    xyz = np.where(slot_atoms[..., None] >= 0, positions[slot_atoms], np.nan)

    bonds = length(xyz[:, [N, C]] - xyz[:, [CA]])
    whole = ((bonds > 0.5) & (bonds < 2.5)).all(axis=1)
    others = np.setdiff1d(seen, slot_atoms[whole])
    protein = Protein(types[whole], xyz[whole], positions[others], atoms.element[others])
    residue_of_site = np.where(whole, np.cumsum(whole) - 1, -1)
    layout = Layout(slot_atoms[whole], others, slot_of_atom, residue_of_site[atoms.residue_index])
    return _with_oxygens(protein), layout


def _with_oxygens(protein: Protein) -> Protein:
    """Stand in for missing carbonyl oxygens, which the network relies on."""
    missing = np.isnan(protein.xyz[:, O, 0])
    if not missing.any():
        return protein
    psi = np.nan_to_num(protein.phi_psi[1][missing], nan=np.radians(140))
    xyz = protein.xyz.copy()
    n, ca, c = xyz[missing][:, [N, CA, C]].swapaxes(0, 1)
    xyz[missing, O] = place_atom(n, ca, c, 1.23, np.radians(120.5), psi + np.pi)
    return replace(protein, xyz=xyz)
