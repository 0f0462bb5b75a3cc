"""The trunk's input: residues and their nearest neighbours, described by their backbones alone."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from packpose.engine.packing.protein import Protein
from packpose.rotamers.amino_acids import CA, CB, STANDARD_TYPE, C, N, O
from packpose.rotamers.backbone import linked_residues, virtual_cb
from packpose.rotamers.geometry import bond_angle, dihedral, wrap
from packpose.rotamers.side_chains import residue_frames

from .layers import fourier, gather, radial_basis

NEIGHBOURS = 20
FARTHEST_NEIGHBOUR = 20.0
LONGEST_OFFSET = 4
OFFSETS = 2 * LONGEST_OFFSET + 1
NODE_FEATURES = 65
EDGE_FEATURES = 80


@dataclass(frozen=True)
class Graph:
    """Everything but `frames` is unchanged by turning or shifting the protein."""

    types: Tensor  # (residues,)
    frames: Tensor  # (residues, 3, 3), axes as rows
    nodes: Tensor  # (residues, NODE_FEATURES)
    neighbours: Tensor  # (residues, NEIGHBOURS)
    absent: Tensor  # (residues, NEIGHBOURS), padding where there are too few
    relations: Tensor  # (residues, NEIGHBOURS) the neighbour's type, and its offset if near in the chain
    steps: Tensor  # (residues, NEIGHBOURS, 3) from CA to CA; like the shapes, in the residue's frame
    shape: Tensor  # (residues, 5, 3) N, CA, C, O and CB, from CA
    their_shapes: Tensor  # (residues, NEIGHBOURS, 5, 3)

    def __getitem__(self, rows: Tensor | slice) -> Graph:
        return Graph(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def directions(self) -> Tensor:
        return torch.nn.functional.normalize(self.steps, dim=-1)

    def edge_features(self) -> Tensor:
        """The neighbour's place and pose, and distances between atoms: (..., EDGE_FEATURES)."""
        own, placed = self.shape[:, None], self.their_shapes + self.steps[:, :, None]
        distances = (placed[:, :, [CB, O, N, CB, CB]] - own[:, :, [CB, CB, CB, O, N]]).norm(dim=-1)
        hydrogen_bonds = (placed[:, :, [N, O]] - own[:, :, [O, N]]).norm(dim=-1)
        features = [
            self.steps / 6,
            self.directions,
            self.their_shapes[:, :, [N, C, O, CB]].flatten(2) / 1.5,
            radial_basis(distances[..., 0], 3.5, 14, 14),
            radial_basis(distances[..., 1:], 3, 12, 10).flatten(2),
            radial_basis(hydrogen_bonds, 2.7, 4.5, 4).flatten(2),
        ]
        return torch.cat(features, dim=-1)


def build_graph(protein: Protein, device: torch.device) -> Graph:
    backbone = protein.xyz[:, : CB + 1].copy()
    backbone[:, CB] = virtual_cb(backbone)
    neighbours, absent = _nearest(backbone[:, CB])
    frames = torch.tensor(residue_frames(backbone), dtype=torch.float32, device=device)
    index = torch.tensor(neighbours, device=device)

    # Differences come before the cast, so that precision does not depend on the origin.
    shapes = torch.tensor(backbone - backbone[:, [CA]], dtype=torch.float32, device=device)
    steps = torch.tensor(backbone[neighbours, CA] - backbone[:, [CA]], dtype=torch.float32, device=device)
    types = STANDARD_TYPE[protein.types]
    return Graph(
        types=torch.tensor(types, device=device),
        frames=frames,
        nodes=_node_features(protein).to(device),
        neighbours=index,
        absent=torch.tensor(absent, device=device),
        relations=torch.tensor(
            types[neighbours] * OFFSETS + _chain_offsets(protein, neighbours), device=device
        ),
        steps=steps @ frames.mT,
        shape=shapes @ frames.mT,
        their_shapes=(gather(shapes, index).flatten(1, 2) @ frames.mT).unflatten(1, (NEIGHBOURS, -1)),
    )


def _nearest(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    _, found = KDTree(points).query(points, NEIGHBOURS + 1, distance_upper_bound=FARTHEST_NEIGHBOUR)
    absent = found[:, 1:] == len(points)
    return np.where(absent, np.arange(len(points))[:, None], found[:, 1:]), absent


def _chain_offsets(protein: Protein, neighbours: np.ndarray) -> np.ndarray:
    offsets = np.zeros_like(neighbours)
    for side, links in enumerate(protein.links):
        reached = np.arange(len(protein))
        for step in range(1, LONGEST_OFFSET + 1):
            reached = np.where(reached >= 0, links[reached], -1)
            offsets[neighbours == reached[:, None]] = side * LONGEST_OFFSET + step
    return offsets


def _node_features(protein: Protein) -> Tensor:
    """φ, ψ and both ω, and the small strains by which a backbone tells of its side chain."""
    n, ca, c, o = protein.xyz[:, :CB].swapaxes(0, 1)
    before, after = (linked_residues(protein.xyz, links) for links in protein.links)
    omega_before = dihedral(before[:, CA], before[:, C], n, ca)
    omega_after = dihedral(ca, c, after[:, N], after[:, CA])
    strains = [
        (np.degrees(bond_angle(n, ca, c)) - 111.0) / 3,
        (np.degrees(bond_angle(before[:, C], n, ca)) - 121.6) / 3,
        (np.degrees(bond_angle(ca, c, after[:, N])) - 116.6) / 3,
        (np.degrees(bond_angle(ca, c, o)) - 120.5) / 3,
        np.degrees(wrap(dihedral(after[:, N], ca, c, o) - np.pi)) / 4,
        np.degrees(wrap(omega_before, np.pi)) / 8,
        np.degrees(wrap(omega_after, np.pi)) / 8,
    ]
    flags = [np.cos(omega_before) > 0, np.cos(omega_after) > 0, *(links < 0 for links in protein.links)]
    phi, psi = protein.phi_psi
    plain = np.column_stack([3 * np.tanh(np.nan_to_num(strains).T / 3), *flags])
    torsions = torch.tensor(np.column_stack([phi, psi]))
    # The angles of the residues on either side shape what χ1 bumps into.
    flanks = [np.where(protein.links[0] >= 0, psi[protein.links[0]], np.nan)]
    flanks += [np.where(protein.links[1] >= 0, phi[protein.links[1]], np.nan), phi + psi]
    encoded = [fourier(torsions, 9).flatten(1), fourier(torch.tensor(np.column_stack(flanks)), 3).flatten(1)]
    return torch.cat([torch.tensor(plain), *encoded], dim=1).float()
