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
from packpose.rotamers.geometry import bond_frame, length, unit

from .clashes import SG
from .held import LONGEST_DISULFIDE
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


def rebuild(scope: Scope, xyz: np.ndarray) -> Rebuilt:
    """`xyz` (residues, slots, 3) is the whole protein, with its new side chains."""
    model, layout, packed = scope.model, scope.layout, scope.packed
    types = scope.protein.types[packed]
    row, slot = np.nonzero(HAS_ATOM[types] & (np.arange(SLOTS) >= CB))
    residue, old = packed[row], layout.slot_atoms[packed[row], slot]

    in_packed = np.isin(layout.residue_of_atom, packed)
    hydrogens, parents = _side_chain_hydrogens(scope, in_packed)
    replaced = in_packed & (layout.slot_of_atom >= CB)
    replaced[hydrogens] = True
    hydrogens, parents, hydrogen_xyz = _carry_hydrogens(scope, hydrogens, parents, xyz)

    # Kept atoms, then heavy side-chain atoms, then hydrogens; sorted below into the input's order.
    kept = np.flatnonzero(~replaced)
    anchors = layout.slot_atoms[np.concatenate([residue, layout.residue_of_atom[hydrogens]]), CA]
    origin = np.concatenate([kept, old, hydrogens])
    anchor = np.concatenate([np.full(len(kept), -1), anchors])
    atoms = model.atoms[np.where(origin >= 0, origin, anchor)]
    new = len(kept) + np.flatnonzero(old < 0)
    atoms = atoms.with_labels(
        new, name=ATOM_NAMES[types[row], slot][old < 0], element=ELEMENTS[types[row], slot][old < 0]
    )
    atoms = atoms.with_labels(anchor >= 0, altloc=np.array(""), occupancy=np.array(1.0))
    positions = np.concatenate([model.xyz[kept], xyz[residue, slot], hydrogen_xyz])
    order = np.argsort(np.concatenate([kept, _places_in_file(scope)[row, slot], hydrogens]), kind="stable")

    slot_atoms = np.where(layout.slot_atoms >= 0, np.cumsum(~replaced)[layout.slot_atoms] - 1, -1)
    slot_atoms[residue, slot] = len(kept) + np.arange(len(row))
    hydrogen_parents = slot_atoms[layout.residue_of_atom[parents], layout.slot_of_atom[parents]]
    to_hydrogens = np.broadcast_arrays(hydrogen_parents, len(kept) + len(row) + np.arange(len(hydrogens)), 1)
    bonds = np.concatenate([_heavy_bonds(scope, xyz, slot_atoms), np.column_stack(to_hydrogens)])
    bonds[:, :2] = np.argsort(order)[bonds[:, :2]]
    return Rebuilt(Model(atoms[order], positions[order]), origin[order], anchor[order], bonds)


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


def _side_chain_hydrogens(scope: Scope, in_packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hydrogens on packed side chains, and the atoms that they sit on."""
    atoms = scope.model.atoms
    hydrogens, heavy = (np.flatnonzero(in_packed & kind) for kind in (atoms.is_hydrogen, ~atoms.is_hydrogen))
    # A fourth coordinate keeps each search inside its own residue.
    points = np.column_stack([scope.model.xyz, 100.0 * atoms.residue_index])
    parents = heavy[KDTree(points[heavy]).query(points[hydrogens])[1]] if len(hydrogens) else hydrogens
    on_side_chain = scope.layout.slot_of_atom[parents] >= CB
    return hydrogens[on_side_chain], parents[on_side_chain]


def _carry_hydrogens(
    scope: Scope, hydrogens: np.ndarray, parents: np.ndarray, xyz: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Move each with the bonds of its parent, which keeps names and protonation.

    Those of other conformers go, and so do those that capped a cut-off side chain.
    """
    residue, slot = scope.layout.residue_of_atom[parents], scope.layout.slot_of_atom[parents]
    types, rows = scope.protein.types[residue], np.arange(len(slot))
    old, new = scope.protein.xyz[residue], xyz[residue]
    offsets = (_parent_frames(types, old, slot) @ (scope.model.xyz[hydrogens] - old[rows, slot])[..., None])[
        ..., 0
    ]
    moved = new[rows, slot] + (offsets[:, None] @ _parent_frames(types, new, slot))[:, 0]
    stays = scope.model.atoms.is_main_conformer[hydrogens] & np.isfinite(length(moved))
    return hydrogens[stays], parents[stays], moved[stays]


def _parent_frames(types: np.ndarray, xyz: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """z points away from the atom's bonds, and x towards its last neighbour, or that one's first."""
    rows = np.arange(len(slot))
    bonded, centre = BONDED[types, slot], xyz[rows, slot]
    outward = np.where(bonded[..., None], unit(centre[:, None] - xyz), 0).sum(axis=1)
    last = SLOTS - 1 - bonded[:, ::-1].argmax(axis=1)
    side = np.where(bonded.sum(axis=1) > 1, last, BONDED[types, last].argmax(axis=1))
    return bond_frame(xyz[rows, side], centre, centre + outward)
