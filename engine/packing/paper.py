"""The paper's method: predict two atoms of each side chain, and take the rotamer nearest to them."""

from functools import cache

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from packpose.rotamers.amino_acids import AMINO_ACIDS, CA, CB, CHI_COUNT
from packpose.rotamers.library import Rotamers, nearest_to_atoms
from packpose.rotamers.side_chains import residue_frames

from .network.readout import READOUT_WEIGHTS, Readout
from .predictor import Predictor
from .protein import Protein
from .reach import neighbourhoods

_END_GROUP_ATOMS = {
    "CD": "GLN GLU",
    "CD1": "ILE",
    "CE": "MET MSE",
    "CH2": "TRP",
    "CZ": "ARG PHE",
    "NE2": "HIS",
    "NZ": "LYS",
    "OH": "TYR",
}
_END_GROUP = {name: atom for atom, names in _END_GROUP_ATOMS.items() for name in names.split()}

KEY_SLOTS = np.column_stack(
    [
        CB + np.minimum(CHI_COUNT, 2),
        [
            acid.atoms.index(_END_GROUP[acid.name]) if acid.name in _END_GROUP else CB + 1
            for acid in AMINO_ACIDS
        ],
    ]
)
"""(types, 2) the atom that χ2 moves (or χ1, where there is no other), and the end-group atom."""


def read_out(readout: Readout, predictor: Predictor) -> Tensor:
    """The key atoms of every residue (residues, 2, 3), relative to its CA."""
    protein, count = predictor.protein, len(predictor.protein)
    pairs = neighbourhoods(protein)
    pairs = np.concatenate([pairs, pairs[:, ::-1], np.tile(np.arange(count)[:, None], 2)])
    offsets = predictor.tensor(protein.xyz[pairs[:, 1], CA] - protein.xyz[pairs[:, 0], CA]).float()
    features = predictor.features[:count].float(), predictor.equivariant.tensors[:count, :, :3].float()
    return readout(
        *features, predictor.tensor(residue_frames(protein.xyz)).float(), predictor.tensor(pairs), offsets
    )


@torch.no_grad()
def predict_key_atoms(predictor: Predictor, residues: np.ndarray) -> np.ndarray:
    relative = read_out(_shipped_readout(predictor.network.device), predictor).cpu().numpy()
    return (relative + predictor.protein.xyz[:, [CA]])[residues]


def nearest_to_key_atoms(protein: Protein, residues: np.ndarray, key_atoms: np.ndarray) -> Rotamers:
    types, xyz, (phi, psi) = protein.types[residues], protein.xyz[residues], protein.phi_psi
    xyz[:, CB:] = np.nan
    np.put_along_axis(xyz, KEY_SLOTS[types, :, None], key_atoms, axis=1)
    return nearest_to_atoms(types, phi[residues], psi[residues], xyz)


@cache
def _shipped_readout(device: torch.device) -> Readout:
    readout = Readout()
    readout.load_state_dict(load_file(READOUT_WEIGHTS))
    return readout.to(device)
