"""Scores the network on held-out entries, with every side chain rebuilt from the backbone."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import xlog1py, xlogy

from packpose.engine.packing.network import Network
from packpose.engine.packing.options import PackOptions
from packpose.engine.packing.search import predict
from packpose.rotamers.amino_acids import TYPE
from packpose.rotamers.side_chains import chi_difference, measure_chi

from .corpus import Corpus, Entry

EFFORTS = (0, PackOptions.effort)  # one that ends in each head


def recovery_by_effort(network: Network, entries: list[Entry]) -> dict[str, float]:
    return {f"recovery_{effort}": float(_outcomes(network, entries, effort)[1].mean()) for effort in EFFORTS}


def calibrate(network: Network, corpus: Corpus) -> None:
    """For each head, find the power of its probabilities under which its record is likeliest."""
    for head, effort in enumerate(EFFORTS):
        stated, right = _outcomes(network, map(corpus.__getitem__, range(len(corpus))), effort)
        network.calibration[head] = minimize_scalar(_surprise, bounds=(0.5, 3), args=(stated, right)).x


def _surprise(power: float, stated: np.ndarray, right: np.ndarray) -> float:
    chance = stated.clip(1e-4, 1 - 1e-4) ** power
    return -float((xlogy(right, chance) + xlog1py(~right, -chance)).sum())


def _outcomes(network: Network, entries: Iterable[Entry], effort: int) -> tuple[np.ndarray, np.ndarray]:
    """Each scored residue's stated probability, and whether it was right; before the relaxation."""
    stated, right = [], []
    for entry in entries:
        protein = entry.protein
        modes = predict(network, protein, np.flatnonzero(protein.types != TYPE["UNK"]), effort).modes
        best = modes[modes.first_rows]
        best = best[entry.scored[best.residue]]
        types = protein.types[best.residue]
        errors = chi_difference(types, best.chi, measure_chi(types, protein.xyz[best.residue]))
        stated.append(best.probability)
        right.append((np.abs(errors) <= np.radians(20)).all(axis=1))
    return np.concatenate(stated), np.concatenate(right)
