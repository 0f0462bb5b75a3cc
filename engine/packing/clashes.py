"""Which atoms are too close to a side chain, and what that costs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from packpose.rotamers.amino_acids import CB, ELEMENTS, MOVED_BY, SLOTS, TYPE
from packpose.rotamers.geometry import length

from .protein import Protein

METALS = "LI NA K RB CS MG CA SR BA V CR MN FE CO NI CU ZN MO W AG CD PT AU HG PB".split()
RADII = {"C": 1.70, "N": 1.55, "O": 1.52, "S": 1.80, "SE": 1.90, "P": 1.80, "F": 1.47, "other": 1.75}
FREE_OVERLAP = 0.4  # Å of overlap between van der Waals spheres that costs nothing
FREE_POLAR_OVERLAP = 0.65  # between N and O, which may share a hydrogen
CLASH = 0.2  # Å beyond the free overlap, from which it is reported
STIFFNESS = 50.0  # in units of log probability per Å²
WATER_STIFFNESS = 2.0  # a water gives way more readily than a side chain
DISULFIDE = 2.04
DISULFIDE_REACH = 3.0  # sulfurs predicted this near are meant to bond

SG = CB + 1
_KINDS = {element: index for index, element in enumerate(RADII)} | dict.fromkeys(METALS, len(RADII))


def quick_tree(points: np.ndarray) -> KDTree:
    """For a search or two, where building the tree is much of the work."""
    return KDTree(points, leafsize=16, balanced_tree=False, compact_nodes=False)


def _closest_approach() -> np.ndarray:
    radii, polar = np.array(list(RADII.values())), np.isin(list(RADII), ("N", "O"))
    table = radii[:, None] + radii - np.where(polar[:, None] & polar, FREE_POLAR_OVERLAP, FREE_OVERLAP)
    return np.column_stack([table, np.where(np.array(list(RADII)) == "C", 2.6, 1.9)])  # then metals


def _kinds(elements: np.ndarray) -> np.ndarray:
    kinds = [_KINDS.get(element, _KINDS["other"]) for element in elements.ravel().tolist()]
    return np.array(kinds, int).reshape(elements.shape)


_CLOSEST = _closest_approach()
_SLOT_KINDS = _kinds(ELEMENTS)


def closest_to_water(elements: np.ndarray) -> np.ndarray:
    return _CLOSEST[_kinds(elements), _KINDS["O"]]


@dataclass(frozen=True)
class Pairs:
    """Side-chain atoms, each with an atom of the environment that it may touch."""

    row: np.ndarray  # which of the side chains
    slot: np.ndarray
    atom: np.ndarray  # index into the environment
    closest: np.ndarray  # the distance below which they pay
    stiffness: np.ndarray
    bonded: np.ndarray  # they pay above that distance too

    def __getitem__(self, index: np.ndarray) -> Pairs:
        return Pairs(*(array[index] for array in vars(self).values()))


class Environment:
    """Every heavy atom in one flat array: residues slot by slot, other atoms, then waters."""

    def __init__(self, protein: Protein, xyz: np.ndarray, water_xyz: np.ndarray) -> None:
        loose = len(protein.other_xyz) + len(water_xyz)
        self.protein = protein
        self.xyz = np.concatenate([xyz.reshape(-1, 3), protein.other_xyz, water_xyz])
        self.residue_xyz = self.xyz[: len(protein) * SLOTS].reshape(-1, SLOTS, 3)  # a view
        self.owner = np.concatenate([np.repeat(np.arange(len(protein)), SLOTS), np.full(loose, -1)])
        others = _kinds(np.concatenate([protein.other_elements, np.full(len(water_xyz), "O")]))
        self._kind = np.concatenate([_SLOT_KINDS[protein.types].ravel(), others])
        self._first_water = len(self.xyz) - len(water_xyz)
        self._present = np.flatnonzero(~np.isnan(self.xyz[:, 0]))
        self._tree: KDTree | None = None
        self.disulfide_partner = self._pair_sulfurs()

    def move(self, residues: np.ndarray, xyz: np.ndarray) -> None:
        self.residue_xyz[residues], self._tree = xyz, None

    def pairs(self, residues: np.ndarray, xyz: np.ndarray, margin: float) -> Pairs:
        """The pairs that side chains `xyz` of these residues would come within `margin` of paying for."""
        types = self.protein.types[residues]
        rows, slots = np.nonzero(MOVED_BY[types])
        self._tree = self._tree or quick_tree(self.xyz[self._present])
        near = quick_tree(xyz[rows, slots]).sparse_distance_matrix(
            self._tree, 3.2 + margin, output_type="ndarray"
        )
        row, slot, atom = rows[near["i"]], slots[near["i"]], self._present[near["j"]]
        closest = _CLOSEST[_SLOT_KINDS[types[row], slot], self._kind[atom]]
        residue, owner, their_slot = residues[row], self.owner[atom], atom % SLOTS

        # Atoms that are a bond or two apart do not clash.
        before_proline = (
            (types[row] == TYPE["PRO"]) & (owner == self.protein.links[0][residue]) & (their_slot < CB)
        )
        partner = self.disulfide_partner[residue]
        exempt = (owner == residue) | (
            (owner >= 0) & (before_proline | (owner == partner) & (their_slot >= CB))
        )
        keep = ~exempt & (near["v"] < closest + margin)
        stiffness = np.where(atom[keep] < self._first_water, STIFFNESS, WATER_STIFFNESS)

        bridged = np.flatnonzero(self.disulfide_partner[residues] >= 0)
        sulfurs = self.disulfide_partner[residues[bridged]] * SLOTS + SG
        contacts = (
            row[keep],
            slot[keep],
            atom[keep],
            closest[keep],
            stiffness,
            np.zeros(len(stiffness), bool),
        )
        bonds = np.broadcast_arrays(bridged, SG, sulfurs, DISULFIDE, STIFFNESS, True)
        return Pairs(*map(np.concatenate, zip(contacts, bonds, strict=True)))

    def overlaps(self, pairs: Pairs, xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By how much each pair is too close, and the vectors from the environment to the side chain."""
        apart = xyz[pairs.row, pairs.slot] - self.xyz[pairs.atom]
        overlap = pairs.closest - length(apart)
        return np.where(pairs.bonded, overlap, np.maximum(overlap, 0)), apart

    def _pair_sulfurs(self) -> np.ndarray:
        """Each residue's partner in a disulfide, or -1. Partners are each other's nearest."""
        partner = np.full(len(self.protein), -1)
        cysteines = np.flatnonzero(
            (self.protein.types == TYPE["CYS"]) & ~np.isnan(self.residue_xyz[:, SG, 0])
        )
        sulfurs = self.residue_xyz[cysteines, SG]
        _, nearest = KDTree(sulfurs).query(sulfurs, k=[2], distance_upper_bound=DISULFIDE_REACH)
        nearest, own = np.append(nearest, -1), np.arange(len(cysteines))
        mutual = (nearest[nearest[own]] == own) & (nearest[own] != own)
        partner[cysteines[mutual]] = cysteines[nearest[own][mutual]]
        return partner
