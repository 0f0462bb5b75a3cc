"""Where side chains could be, by the rotamers that their backbones allow."""

import numpy as np
from scipy.spatial import KDTree

from packpose.rotamers.amino_acids import CB, HAS_ATOM
from packpose.rotamers.geometry import length
from packpose.rotamers.library import look_up
from packpose.rotamers.side_chains import build

from .protein import Protein

CONTACT = 5.0
RAREST_ROTAMER = 0.02
_PAIRS_AT_A_TIME = 256


def rotamer_atoms(protein: Protein, residues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each residue's CB and the further atoms of all its likely rotamers (atoms, 3), and their residues."""
    phi, psi = protein.phi_psi
    rotamers = look_up(protein.types[residues], phi[residues], psi[residues])
    rotamers = rotamers[rotamers.probability >= RAREST_ROTAMER]
    owners = np.concatenate([residues[rotamers.residue], residues])
    xyz = build(
        protein.types[owners], protein.xyz[owners], np.pad(rotamers.chi, ((0, len(residues)), (0, 0)))
    )
    xyz[:, :CB] = xyz[: len(rotamers), CB] = xyz[len(rotamers) :, CB + 1 :] = np.nan
    present = ~np.isnan(xyz[..., 0])
    return xyz[present], owners[np.nonzero(present)[0]]


def atoms_or_reach(protein: Protein) -> tuple[np.ndarray, np.ndarray]:
    """The residues' atoms, and where a side chain is incomplete those of its rotamers; with their owners."""
    present = ~np.isnan(protein.xyz[..., 0])
    points, owners = rotamer_atoms(protein, np.flatnonzero((HAS_ATOM[protein.types] & ~present).any(axis=1)))
    return np.concatenate([protein.xyz[present], points]), np.concatenate([np.nonzero(present)[0], owners])


def neighbourhoods(protein: Protein) -> np.ndarray:
    """The pairs of residues (pairs, 2) that some of their rotamers bring within 5 Å, each pair once."""
    import torch  # the dialog finds interfaces with this module, and must not wait for it

    points, owners = rotamer_atoms(protein, np.arange(len(protein)))
    points = np.concatenate([protein.xyz[:, :CB].reshape(-1, 3), points])
    owners = np.concatenate([np.repeat(np.arange(len(protein)), CB), owners])
    counts = np.bincount(owners)
    padding = np.minimum(np.arange(counts.max()), counts[:, None] - 1)  # repeats the last point
    clouds = points[np.argsort(owners, kind="stable")][np.cumsum(counts)[:, None] - counts[:, None] + padding]

    centres = (clouds.min(axis=1) + clouds.max(axis=1)) / 2
    radii = length(clouds - centres[:, None]).max(axis=1)
    pairs = KDTree(centres).query_pairs(2 * radii.max() + CONTACT, output_type="ndarray")
    pairs = pairs[length(centres[pairs[:, 0]] - centres[pairs[:, 1]]) < radii[pairs].sum(axis=1) + CONTACT]

    # Sorted by size, most blocks need little of the padding.
    pairs = pairs[np.lexsort((counts[pairs[:, 1]], counts[pairs[:, 0]] // 8))]
    touching = [np.zeros(0, dtype=bool)]
    for start in range(0, len(pairs), _PAIRS_AT_A_TIME):
        sides = pairs[start : start + _PAIRS_AT_A_TIME].T
        first, second = (torch.tensor(clouds[side, : counts[side].max()]) for side in sides)
        touching.append((torch.cdist(first, second).amin(dim=(1, 2)) < CONTACT).numpy())
    return pairs[np.concatenate(touching)]
