"""Runs the network in passes, each of which sees the side chains of the one before."""

from functools import cache

import numpy as np
import torch

from packpose.engine.progress import Progress
from packpose.rotamers.amino_acids import CHI_COUNT

from .decode import Modes, decode
from .network import Network
from .predictor import Predictor
from .protein import Protein

RAREST_MODE = 0.02


@cache
def shipped_network(device: str) -> Network:
    return Network.load().run_on(device)


@torch.inference_mode()
def predict_modes(network: Network, protein: Protein, packed: np.ndarray, effort: int, progress: Progress) -> Modes:
    """The modes of the packed residues that have χ angles, after a draft and `effort` passes."""
    predictor, scene = Predictor(network, protein), None
    for done in range(effort):
        progress((done + 1) / (effort + 2))
        modes = decode(predictor, packed, scene)
        scene = predictor.scene(packed, modes.chi, modes.confidence)
    progress((effort + 1) / (effort + 2))
    return decode(predictor, packed[CHI_COUNT[protein.types[packed]] > 0], scene, RAREST_MODE)
