"""Puts new side chains into a model, atom by atom, and leaves every other atom as it was."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from packpose.engine.structure import Model
from packpose.rotamers.amino_acids import (
    AMINO_ACIDS,
    ATOM_NAMES,
    BONDED,
    CA,
    CB,
    ELEMENTS,
    HAS_ATOM,
    MOVED_BY,
    SLOTS,
    TYPE,
)

from .clashes import SG
from .held import LONGEST_DISULFIDE
from .hydrogens import Hydrogens, place_hydrogens
from .scope import Scope

_FILE_ORDER = np.argsort(MOVED_BY + 9 * ~HAS_ATOM, axis=1, kind="stable")  # Ile has CG2 before CD1
_BOND_ORDERS = np.zeros(BONDED.shape, int)
for _kind, _acid in enumerate(AMINO_ACIDS):
    for _first, _second, _order in _acid.bonds:
        _BOND_ORDERS[_kind, _acid.atoms.index(_first), _acid.atoms.index(_second)] = _order


@dataclass(frozen=True)
class Rebuilt:
    """The new model, and how its atoms relate to the input's."""

    model: Model
    origin: np.ndarray  # (atoms,) the same atom in the input, or -1 for a new one
    anchor: np.ndarray  # (atoms,) for a rebuilt atom its residue's CA in the input, else -1
    bonds: np.ndarray  # (bonds, 3) two atoms and the order, for every bond of a rebuilt atom


def rebuild(scope: Scope, xyz: np.ndarray, removed: np.ndarray) -> Rebuilt:
    """`xyz` (residues, slots, 3) is the whole protein, with its new side chains. `removed` masks atoms."""
    model, layout, packed = scope.model, scope.layout, scope.packed
    types = scope.protein.types[packed]
    row, slot = np.nonzero(HAS_ATOM[types] & (np.arange(SLOTS) >= CB))
    residue = packed[row]
    old_hydrogens, hydrogens = place_hydrogens(scope, xyz)
    gone = removed | (np.isin(layout.residue_of_atom, packed) & (layout.slot_of_atom >= CB))
    gone[old_hydrogens] = True

    # Kept atoms, then heavy side-chain atoms, then hydrogens; sorted below into the input's order.
    kept = np.flatnonzero(~gone)
    origin = np.concatenate([kept, layout.slot_atoms[residue, slot], hydrogens.origin])
    anchors = layout.slot_atoms[np.concatenate([residue, hydrogens.residue]), CA]
    anchor = np.concatenate([np.full(len(kept), -1), anchors])
    names = np.concatenate([ATOM_NAMES[types[row], slot], hydrogens.name])
    elements = np.concatenate([ELEMENTS[types[row], slot], np.full(len(hydrogens.name), "H")])
    is_new = origin[len(kept) :] < 0
    atoms = model.atoms[np.where(origin >= 0, origin, anchor)]
    atoms = atoms.with_labels(origin < 0, name=names[is_new], element=elements[is_new])
    atoms = atoms.with_labels(anchor >= 0, altloc=np.array(""), occupancy=np.array(1.0))
    positions = np.concatenate([model.xyz[kept], xyz[residue, slot], hydrogens.xyz])
    places = [kept, _places_in_file(scope)[row, slot], _places_of_hydrogens(scope, hydrogens)]
    order = np.argsort(np.concatenate(places), kind="stable")

    slot_atoms = np.where(layout.slot_atoms >= 0, np.cumsum(~gone)[layout.slot_atoms] - 1, -1)
    slot_atoms[residue, slot] = len(kept) + np.arange(len(row))
    to_hydrogens = (
        slot_atoms[hydrogens.residue, hydrogens.slot],
        np.arange(len(kept) + len(row), len(atoms)),
        1,
    )
    bonds = np.vstack(
        [_heavy_bonds(scope, xyz, slot_atoms), np.transpose(np.broadcast_arrays(*to_hydrogens))]
    )
    bonds[:, :2] = np.argsort(order)[bonds[:, :2]]
    return Rebuilt(Model(atoms[order], positions[order]), origin[order], anchor[order], bonds)


def _places_of_hydrogens(scope: Scope, hydrogens: Hydrogens) -> np.ndarray:
    """Sort keys: a new one comes last in its residue."""
    sites = scope.model.atoms.residue_index
    ends = np.searchsorted(sites, sites[scope.layout.slot_atoms[hydrogens.residue, CA]], side="right")
    return np.where(hydrogens.origin >= 0, hydrogens.origin, ends - 0.01)


def _places_in_file(scope: Scope) -> np.ndarray:
    """Sort keys (packed, slots): an old atom keeps its place, and a new one follows the atoms before it."""
    order = _FILE_ORDER[scope.protein.types[scope.packed]]
    old = np.take_along_axis(scope.layout.slot_atoms[scope.packed], order, axis=1)
    places = np.where(old >= 0, old, np.maximum.accumulate(old, axis=1) + np.arange(SLOTS) / SLOTS)
    return np.take_along_axis(places, np.argsort(order, axis=1), axis=1)


def _heavy_bonds(scope: Scope, xyz: np.ndarray, slot_atoms: np.ndarray) -> np.ndarray:
    types, own = scope.protein.types, slot_atoms[scope.packed]
    orders = _BOND_ORDERS[types[scope.packed]]
    row, first, second = np.nonzero(orders)
    cysteines = np.flatnonzero((types == TYPE["CYS"]) & (slot_atoms[:, SG] >= 0))
    bridges = cysteines[KDTree(xyz[cysteines, SG]).query_pairs(LONGEST_DISULFIDE, output_type="ndarray")]
    bridges = bridges[np.isin(bridges, scope.packed).any(axis=1)]
    within = np.column_stack([own[row, first], own[row, second], orders[row, first, second]])
    return np.concatenate([within, np.column_stack([slot_atoms[bridges, SG], np.ones(len(bridges), int)])])
