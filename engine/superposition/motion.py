"""How the residues of a superposed ensemble move together."""

from dataclasses import dataclass

import numpy as np

MORPH_FRAMES = 15
MORPH_REACH = 2.0  # standard deviations to either side of the mean


@dataclass(frozen=True)
class Component:
    """A principal component of the correlation between residues."""

    share: float  # of the correlation matrix's trace
    loadings: np.ndarray  # (residues,) from -1 to 1; residues of opposite sign move against each other
    motion: np.ndarray  # (atoms, 3) how the fitted atoms move when it grows by one standard deviation

    def morph(self, mean: np.ndarray) -> np.ndarray:
        """Frames (frames, atoms, 3) that pass through the mean structure."""
        return mean + np.linspace(-MORPH_REACH, MORPH_REACH, MORPH_FRAMES)[:, None, None] * self.motion


def correlation(displacements: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """(residues, residues), from atoms' displacements (models, 3, atoms) and each residue's first atom."""
    standard = _standardised(displacements, starts)
    matrix = standard.T @ standard
    np.fill_diagonal(matrix, 1)
    return matrix


def principal_components(displacements: np.ndarray, starts: np.ndarray, count: int) -> list[Component]:
    """The matrix's leading eigenvectors, found without forming it."""
    left, strengths, right = np.linalg.svd(_standardised(displacements, starts), full_matrices=False)
    components = []
    for index in np.flatnonzero(strengths[:count] > 1e-6):
        loadings = right[index] * strengths[index]
        # The component gives each model a vector. Their main axis turns those into scores.
        scores = np.linalg.svd(left[:, index].reshape(-1, 3), full_matrices=False)[0][:, 0]
        motion = np.einsum("n,nca->ac", scores, displacements) / len(scores) ** 0.5
        sign = np.sign(loadings[np.abs(loadings).argmax()])
        components.append(Component(float(strengths[index] ** 2 / len(starts)), sign * loadings, motion))
    return components


def _standardised(displacements: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """(models × 3, residues), with columns of length 1; of length 0 for a residue that does not move."""
    residues = np.add.reduceat(displacements, starts, axis=2).reshape(-1, len(starts))
    lengths = np.linalg.norm(residues, axis=0)
    return np.divide(residues, lengths, out=np.zeros_like(residues), where=lengths > 1e-4)
