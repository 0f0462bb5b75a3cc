"""What every method returns, and the constants of the model that they share."""

from dataclasses import dataclass

import numpy as np

from .rigid import Poses

VARIANCE_SHAPE = 0.5
"""α of the inverse-gamma prior. Its heavy tail lets one ensemble hold a rigid core and loose ends."""


@dataclass(frozen=True)
class Posterior:
    """Draws from the posterior. Poses are errors relative to the ensemble as a whole."""

    variances: np.ndarray  # (draws, atoms) of σ²
    turns: np.ndarray  # (draws, models, 3) rotation vectors, in radians
    shifts: np.ndarray  # (draws, models, 3) of the weighted centre, in Å


@dataclass(frozen=True)
class Fit:
    poses: Poses
    mean: np.ndarray  # (3, atoms) M
    variances: np.ndarray  # (atoms,) σ², per coordinate
    weights: np.ndarray  # (models, atoms) w; small for an outlier and 0 for a missing atom
    nu: float  # infinite for Gaussian noise
    variance_scale: float  # β of the inverse-gamma prior
    iterations: int
    converged: bool
    posterior: Posterior | None = None
