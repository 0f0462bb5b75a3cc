"""Hydrogens of rebuilt side chains: carried along where the input had them, and added where it could not."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from packpose.rotamers.amino_acids import AMINO_ACIDS, BONDED, CA, CB, ELEMENTS, HAS_ATOM, SLOTS, TYPE, C, N
from packpose.rotamers.geometry import bond_frame, length, unit

from .clashes import quick_tree
from .scope import Scope

AMIDE_BOND = 1.01
# The Chemical Component Dictionary has every proton that a residue can take. These are off at pH 7.
_UNPROTONATED = {("ASP", "HD2"), ("GLU", "HE2"), ("HIS", "HD1")}


@dataclass(frozen=True)
class Hydrogens:
    origin: np.ndarray  # the same atom in the model, or -1 for a new one
    name: np.ndarray
    residue: np.ndarray
    slot: np.ndarray  # of the atom that it sits on
    xyz: np.ndarray

    def __getitem__(self, index: np.ndarray) -> Hydrogens:
        return Hydrogens(*(column[index] for column in vars(self).values()))

    def __add__(self, other: Hydrogens) -> Hydrogens:
        return Hydrogens(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


def place_hydrogens(scope: Scope, xyz: np.ndarray) -> tuple[np.ndarray, Hydrogens]:
    """The model's hydrogens that were on packed side chains, and those that take their place."""
    given = _given(scope)
    on_packed = np.isin(given.residue, scope.packed) & (given.slot >= CB)
    placed = _carried(scope, given[on_packed], xyz)
    for missing in _missing(scope, given, given[~on_packed] + placed, xyz):
        placed += missing
    return given.origin[on_packed], placed


def _given(scope: Scope) -> Hydrogens:
    """Those of the amino acids, each with the heavy atom that is nearest to it."""
    model, layout = scope.model, scope.layout
    in_protein, is_hydrogen = layout.residue_of_atom >= 0, model.atoms.is_hydrogen
    parents = hydrogens = np.flatnonzero(in_protein & is_hydrogen)
    if len(hydrogens):
        # A fourth coordinate keeps each search inside its own residue.
        points = np.column_stack([model.xyz, 100.0 * model.atoms.residue_index])
        heavy = np.flatnonzero(in_protein & ~is_hydrogen)
        parents = heavy[quick_tree(points[heavy]).query(points[hydrogens])[1]]
    places = layout.residue_of_atom[parents], layout.slot_of_atom[parents]
    return Hydrogens(hydrogens, model.atoms.name[hydrogens], *places, model.xyz[hydrogens])


def _carried(scope: Scope, old: Hydrogens, xyz: np.ndarray) -> Hydrogens:
    """Each moves with the bonds of its parent, which keeps names and protonation.

    Those of other conformers go, and so do those that capped a cut-off side chain.
    """
    types = scope.protein.types[old.residue]
    moved = _move_with_parents(types, old.slot, old.xyz, scope.protein.xyz[old.residue], xyz[old.residue])
    stays = scope.model.atoms.is_main_conformer[old.origin] & np.isfinite(length(moved))
    return Hydrogens(old.origin, old.name, old.residue, old.slot, moved)[stays]


def _missing(scope: Scope, given: Hydrogens, present: Hydrogens, xyz: np.ndarray) -> list[Hydrogens]:
    """For mutated and cut-off side chains: the kinds, polar or not, that the input's others have."""
    types, examples = scope.protein.types, given[given.slot >= CB]
    kinds_in_use = np.unique(ELEMENTS[types[examples.residue], examples.slot] == "C")
    if not len(kinds_in_use):
        return []
    is_cut_off = (HAS_ATOM[types] & np.isnan(scope.protein.xyz[..., 0])).any(axis=1)
    bare = np.union1d(scope.packed[is_cut_off[scope.packed]], scope.mutated)
    found = [_standard(kind, bare[types[bare] == kind], xyz) for kind in np.unique(types[bare]).tolist()]
    found.append(_amides(scope, xyz))
    is_taken = np.zeros((len(types), SLOTS + 1), dtype=bool)
    is_taken[present.residue, present.slot] = True
    return [
        own[
            ~is_taken[own.residue, own.slot]
            & np.isin(ELEMENTS[types[own.residue], own.slot] == "C", kinds_in_use)
        ]
        for own in found
    ]


def _standard(kind: int, residues: np.ndarray, xyz: np.ndarray) -> Hydrogens:
    """All the hydrogens, from CA on, of these residues of one type."""
    heavy, names, slots, points = _template(kind)
    residue, row = np.repeat(residues, len(names)), np.tile(np.arange(len(names)), len(residues))
    ideal = np.broadcast_to(heavy, xyz[residue].shape)
    moved = _move_with_parents(np.full(len(row), kind), slots[row], points[row], ideal, xyz[residue])
    return Hydrogens(np.full(len(row), -1), names[row], residue, slots[row], moved)


def _amides(scope: Scope, xyz: np.ndarray) -> Hydrogens:
    """For what was a proline."""
    previous = scope.protein.links[0]
    residue = scope.mutated[
        (previous[scope.mutated] >= 0) & (scope.protein.types[scope.mutated] != TYPE["PRO"])
    ]
    nitrogen, count = xyz[residue, N], len(residue)
    outward = unit(unit(nitrogen - xyz[residue, CA]) + unit(nitrogen - xyz[previous[residue], C]))
    return Hydrogens(
        np.full(count, -1), np.full(count, "H"), residue, np.full(count, N), nitrogen + AMIDE_BOND * outward
    )


@cache
def _template(kind: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A type's heavy atoms by slot, and its hydrogens' names, parents' slots and places."""
    from biotite.structure.info import residue

    acid = AMINO_ACIDS[kind]
    component, heavy = residue(acid.name), np.full((SLOTS, 3), np.nan)
    names = component.atom_name.tolist()
    heavy[: len(acid.atoms)] = component.coord[list(map(names.index, acid.atoms))]
    rows = [
        (names[index], slot, component.coord[index])
        for slot in (CA, *range(CB, len(acid.atoms)))
        for index in component.bonds.get_bonds(names.index(acid.atoms[slot]))[0]
        if component.element[index] == "H" and (acid.name, names[index]) not in _UNPROTONATED
    ]
    hydrogen_names, slots, points = map(np.array, zip(*rows, strict=True))
    return heavy, hydrogen_names, slots, points


def _move_with_parents(
    types: np.ndarray, slot: np.ndarray, points: np.ndarray, old: np.ndarray, new: np.ndarray
) -> np.ndarray:
    rows = np.arange(len(slot))
    turns = _parent_frames(types, old, slot).swapaxes(1, 2) @ _parent_frames(types, new, slot)
    return new[rows, slot] + ((points - old[rows, slot])[:, None] @ turns)[:, 0]


def _parent_frames(types: np.ndarray, xyz: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """z points away from the atom's bonds, and x towards its last neighbour, or that one's first."""
    rows = np.arange(len(slot))
    bonded, centre = BONDED[types, slot], xyz[rows, slot]
    outward = np.where(bonded[..., None], unit(centre[:, None] - xyz), 0).sum(axis=1)
    last = SLOTS - 1 - bonded[:, ::-1].argmax(axis=1)
    side = np.where(bonded.sum(axis=1) > 1, last, BONDED[types, last].argmax(axis=1))
    return bond_frame(xyz[rows, side], centre, centre + outward)
