"""Finds the mode of the model in `model.py` by expectation-maximisation, in numpy.

Each step sets one group of variables to its optimum given the others, with the mean M as the hidden
variable. ν and β are estimated along the way. `xyz` is (models, 3, atoms), with zeros where
`present` (models, atoms) is false.
"""

from math import exp, lgamma, log

import numpy as np

from packpose.engine.errors import PackposeError

from .fit import VARIANCE_SHAPE, Fit
from .rigid import Poses, kabsch, squared_distances, weighted_mean

TOLERANCE = 1e-3  # Å that any atom may still move in a step: the rounding of a PDB file
PROBES = 32  # atoms that are watched for that; the models are rigid, so a few tell for all
MOST_ITERATIONS = 500
SMALLEST_VARIANCE = 1e-7  # Å², that rounding's; it keeps identical models finite
LOOSE = 0.25  # Å² per coordinate, in the best-defined fifth of the atoms
STRETCH = 10  # atoms
POSE_FREEDOM = 6
NU_START, NU_RANGE = 4.0, (1.0, 100.0)
NU_PRIOR_RATE = 0.1  # ν ~ Gamma(2, 0.1), for ensembles too small to tell


class Unconnected(PackposeError):
    def __init__(self, model: int) -> None:
        super().__init__("fewer than 3 fitted atoms in common with the other models")
        self.model = model


def find_mode(xyz: np.ndarray, present: np.ndarray, tolerance: float = TOLERANCE) -> Fit:
    """The better of two climbs: from least squares, and from the most rigid stretch if that one ends loose.

    Two domains on a linker have a false summit between them, where neither is superposed.
    """
    moved = _rough_poses(xyz, present).apply(xyz)
    fit = _climb(xyz, present, moved, tolerance)
    if np.quantile(fit.variances, 0.2) < LOOSE or not (stretch := most_rigid_stretch(xyz, present)).any():
        return fit
    for _ in range(2):
        moved = kabsch(xyz, weighted_mean(moved, present * 1.0), present * stretch * 1.0).apply(xyz)
    return max(fit, _climb(xyz, present, moved, tolerance), key=lambda summit: _height(summit, xyz, present))


def _height(fit: Fit, xyz: np.ndarray, present: np.ndarray) -> float:
    """The lower bound on the log density that the climb raises, but for a constant."""
    totals, beta = fit.weights.sum(axis=0), fit.variance_scale
    surprise = squared_distances(fit.poses.apply(xyz), fit.mean) / fit.variances + 3 / totals
    prior = VARIANCE_SHAPE * np.log(beta / fit.variances) - beta / fit.variances
    volume = -1.5 * ((present.sum(axis=0) - 1) * np.log(fit.variances) + np.log(totals))
    return log_student_t(surprise[present], fit.nu) + float((prior + volume).sum())


def _climb(xyz: np.ndarray, present: np.ndarray, moved: np.ndarray, tolerance: float) -> Fit:
    weights, nu, beta = present * 1.0, NU_START, 0.0
    shape = VARIANCE_SHAPE + 1.5 * (present.sum(axis=0) - 1)
    for iteration in range(1, MOST_ITERATIONS + 1):
        mean = weighted_mean(moved, weights)
        squares = squared_distances(moved, mean)
        scatter = np.einsum("na,na->a", weights, squares) / 2
        beta = _update_beta(beta or float(np.median(scatter / shape)), shape, scatter)
        precisions = shape / (beta + scatter)

        # The second term is the doubt about M. Without it, M could settle on one model and σ go to 0.
        surprise = precisions * squares + 3 / weights.sum(axis=0)
        nu = _update_nu(nu, surprise[present])
        weights = present * (nu + 3) / (nu + surprise)

        poses = kabsch(xyz, mean, weights * precisions)
        before, moved = moved, poses.apply(xyz)
        if converged := iteration > 2 and _has_settled(before, moved, present, tolerance):
            break
    return Fit(poses, weighted_mean(moved, weights), 1 / precisions, weights, nu, beta, iteration, converged)


def least_squares(xyz: np.ndarray, present: np.ndarray) -> Fit:
    """The classical fit: Gaussian noise of one variance for all atoms."""
    weights, moved = present * 1.0, _rough_poses(xyz, present).apply(xyz)
    for iteration in range(1, MOST_ITERATIONS + 1):  # noqa: B007
        poses = kabsch(xyz, weighted_mean(moved, weights), weights)
        before, moved = moved, poses.apply(xyz)
        if converged := _has_settled(before, moved, present, TOLERANCE):
            break
    mean = weighted_mean(moved, weights)
    variance = squared_distances(moved, mean)[present].sum() / (3 * (present.sum() - present.shape[1]))
    variances = np.full(present.shape[1], max(variance, SMALLEST_VARIANCE))
    return Fit(poses, mean, variances, weights, np.inf, np.nan, iteration, converged)


def _has_settled(before: np.ndarray, after: np.ndarray, present: np.ndarray, tolerance: float) -> bool:
    """Whether no atom has moved, apart from the drift of the whole ensemble, which the model leaves free."""
    probes = np.s_[..., :: max(1, present.shape[1] // PROBES)]
    step = after[probes] - before[probes]
    return bool(squared_distances(step, step.mean(axis=0))[present[probes]].max(initial=0) < tolerance**2)


def _rough_poses(xyz: np.ndarray, present: np.ndarray) -> Poses:
    """Least squares onto a central model. It is chosen by shape, so the models' order cannot matter."""
    counts = present.sum(axis=1)
    radii = np.linalg.norm(
        xyz - xyz.sum(axis=2, keepdims=True) / np.maximum(counts, 1)[:, None, None], axis=1
    )
    typical = (radii * present).sum(axis=0) / present.sum(axis=0)
    placed = np.zeros(len(xyz), dtype=bool)
    placed[np.lexsort((((radii - typical) ** 2 * present).sum(axis=1), -counts))[0]] = True

    # With missing atoms, a model may overlap only with others that were placed before it.
    moved = xyz.copy()
    while not placed.all():
        shared = present & present[placed].any(axis=0)
        ready = ~placed & (shared.sum(axis=1) >= 3)
        if not ready.any():
            raise Unconnected(int(np.flatnonzero(~placed)[0]))
        target = weighted_mean(moved[placed], present[placed] * 1.0)
        moved[ready] = kabsch(xyz[ready], target, shared[ready] * 1.0).apply(xyz[ready])
        placed |= ready
    return kabsch(xyz, weighted_mean(moved, present * 1.0), present * 1.0)


def most_rigid_stretch(xyz: np.ndarray, present: np.ndarray) -> np.ndarray:
    """A mask of consecutive atoms, in all models, whose distances vary least; empty if there are too few."""
    common = np.flatnonzero(present.all(axis=0))
    size, stretch = max(STRETCH, len(common) // 10), np.zeros(present.shape[1], dtype=bool)
    if len(common) > size:
        points, reach = xyz[..., common], size // 2
        wobble = np.linalg.norm(points[..., reach:] - points[..., :-reach], axis=1).var(axis=0)
        first = np.convolve(wobble, np.ones(size - reach), "valid").argmin()
        stretch[common[first : first + size]] = True
    return stretch


def _update_beta(beta: float, shape: np.ndarray, scatter: np.ndarray) -> float:
    """By its marginal likelihood, plus the scatter that each pose's six degrees of freedom have hidden.

    Without those, the poses of many small models could pin an atom or two, whose σ would go to 0.
    """
    hidden = POSE_FREEDOM * (shape.mean() - VARIANCE_SHAPE) / 3
    for _ in range(3):
        beta = max(beta, VARIANCE_SHAPE * SMALLEST_VARIANCE)
        beta = float((VARIANCE_SHAPE * len(shape) + hidden) / (shape / (beta + scatter)).sum())
    return max(beta, VARIANCE_SHAPE * SMALLEST_VARIANCE)


def _update_nu(nu: float, surprise: np.ndarray) -> float:
    """One Newton step in log ν, by finite differences."""
    width = 0.05
    trials = [nu * exp(-width), nu, nu * exp(width)]
    below, here, above = (log_student_t(surprise, v) + 2 * log(v) - NU_PRIOR_RATE * v for v in trials)
    slope, curvature = (above - below) / (2 * width), (above - 2 * here + below) / width**2
    step = slope / max(-curvature, abs(slope), 1e-12)  # at most 1, and uphill where not concave
    return min(max(nu * exp(step), NU_RANGE[0]), NU_RANGE[1])


def log_student_t(squares: np.ndarray, nu: float) -> float:
    """The summed log density of a trivariate Student-t of unit scale, at these squared distances."""
    if nu == np.inf:
        return -1.5 * log(2 * np.pi) * squares.size - float(squares.sum()) / 2
    constant = lgamma((nu + 3) / 2) - lgamma(nu / 2) - 1.5 * log(nu * np.pi)
    return constant * squares.size - (nu + 3) / 2 * float(np.log1p(squares / nu).sum())
