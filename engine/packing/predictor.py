"""The network applied to one protein. Packing and training both go through here."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from packpose.rotamers.amino_acids import CB, MOVED_BY, STANDARD_TYPE
from packpose.rotamers.side_chains import build

from .network import Network
from .network.graph import build_graph
from .network.heads import ChiHead, Sight
from .network.layers import gather
from .network.surroundings import Surroundings
from .protein import Protein


@dataclass(frozen=True)
class Scene:
    """The atoms that the atom head sees during one pass."""

    surroundings: Surroundings
    embeddings: Tensor


class Predictor:
    """Runs the trunk once. Without a scene the draft head answers, and with one the atom head."""

    def __init__(self, network: Network, protein: Protein) -> None:
        self.network = network
        self.protein = protein
        graph = build_graph(protein, network.device)[self.tensor(_padded_rows(len(protein)))]
        with network.precision():
            self.equivariant, self.features = network.trunk(graph)

    def scene(self, residues: np.ndarray, chi: np.ndarray, confidence: np.ndarray) -> Scene:
        """The protein with the given residues' side chains replaced by predictions.

        `confidence` (residues, 4) is the chance that the angles up to each one are right.
        """
        types, xyz = self.protein.types[residues], self.protein.xyz.copy()
        xyz[residues] = build(types, xyz[residues], chi)
        by_depth = np.column_stack([np.ones(len(residues)), confidence])
        trust = np.ones(xyz.shape[:2])
        # An ideal side chain is never as good as a real one, even at the right angles.
        trust[residues, CB:] = 0.875 * np.take_along_axis(by_depth, MOVED_BY[types, CB:], axis=1)
        return self.scene_of(xyz, trust)

    def scene_of(self, xyz: np.ndarray, trust: np.ndarray) -> Scene:
        surroundings = Surroundings(self.protein, xyz, trust, self.network.device)
        with self.network.precision():
            return Scene(surroundings, self.network.atom_head.embed(surroundings, self.features))

    def start(self, residues: np.ndarray, scene: Scene | None) -> Tensor:
        """The head's state before χ1."""
        features = gather(self.features, self.tensor(residues[_padded_rows(len(residues))]))
        with self.network.precision():
            return self._head(scene).start(features)[: len(residues)].float()

    def step(
        self, state: Tensor, residues: np.ndarray, chi: np.ndarray, k: int, scene: Scene | None
    ) -> tuple[Tensor, Tensor]:
        """The next state and the log probabilities of χ(k+1), given the first k angles of `chi`."""
        count, rows = len(residues), _padded_rows(len(residues))
        state, residues, chi = gather(state, self.tensor(rows)), residues[rows], chi[rows]
        types = self.protein.types[residues]
        sight = None
        if scene:
            xyz = build(types, self.protein.xyz[residues], chi)
            sight = Sight(scene.embeddings, scene.surroundings.view(residues, xyz, k))
        known = self.tensor(STANDARD_TYPE[types]), self.tensor(chi).float()
        with self.network.precision():
            state, log_density = self._head(scene)(state, *known, k, sight)
        return state[:count], log_density[:count]

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.network.device)

    def _head(self, scene: Scene | None) -> ChiHead:
        return self.network.atom_head if scene else self.network.draft_head


def _padded_rows(count: int) -> np.ndarray:
    """0 to `count`, then repeats up to a round size: torch compiles CPU kernels anew for every shape."""
    step = max(16, 2 ** (count.bit_length() - 4))
    return np.resize(np.arange(count), -(-count // step) * step)
