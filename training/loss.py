"""The loss of one batch: both heads' cross-entropy, each χ given the true earlier ones."""

import numpy as np
import torch
from torch import Tensor

from packpose.engine.packing.decode import decode
from packpose.engine.packing.network import Network
from packpose.engine.packing.network.heads import BIN_CENTRES
from packpose.engine.packing.predictor import Predictor, Scene
from packpose.rotamers.amino_acids import MAX_CHI

from .batches import Batch

TARGET_CONCENTRATION = 300.0
EARLIER_CHI_NOISE = np.radians(3)


def losses(network: Network, batch: Batch, refine: bool, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """The draft head's and the atom head's summed loss.

    The atom head sees the network's own predictions, as it will in use: the draft, or with `refine`
    its own answer to the draft. No residue sees its own side chain, so all of them can be scored.
    """
    predictor = Predictor(network, batch.protein)
    packed = np.flatnonzero(batch.packed)
    with torch.no_grad():
        guess = decode(predictor, packed, None)
        if refine:
            guess = decode(predictor, packed, predictor.scene(packed, guess.chi, guess.confidence))
    scene = predictor.scene(packed, guess.chi, guess.confidence)
    noisy = batch.chi + rng.normal(0, EARLIER_CHI_NOISE, batch.chi.shape)
    return _cross_entropy(predictor, batch, noisy, None), _cross_entropy(predictor, batch, noisy, scene)


def _cross_entropy(predictor: Predictor, batch: Batch, earlier: np.ndarray, scene: Scene | None) -> Tensor:
    residues = np.flatnonzero(batch.weights[:, 0])
    state = predictor.start(residues, scene)
    total = state.new_zeros(())
    for k in range(MAX_CHI):
        known = np.flatnonzero(batch.weights[residues, k])
        residues, state = residues[known], state.index_select(0, predictor.tensor(known))
        state, log_density = predictor.step(state, residues, earlier[residues], k, scene)
        offsets = predictor.tensor(batch.chi[residues, k, None]).float() - BIN_CENTRES.to(state.device)
        # The floor keeps the far tail clear of denormal numbers, which are slow.
        target = (TARGET_CONCENTRATION * (offsets.cos() - 1)).clamp(min=-30).softmax(dim=-1)
        total = total - ((target * log_density).sum(-1) * predictor.tensor(batch.weights[residues, k])).sum()
    return total
