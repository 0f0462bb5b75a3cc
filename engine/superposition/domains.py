"""The well-defined core of a fit, and the rigid domains where one fit cannot serve."""

import numpy as np

from .em import find_mode, most_rigid_stretch
from .ensemble import Ensemble
from .rigid import squared_distances, weighted_mean

CORE_FACTOR = 3.0  # times the RMSF of the best-defined residues
CORE_LIMITS = (0.8, 2.5)  # Å: always in the core below the first, never above the second
SMALLEST_DOMAIN = 10  # residues
LOOSEST_DOMAIN = 0.8  # Å, median RMSF that a further domain may have, if the first is no looser
MOST_DOMAINS = 8
GROWTH_ROUNDS = 3


def residue_variances(ensemble: Ensemble, moved: np.ndarray) -> np.ndarray:
    """The mean squared distance of each residue's atoms from their mean positions."""
    present, starts = ensemble.present, ensemble.residue_starts
    squares = squared_distances(moved, weighted_mean(moved, present * 1.0)) * present
    return np.add.reduceat(squares.sum(axis=0), starts) / np.add.reduceat(present.sum(axis=0), starts)


def well_defined(rmsf: np.ndarray) -> np.ndarray:
    """The core: residues that are not much looser than the best-defined fifth."""
    return rmsf <= np.clip(CORE_FACTOR * np.quantile(rmsf, 0.2), *CORE_LIMITS)


def rigid_domains(ensemble: Ensemble, rmsf: np.ndarray) -> np.ndarray:
    """Each residue's domain, from 1; 0 for none.

    The first is the core. Each further one grows from the most rigid stretch of what is left.
    """
    domain = well_defined(rmsf) * 1
    loosest = max(LOOSEST_DOMAIN, 1.5 * np.median(rmsf[domain > 0])) if domain.any() else LOOSEST_DOMAIN
    while (domain == 0).sum() > SMALLEST_DOMAIN and domain.max() < MOST_DOMAINS:
        left = np.flatnonzero(domain == 0)
        rigid, own = _grow_domain(ensemble[domain[ensemble.residue_row] == 0])
        rigid &= own < rmsf[left] / 2
        if rigid.sum() < SMALLEST_DOMAIN or np.median(own[rigid]) > loosest:
            break
        domain[left[rigid]] = domain.max() + 1
    return domain


def _grow_domain(ensemble: Ensemble) -> tuple[np.ndarray, np.ndarray]:
    """Which residues belong, and every residue's RMSF in the fit on those."""
    starts, complete = ensemble.residue_starts, ensemble.present.all(axis=0)
    members, rmsf = (
        most_rigid_stretch(ensemble.xyz[..., starts], ensemble.present[:, starts]),
        np.zeros(len(starts)),
    )
    for _ in range(GROWTH_ROUNDS):
        part = ensemble[members[ensemble.residue_row] & complete]
        if len(part.residue) < 3:
            break
        poses = find_mode(part.xyz, part.present, tolerance=0.01).poses
        rmsf = np.sqrt(residue_variances(ensemble, poses.apply(ensemble.xyz)))
        members = rmsf <= np.clip(CORE_FACTOR * np.median(rmsf[members]), *CORE_LIMITS)
    return members, rmsf
