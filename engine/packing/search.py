"""Runs the network in passes, each of which sees the side chains of the one before."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from packpose.engine.progress import Progress, ignore
from packpose.rotamers.amino_acids import CHI_COUNT

from .decode import Modes, decode
from .network import Network
from .predictor import Predictor, Scene
from .protein import Protein

RAREST_MODE = 0.02


@cache
def shipped_network(device: str) -> Network:
    return Network.load().run_on(device).frozen()


@dataclass(frozen=True)
class Prediction:
    """For the packed residues that have χ angles."""

    modes: Modes
    predictor: Predictor
    scene: Scene | None  # that the last pass saw

    def calibrate(self, probability: np.ndarray) -> np.ndarray:
        """A head is a little too sure of itself on proteins that it has not seen."""
        return probability ** float(self.predictor.network.calibration[int(self.scene is not None)])


@torch.no_grad()
def predict(
    network: Network,
    protein: Protein,
    packed: np.ndarray,
    effort: int,
    progress: Progress = ignore,
    also: Sequence[int] | np.ndarray = (),
) -> Prediction:
    """A draft, then `effort` passes. Updating all residues at once does as well as taking turns.

    The residues in `also` stay as they are, but get their modes too.
    """
    predictor, scene = Predictor(network, protein), None
    for done in range(effort):
        progress((done + 1) / (effort + 2))
        modes = decode(predictor, packed, scene)
        scene = predictor.scene(packed, modes.chi, modes.confidence)
    progress((effort + 1) / (effort + 2))
    asked = np.union1d(packed, also).astype(int)
    modes = decode(predictor, asked[CHI_COUNT[protein.types[asked]] > 0], scene, RAREST_MODE)
    return Prediction(modes, predictor, scene)
