"""Recovery on held-out entries, with every side chain rebuilt from the backbone."""

import numpy as np
import torch

from packpose.engine.packing.decode import decode
from packpose.engine.packing.network import Network
from packpose.engine.packing.predictor import Predictor
from packpose.rotamers.amino_acids import HAS_CHI, TYPE
from packpose.rotamers.side_chains import chi_difference, measure_chi

from .corpus import Entry

PASSES = ("draft", "pass_1", "pass_2")


def is_scored(entry: Entry) -> np.ndarray:
    """Target residues whose every χ is known."""
    has_chi = HAS_CHI[entry.protein.types]
    return has_chi[:, 0] & ((entry.weights > 0) == has_chi).all(axis=1)


def is_recovered(entry: Entry, residues: np.ndarray, chi: np.ndarray) -> np.ndarray:
    types = entry.protein.types[residues]
    errors = chi_difference(types, chi, measure_chi(types, entry.protein.xyz[residues]))
    return (np.abs(errors) <= np.radians(20)).all(axis=1)


@torch.no_grad()
def recovery_by_pass(network: Network, entries: list[Entry]) -> dict[str, float]:
    """The network's own answers, before the snap and the relaxation."""
    hits: dict[str, list[np.ndarray]] = {name: [] for name in PASSES}
    stated = []
    for entry in entries:
        predictor, scene = Predictor(network, entry.protein), None
        packed = np.flatnonzero(entry.protein.types != TYPE["UNK"])
        scored = is_scored(entry)[packed]
        for name in PASSES:
            modes = decode(predictor, packed, scene)
            hits[name].append(is_recovered(entry, packed, modes.chi)[scored])
            scene = predictor.scene(packed, modes.chi, modes.confidence)
        stated.append(modes.probability[scored])
    return {name: float(np.concatenate(v).mean()) for name, v in (hits | {"stated": stated}).items()}
