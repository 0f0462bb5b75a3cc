"""Chooses one conformation per residue from the network's modes: the likeliest, or random draws."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from packpose.rotamers.amino_acids import TYPE
from packpose.rotamers.geometry import wrap
from packpose.rotamers.library import Rotamers

from .decode import Modes, assess, window_mass
from .options import PackOptions
from .paper import nearest_to_key_atoms, predict_key_atoms
from .protein import Protein
from .relax import Relaxation, Wells, snap
from .search import Prediction

WIDEST_DRAW = np.radians(15)


@dataclass(frozen=True)
class Conformation:
    """One row per residue."""

    rotamers: Rotamers
    chi: np.ndarray
    probability: np.ndarray  # before calibration


def conformations(
    prediction: Prediction,
    wells: Wells,
    water_xyz: np.ndarray,
    options: PackOptions,
    rng: np.random.Generator,
) -> Iterator[Conformation]:
    protein, modes = prediction.predictor.protein, prediction.modes
    if options.method == "paper":
        residues = modes.residue[modes.first_rows]
        rotamers = nearest_to_key_atoms(protein, residues, predict_key_atoms(prediction.predictor, residues))
        yield Conformation(
            rotamers, rotamers.chi, assess(prediction.predictor, residues, prediction.scene, rotamers.chi)
        )
    elif not options.samples:
        yield _settle(protein, water_xyz, modes, wells, np.log(modes.probability), options.relax)
    for _ in range(options.samples):
        spread = np.minimum(np.sqrt(-2 * np.log(np.abs(modes.resultant).clip(1e-6, 1))), WIDEST_DRAW)
        drawn = replace(modes, chi=wrap(modes.chi + _shakes(protein, modes, rng) * spread))
        # The highest of these scores is a draw by weight, and a clash falls back on the next draw.
        scores = np.log(modes.weight) + rng.gumbel(size=len(modes))
        yield _settle(protein, water_xyz, drawn, snap(protein, drawn), scores, options.relax)


def _shakes(protein: Protein, modes: Modes, rng: np.random.Generator) -> np.ndarray:
    """Standard normal, but none for proline, whose angles cannot vary on their own."""
    return rng.normal(size=modes.chi.shape) * (protein.types[modes.residue, None] != TYPE["PRO"])


def _settle(
    protein: Protein, water_xyz: np.ndarray, modes: Modes, wells: Wells, scores: np.ndarray, relax: bool
) -> Conformation:
    if relax:
        chosen, chi = Relaxation(protein, water_xyz, modes, wells, scores).run()
    else:
        chosen = modes.highest(scores)
        chi = wells.rotamers.chi[chosen]
    return Conformation(wells.rotamers[chosen], chi, window_mass(modes.windows[chosen], chi))
