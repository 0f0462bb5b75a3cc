"""Trains the paper's read-out on the finished trunk, which stays as it is."""

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from packpose.engine.packing.network import Network
from packpose.engine.packing.network.readout import Readout
from packpose.engine.packing.paper import KEY_SLOTS, read_out
from packpose.engine.packing.predictor import Predictor
from packpose.rotamers.amino_acids import CA, TWIN_SLOT

from .batches import Batch, draw_batch
from .corpus import Corpus
from .trainer import Settings

STEP_SHARE = 1 / 24  # of the main run's
LEARNING_RATE = 4e-3


def train_readout(network: Network, corpus: Corpus, settings: Settings) -> Readout:
    torch.manual_seed(settings.seed)
    rng, steps = np.random.default_rng(settings.seed), int(np.ceil(settings.steps * STEP_SHARE))
    readout = Readout().to(network.device)
    optimizer = torch.optim.AdamW(readout.parameters(), betas=(0.9, 0.98))
    for step in trange(steps, desc="read-out", disable=None):
        batch = draw_batch(corpus, settings.batch, rng)
        with torch.no_grad():
            predictor = Predictor(network, batch.protein)
        optimizer.zero_grad()
        _squared_error(read_out(readout, predictor), batch).backward()
        torch.nn.utils.clip_grad_norm_(readout.parameters(), 1.0)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 10, 1 - step / steps)
        optimizer.step()
    return readout


def _squared_error(predicted: Tensor, batch: Batch) -> Tensor:
    """To the true atom, or to its equivalent twin if that is nearer."""
    types, xyz = batch.protein.types, batch.protein.xyz - batch.protein.xyz[:, [CA]]
    slots = np.stack([KEY_SLOTS[types], np.take_along_axis(TWIN_SLOT[types], KEY_SLOTS[types], axis=1)])
    true = xyz[np.arange(len(types))[:, None], slots]
    known = np.flatnonzero((batch.weights[:, 0] > 0) & ~np.isnan(true).any(axis=(0, 2, 3)))
    return (predicted[known] - predicted.new_tensor(true[:, known])).square().sum(-1).amin(0).mean()
