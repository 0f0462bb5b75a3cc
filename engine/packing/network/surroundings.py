"""The atoms around each χ bond, as that bond sees them."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from packpose.engine.packing.protein import Protein
from packpose.rotamers.amino_acids import (
    BONDED,
    CHI_PATH,
    HAS_ATOM,
    MOVED_BY,
    SLOTS,
    STANDARD_TYPE,
    C,
    N,
    O,
)
from packpose.rotamers.backbone import linked_residues
from packpose.rotamers.geometry import bond_frame, unit

from .layers import gather, radial_basis

ATOMS_SEEN = (64, 40, 28, 24)  # by χ: the first bond swings the most atoms
FARTHEST_ATOM = 12.0
AZIMUTH_ORDER = 7
AZIMUTH_TERMS = 2 * AZIMUTH_ORDER + 1
ATOM_FEATURES = 48

_ELEMENT_GROUPS = ("C", "N", "O", "S SE", "P", "F CL BR I", "ZN CU FE NI CO CD HG", "MG CA MN NA K")
_GROUP_OF = {element: index for index, group in enumerate(_ELEMENT_GROUPS) for element in group.split()}
ATOM_KINDS = HAS_ATOM.size + len(_ELEMENT_GROUPS) + 1

# A longer side chain reaches further, so its view is centred further along the bond: (types, χ).
_ATOMS_MOVED = (MOVED_BY[..., None] > np.arange(len(ATOMS_SEEN))).sum(axis=1)
_VIEW_CENTRE = np.minimum(0.6 + 0.25 * _ATOMS_MOVED, 2.0)


@dataclass(frozen=True)
class View:
    atoms: Tensor  # (bonds, seen) indices into the surroundings
    features: Tensor  # (bonds, seen, ATOM_FEATURES), unchanged by turning about the bond
    waves: Tensor  # (bonds, AZIMUTH_TERMS, seen) Fourier basis at each atom's azimuth; 0 for padding


class Surroundings:
    """All atoms that have a place so far, each with how far that place can be trusted."""

    def __init__(self, protein: Protein, xyz: np.ndarray, trust: np.ndarray, device: torch.device) -> None:
        """`xyz` (residues, slots, 3) is NaN where unknown; `trust` (residues, slots) is 1 where fixed."""
        residue, slot = np.nonzero(~np.isnan(xyz[..., 0]))
        others = len(protein.other_xyz)
        groups = [_GROUP_OF.get(element, len(_ELEMENT_GROUPS)) for element in protein.other_elements.tolist()]
        kinds = STANDARD_TYPE[protein.types[residue]] * SLOTS + slot
        outward = np.concatenate([_outward_directions(protein, xyz)[residue, slot], np.zeros((others, 3))])

        self._device = device
        self._types = protein.types
        self._tree = KDTree(np.concatenate([xyz[residue, slot], protein.other_xyz]), balanced_tree=False)
        # A residue sees its own N and O, which it can bond to, and nothing else of itself.
        self._hidden_from = np.concatenate(
            [np.where(np.isin(slot, (N, O)), -1, residue), [-1] * (others + 1)]
        )
        self._outward = self._tensor(outward)
        self.kinds = self._tensor(np.concatenate([kinds, HAS_ATOM.size + np.array(groups, int)]))
        self.owners = self._tensor(np.concatenate([residue, np.zeros(others, int) - 1]) + 1)  # 0 for none
        self.trust = self._tensor(np.concatenate([trust[residue, slot], np.ones(others)]))

    def view(self, residues: np.ndarray, xyz: np.ndarray, k: int) -> View:
        """The view from the bond of χ(k+1), for the given residues with atoms `xyz` (bonds, slots, 3)."""
        before, start, end = xyz[:, CHI_PATH[k : k + 3]].swapaxes(0, 1)
        axes = bond_frame(before, start, end)
        centres = end + _VIEW_CENTRE[self._types[residues], k, None] * axes[:, 2]
        found, present = self._nearest(residues, centres, ATOMS_SEEN[k])

        atoms, to_bond = self._tensor(found), self._tensor(axes).mT
        position = self._tensor(self._tree.data[found] - end[:, None]) @ to_bond
        outward = gather(self._outward, atoms) @ to_bond
        azimuth = torch.atan2(position[..., 1], position[..., 0])
        waves = azimuth_basis(azimuth) * self._tensor(present)[:, None]
        return View(atoms, _atom_features(position, outward), waves)

    def _nearest(
        self, residues: np.ndarray, centres: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        _, found = self._tree.query(centres, count + SLOTS - 2, distance_upper_bound=FARTHEST_ATOM)
        visible = (found < self._tree.n) & (self._hidden_from[found] != residues[:, None])
        first = np.argsort(~visible, axis=1, kind="stable")[:, :count]
        present = np.take_along_axis(visible, first, axis=1)
        return np.where(present, np.take_along_axis(found, first, axis=1), 0), present

    def _tensor(self, array: np.ndarray) -> Tensor:
        dtype = torch.int64 if array.dtype.kind == "i" else torch.float32
        return torch.as_tensor(array, dtype=dtype, device=self._device)


def azimuth_basis(azimuth: Tensor) -> Tensor:
    """1, cos mθ and sin mθ: (..., n) to (..., AZIMUTH_TERMS, n)."""
    multiples = azimuth[..., None, :] * torch.arange(AZIMUTH_ORDER + 1, device=azimuth.device)[:, None]
    return torch.cat([multiples.cos(), multiples[..., 1:, :].sin()], dim=-2)


def _outward_directions(protein: Protein, xyz: np.ndarray) -> np.ndarray:
    """For each atom, the direction away from its bonds: where its hydrogens or lone pairs point."""
    placed = np.nan_to_num(xyz)
    bonded = BONDED[protein.types] * ~np.isnan(xyz[:, None, :, 0]) * 1.0
    outward = bonded.sum(axis=2)[..., None] * placed - bonded @ placed
    before, after = (linked_residues(xyz, links) for links in protein.links)
    outward[:, N] += np.nan_to_num(xyz[:, N] - before[:, C])
    outward[:, C] += np.nan_to_num(xyz[:, C] - after[:, N])
    # Three bonds in a plane cancel, and what is left of them is noise.
    return np.where(
        bonded.sum(axis=2)[..., None] > 2, outward / 1.5, unit(outward) * (np.arange(SLOTS) != C)[:, None]
    )


def _atom_features(position: Tensor, outward: Tensor) -> Tensor:
    x, y, height = position.unbind(-1)
    radius = torch.hypot(x, y)
    from_ring = torch.hypot(radius - 1.4, height - 0.55)  # the ring that the next atom sweeps
    inverse = 1 / (radius + 0.1)
    radial = (outward[..., 0] * x + outward[..., 1] * y) * inverse
    tangential = (outward[..., 1] * x - outward[..., 0] * y) * inverse
    scaled = torch.stack([(height + 3.5) / 10.5, radius / 7.5, (from_ring - 1.5) / 5.5], dim=-1)
    plain = [radial, tangential, outward[..., 2], height / 3, radius / 2 - 2, from_ring / 1.5 - 3]
    return torch.cat([radial_basis(scaled, 0, 1, 14).flatten(-2), torch.stack(plain, dim=-1)], dim=-1)
