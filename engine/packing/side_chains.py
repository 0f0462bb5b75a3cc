"""Packs one group of residues that see each other, and describes each of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from packpose.engine.progress import Progress
from packpose.engine.structure import Residue
from packpose.rotamers.amino_acids import CB, CHI_COUNT, HAS_CHI, MAX_CHI
from packpose.rotamers.geometry import wrap
from packpose.rotamers.library import nearest_to_chi
from packpose.rotamers.side_chains import build, measure_chi

from .conformations import conformations
from .decode import assess
from .options import PackOptions
from .protein import Protein
from .relax import Wells, snap
from .result import Alternative, PackedResidue
from .search import Prediction, predict, shipped_network
from .variance import side_chain_variance

Pins = Mapping[Residue, Sequence[float]]
"""χ angles, in degrees, that residues must take."""


def pack_protein(
    original: Protein,
    labels: dict[int, Residue],
    pins: Pins,
    water_xyz: np.ndarray,
    options: PackOptions,
    rng: np.random.Generator,
    progress: Progress,
) -> Iterator[tuple[np.ndarray, dict[int, PackedResidue]]]:
    """Pack the labelled residues. Yields each packing's atoms, and its residues that have χ angles."""
    types, packed = original.types, np.array(list(labels))
    turning = packed[CHI_COUNT[types[packed]] > 0]
    pinned = np.array([index for index in turning if labels[index] in pins], int)
    chi = np.zeros((len(types), MAX_CHI))
    for index in pinned:
        chi[index, HAS_CHI[types[index]]] = np.radians(pins[labels[index]])

    # From here on the old side chains are gone, so nothing can lean on them.
    free, xyz = np.setdiff1d(packed, pinned), original.xyz.copy()
    xyz[packed] = build(types[packed], xyz[packed], chi[packed])
    xyz[free, CB + 1 :] = np.nan
    protein = replace(original, xyz=xyz)

    prediction = predict(
        shipped_network(options.device), protein, free, options.effort, progress, also=pinned
    )
    wells = snap(protein, prediction.modes)
    variance = side_chain_variance(types, prediction.modes).tolist()
    alternatives = _alternatives(prediction, wells)
    as_given = (
        _input_probability(prediction, original, turning) if options.check_input else [None] * len(turning)
    )
    names, probability = np.zeros(len(types), object), np.zeros(len(types))
    phi, psi = protein.phi_psi
    names[pinned] = nearest_to_chi(types[pinned], phi[pinned], psi[pinned], chi[pinned]).names()
    probability[pinned] = assess(prediction.predictor, pinned, prediction.scene, chi[pinned])

    is_open = np.isin(prediction.modes.residue, free)
    open_to_choice = replace(prediction, modes=prediction.modes[is_open])
    choosing = np.setdiff1d(turning, pinned)
    for chosen in conformations(open_to_choice, wells[is_open], water_xyz, options, rng):
        chi[choosing], names[choosing], probability[choosing] = (
            chosen.chi,
            chosen.rotamers.names(),
            chosen.probability,
        )
        xyz = protein.xyz.copy()
        xyz[turning] = build(types[turning], xyz[turning], chi[turning])
        columns = (
            [labels[index] for index in turning],
            names[turning],
            _in_degrees(types[turning], chi[turning]),
            prediction.calibrate(probability[turning]).tolist(),
        )
        rows = map(PackedResidue, *columns, variance, alternatives, as_given)
        yield xyz, dict(zip(turning.tolist(), rows, strict=True))


def _alternatives(prediction: Prediction, wells: Wells) -> list[tuple[Alternative, ...]]:
    protein, modes = prediction.predictor.protein, prediction.modes
    probability = prediction.calibrate(modes.probability).tolist()
    angles = _in_degrees(protein.types[modes.residue], wells.start)
    listed = list(map(Alternative, wells.rotamers.names(), angles, probability))
    return [tuple(listed[start:end]) for start, end in pairwise([*modes.first_rows, len(modes)])]


def _input_probability(prediction: Prediction, original: Protein, residues: np.ndarray) -> list[float | None]:
    """Of each old side chain among the other old ones. The answer has no part in the packing."""
    predictor, chi = prediction.predictor, measure_chi(original.types[residues], original.xyz[residues])
    scene = predictor.scene_of(original.xyz, np.ones(original.xyz.shape[:2]))
    probability = replace(prediction, scene=scene).calibrate(
        assess(predictor, residues, scene, np.nan_to_num(chi))
    )
    whole = (np.isnan(chi) != HAS_CHI[original.types[residues]]).all(axis=1)
    return [value if is_whole else None for value, is_whole in zip(probability.tolist(), whole, strict=True)]


def _in_degrees(types: np.ndarray, chi: np.ndarray) -> list[tuple[float, ...]]:
    rows = zip(np.degrees(wrap(chi)).tolist(), CHI_COUNT[types], strict=True)
    return [tuple(row[:count]) for row, count in rows]
