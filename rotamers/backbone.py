"""Peptide links and backbone torsions, from coordinates alone, so that numbering never matters."""

import numpy as np
from scipy.spatial import KDTree

from .amino_acids import CA, C, N
from .geometry import dihedral, place_atom

LONGEST_PEPTIDE_BOND = 2.0


def peptide_links(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each residue's predecessor and successor, or -1 at a chain's end or at a break."""
    count = len(xyz)
    _, nearest = KDTree(xyz[:, C]).query(xyz[:, N], distance_upper_bound=LONGEST_PEPTIDE_BOND)
    linked = (nearest < count) & (nearest != np.arange(count))
    following = np.full(count, -1)
    following[nearest[linked]] = np.flatnonzero(linked)
    return np.where(linked, nearest, -1), following


def linked_residues(xyz: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The atoms of each residue's linked neighbour; NaN where it has none."""
    return np.where(links[:, None, None] >= 0, xyz[links], np.nan)


def phi_psi(xyz: np.ndarray, previous: np.ndarray, following: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """φ and ψ; NaN where the chain ends or breaks."""
    phi = dihedral(linked_residues(xyz, previous)[:, C], xyz[:, N], xyz[:, CA], xyz[:, C])
    psi = dihedral(xyz[:, N], xyz[:, CA], xyz[:, C], linked_residues(xyz, following)[:, N])
    return phi, psi


def virtual_cb(xyz: np.ndarray) -> np.ndarray:
    """Where an L-alanine's CB would be on each backbone."""
    return place_atom(xyz[:, C], xyz[:, N], xyz[:, CA], 1.53, np.radians(110.5), np.radians(-122.5))
