"""Finds the residues that must stay as they are, and says why."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from packpose.engine.structure import AtomAddress, Atoms
from packpose.rotamers.amino_acids import CA, CB, ELEMENTS, TYPE, C, N
from packpose.rotamers.backbone import virtual_cb
from packpose.rotamers.geometry import length

from .clashes import METALS, SG, quick_tree
from .protein import Layout, Protein

LONGEST_DISULFIDE = 2.5
LONGEST_METAL_BOND = 2.9
LONGEST_COVALENT_BOND = {"C": 1.75, "N": 1.85, "O": 1.85, "S": 2.3, "SE": 2.5}
TERMINAL_OXYGENS = ("OXT", "OT2", "OC2", "O1", "O2")
# The carbon of a side chain's acid or amide, which can bond to another residue once it has lost an atom.
_ACYL_SLOTS = {"ASN": CB + 1, "ASP": CB + 1, "GLN": CB + 2, "GLU": CB + 2}

Links = Sequence[tuple[AtomAddress, AtomAddress]]


def held_residues(protein: Protein, layout: Layout, atoms: Atoms, links_to_mates: Links) -> dict[int, str]:
    """The reason, by residue. Later reasons are the more telling, and replace earlier ones."""
    unknown = (layout.slot_of_atom < 0) & ~atoms.is_hydrogen & ~np.isin(atoms.name, TERMINAL_OXYGENS)
    repeated = layout.other_atoms[layout.slot_of_atom[layout.other_atoms] >= 0]
    renamed = atoms.residue_name != atoms.residue_name[layout.slot_atoms[layout.residue_of_atom, CA]]
    mirrored_cb = virtual_cb(protein.xyz * [1, 1, -1]) * [1, 1, -1]
    reasons = {
        "bonded to a symmetry mate": _in_links(layout, atoms, links_to_mates),
        "bonded to another residue": _bonded_to_others(protein) | _cross_linked(protein),
        "binds a metal": _binds_metal(protein),
        "in a disulfide": _in_disulfide(protein),
        "has atoms that its type lacks": layout.residues_with(unknown),
        "has two atoms of one name": layout.residues_with(repeated),
        "two residue types share its site": layout.residues_with(renamed),
        "a D-amino acid": length(protein.xyz[:, CB] - mirrored_cb) < 0.6,
        "not a standard amino acid": protein.types == TYPE["UNK"],
    }
    return {residue: reason for reason, mask in reasons.items() for residue in np.flatnonzero(mask).tolist()}


def _in_links(layout: Layout, atoms: Atoms, links: Links) -> np.ndarray:
    """A header may outlive the atoms that it names, so both ends must be there."""
    linked = np.zeros(len(atoms), dtype=bool)
    for link in links:
        ends = list(map(atoms.find, link))
        linked[np.concatenate(ends)] |= all(map(len, ends))
    return layout.residues_with(linked & (layout.slot_of_atom >= CB))


def _side_chain_distances(protein: Protein, points: np.ndarray) -> np.ndarray:
    """(residues, slots) from each side-chain atom to the nearest point, or infinity."""
    present = ~np.isnan(protein.xyz[..., 0])
    present[:, :CB] = False
    distances = np.full(present.shape, np.inf)
    distances[present] = KDTree(points).query(protein.xyz[present], distance_upper_bound=LONGEST_METAL_BOND)[
        0
    ]
    return distances


def _binds_metal(protein: Protein) -> np.ndarray:
    distances = _side_chain_distances(protein, protein.other_xyz[np.isin(protein.other_elements, METALS)])
    return ((distances < LONGEST_METAL_BOND) & (ELEMENTS[protein.types] != "C")).any(axis=1)


def _bonded_to_others(protein: Protein) -> np.ndarray:
    longest = np.vectorize(lambda element: LONGEST_COVALENT_BOND.get(element, 0.0))(ELEMENTS)
    return (_side_chain_distances(protein, protein.other_xyz) < longest[protein.types]).any(axis=1)


def _in_disulfide(protein: Protein) -> np.ndarray:
    found = (protein.types == TYPE["CYS"]) & ~np.isnan(protein.xyz[:, SG, 0])
    sulfurs = protein.xyz[found, SG]
    found[found] = KDTree(sulfurs).query(sulfurs, k=2)[0][:, 1] < LONGEST_DISULFIDE
    return found


def _cross_linked(protein: Protein) -> np.ndarray:
    """Both ends of isopeptide and ester bonds. Needing an open carbon tells them from clashes."""
    is_open = np.zeros(protein.xyz.shape[:2], dtype=bool)
    is_open[:, C] = protein.links[1] < 0
    for name, slot in _ACYL_SLOTS.items():
        is_open[:, slot] |= (protein.types == TYPE[name]) & np.isnan(
            protein.xyz[:, slot + 1 : slot + 3, 0]
        ).any(1)
    is_donor = ELEMENTS[protein.types] != "C"
    is_donor[:, N + 1 : CB] = False
    carbons, donors = (np.argwhere(mask & ~np.isnan(protein.xyz[..., 0])) for mask in (is_open, is_donor))
    trees = [quick_tree(protein.xyz[tuple(atoms.T)]) for atoms in (carbons, donors)]
    near = trees[0].sparse_distance_matrix(trees[1], LONGEST_COVALENT_BOND["N"], output_type="ndarray")
    ends = np.stack([carbons[near["i"]], donors[near["j"]]], axis=1)  # (bonds, 2, residue and slot)
    ends = ends[ends[:, 0, 0] != ends[:, 1, 0]].reshape(-1, 2)
    return np.isin(np.arange(len(protein)), ends[ends[:, 1] >= CB, 0])
