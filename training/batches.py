"""Draws batches: pieces of several entries, perturbed and set far apart as one protein."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from packpose.engine.packing.protein import Protein
from packpose.rotamers.amino_acids import CA, CB, TYPE
from packpose.rotamers.side_chains import measure_chi

from .corpus import Corpus, Entry

LARGEST_PIECE = 520
SMALLEST_PIECE = 110
SPACING = 1000.0


@dataclass(frozen=True)
class Batch:
    protein: Protein
    chi: np.ndarray  # (residues, 4) the truth
    weights: np.ndarray  # (residues, 4)
    packed: np.ndarray  # (residues,) False where the true side chain is shown


def draw_batch(corpus: Corpus, size: int, rng: np.random.Generator) -> Batch:
    pieces: list[Batch] = []
    room = size
    while room >= SMALLEST_PIECE:
        entry = corpus[rng.choice(len(corpus), p=corpus.chances)]
        pieces.append(_perturb(_crop(entry, min(room, LARGEST_PIECE), rng), rng))
        room -= len(pieces[-1].protein)
    return _side_by_side(pieces)


def _crop(entry: Entry, size: int, rng: np.random.Generator) -> Entry:
    """The residues nearest to a random target. Those at the cut are context only."""
    protein = entry.protein
    if len(protein) <= size:
        return entry
    points = protein.xyz[:, CA]
    centre = points[rng.choice(np.flatnonzero(entry.weights[:, 0]))]
    order = np.argsort(np.linalg.norm(points - centre, axis=1))
    kept, lost = np.sort(order[:size]), order[size:]
    inside = np.isinf(KDTree(points[lost]).query(points[kept], distance_upper_bound=7.5)[0])
    return Entry(protein.part(kept, slice(None)), entry.weights[kept] * inside[:, None], entry.scored[kept])


def _perturb(entry: Entry, rng: np.random.Generator) -> Batch:
    """Vary what users' inputs vary: the backbone's accuracy, the ligands and the fixed side chains."""
    protein = entry.protein
    noise = rng.uniform(0.03, 0.25) if rng.random() < 0.08 else 0.01
    xyz = protein.xyz.copy()
    xyz[:, :CB] += rng.normal(0, noise, xyz[:, :CB].shape)
    ligands = slice(None) if rng.random() < 0.7 else slice(0)
    fixed_share = rng.uniform(0.1, 1) if rng.random() < 0.2 else 0.0
    packed = (rng.random(len(protein)) >= fixed_share) & (protein.types != TYPE["UNK"])
    perturbed = Protein(protein.types, xyz, protein.other_xyz[ligands], protein.other_elements[ligands])
    return Batch(perturbed, np.nan_to_num(measure_chi(protein.types, protein.xyz)), entry.weights, packed)


def _side_by_side(pieces: list[Batch]) -> Batch:
    proteins = [piece.protein for piece in pieces]
    shifts = [[SPACING * i, 0, 0] - protein.xyz[0, CA] for i, protein in enumerate(proteins)]
    protein = Protein(
        np.concatenate([protein.types for protein in proteins]),
        np.concatenate([protein.xyz + shift for protein, shift in zip(proteins, shifts, strict=True)]),
        np.concatenate([protein.other_xyz + shift for protein, shift in zip(proteins, shifts, strict=True)]),
        np.concatenate([protein.other_elements for protein in proteins]),
    )
    labels = (np.concatenate([getattr(p, name) for p in pieces]) for name in ("chi", "weights", "packed"))
    return Batch(protein, *labels)
