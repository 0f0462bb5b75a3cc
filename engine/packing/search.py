"""Runs the network in passes, each of which sees the side chains of the one before."""

from functools import cache

import numpy as np
import torch

from packpose.engine.errors import PackposeError
from packpose.engine.progress import Progress
from packpose.rotamers.amino_acids import CHI_COUNT

from .decode import Modes, decode
from .network import Network, has_fast_bfloat16
from .predictor import Predictor
from .protein import Protein

RAREST_MODE = 0.02


@cache
def shipped_network(device: str) -> Network:
    if device == "auto":
        return shipped_network("cuda" if torch.cuda.is_available() else "cpu")
    if device == "cuda" and not torch.cuda.is_available():
        raise PackposeError("device cuda was asked for, but this torch finds no CUDA device")
    network = Network.load().to(device)
    network.bfloat16 = has_fast_bfloat16(network.device)
    return network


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
