"""Which residues lie at an interface between sides: chains, or two groups that the user names."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from packpose.engine.errors import PackposeError
from packpose.engine.structure import Atoms
from packpose.rotamers.amino_acids import CA

from .held import TERMINAL_OXYGENS
from .protein import Layout, Protein
from .reach import CONTACT, atoms_or_reach


@dataclass(frozen=True)
class Sides:
    names: list[str]
    of_residue: np.ndarray  # (residues,) index into `names`, or -1
    of_other: np.ndarray  # (others,)


@dataclass(frozen=True)
class Interface:
    sides: Sides
    residues: np.ndarray  # (residues,) mask
    contacts: dict[tuple[str, str], int]  # amino acids at each contacting pair of sides


def sides_by_chain(protein: Protein, layout: Layout, atoms: Atoms, within: np.ndarray) -> Sides:
    """One side per polymer chain. Ligands and free amino acids belong to none, whatever their chain."""
    linked = np.append((protein.links[0] >= 0) | (protein.links[1] >= 0), False)
    polymer = np.flatnonzero(within & (linked[layout.residue_of_atom] | atoms.is_nucleotide))
    labels = (
        atoms.chain_segment,
        np.where(atoms.chain_label == "", _molecules(protein, layout, atoms), atoms.chain),
    )
    keys = list(zip(*(label[polymer].tolist() for label in labels), strict=True))
    chains = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    if len(chains) < 2:
        raise PackposeError("no interface: there is only one polymer chain" if chains else "no polymer chain")
    side_of_atom = np.full(len(atoms), -1)
    side_of_atom[polymer] = [chains[key] for key in keys]
    ambiguous = len({chain for _, chain in chains}) < len(chains)
    names = ["/".join(filter(None, key)) if ambiguous else key[1] or key[0] for key in chains]
    return _sides(names, side_of_atom, layout, atoms)


def _molecules(protein: Protein, layout: Layout, atoms: Atoms) -> np.ndarray:
    """Names for chains that have none. One ends at a terminal oxygen, or where its numbering starts again."""
    numbers = atoms.number[layout.slot_atoms[:, CA]]
    ends = layout.residues_with(np.isin(atoms.name, TERMINAL_OXYGENS))[:-1] | (np.diff(numbers) < 0)
    molecule = np.cumsum(np.append(True, ends & (protein.links[0][1:] < 0)))
    names = np.array(["nucleic acid", *(f"molecule {number}" for number in range(1, molecule[-1] + 1))])
    return names[np.append(molecule, 0)[layout.residue_of_atom]]


def two_sides(layout: Layout, atoms: Atoms, first: np.ndarray, second: np.ndarray) -> Sides:
    if (first & second).any():
        shared = atoms.residues(np.flatnonzero(first & second)[:1])[0]
        raise PackposeError(f"the two sides share atoms, such as those of {shared}")
    names = ["+".join(dict.fromkeys(atoms.chain_label[side].tolist())) for side in (first, second)]
    return _sides(names, first + 2 * second - 1, layout, atoms)


def _sides(names: list[str], side_of_atom: np.ndarray, layout: Layout, atoms: Atoms) -> Sides:
    """A residue goes whole to the side that has any of its atoms."""
    side_of_site = np.full(atoms.residue_index[-1] + 1, -1)
    np.maximum.at(side_of_site, atoms.residue_index, side_of_atom)
    whole = side_of_site[atoms.residue_index]
    return Sides(names, whole[layout.slot_atoms[:, CA]], whole[layout.other_atoms])


def find_interface(protein: Protein, sides: Sides) -> Interface:
    """Residues with a heavy atom within 5 Å of another side."""
    points, owners = atoms_or_reach(protein)
    side_of_point = np.concatenate([sides.of_residue[owners], sides.of_other])
    points = np.concatenate([points, protein.other_xyz])
    owners = np.concatenate([owners, np.full(len(protein.other_xyz), -1)])

    order = np.argsort(side_of_point, kind="stable")
    bounds = np.searchsorted(side_of_point[order], np.arange(len(sides.names) + 1))
    members = np.split(order, bounds)[1:-1]
    trees = [KDTree(points[member], balanced_tree=False) for member in members]
    low, high = (np.array([getattr(tree, corner) for tree in trees]) for corner in ("mins", "maxes"))

    touching = np.zeros(len(protein), dtype=bool)
    contacts: dict[tuple[str, str], int] = {}
    for ours, member in enumerate(members):
        boxes_meet = ((low <= high[ours] + CONTACT) & (high >= low[ours] - CONTACT)).all(axis=1)
        for theirs in np.setdiff1d(np.flatnonzero(boxes_meet), ours):
            distances, _ = trees[theirs].query(points[member], distance_upper_bound=CONTACT)
            residues = np.setdiff1d(owners[member[np.isfinite(distances)]], -1)
            touching[residues] = True
            if len(residues):
                pair = sides.names[min(ours, theirs)], sides.names[max(ours, theirs)]
                contacts[pair] = contacts.get(pair, 0) + len(residues)
    if not contacts:
        raise PackposeError(f"no interface: no amino acid is within {CONTACT:g} Å of the partner")
    return Interface(sides, touching, contacts)
