"""The 2010 backbone-dependent rotamer library of Shapovalov and Dunbrack. See NOTICE."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from .amino_acids import AMINO_ACIDS, CB, CHI_COUNT, HAS_CHI, STANDARD_TYPE, TWIN_SLOT, TYPE
from .geometry import dot
from .side_chains import build, chi_difference

LIBRARY_FILE = Path(__file__).with_name("dunbrack2010.npz")
GRID = 36
# fmt: off
ROTAMER_COUNTS = {
    "ARG": 75, "ASN": 36, "ASP": 18, "CYS": 3, "GLN": 108, "GLU": 54, "HIS": 36, "ILE": 9, "LEU": 9,
    "LYS": 73, "MET": 27, "PHE": 18, "PRO": 2, "SER": 3, "THR": 3, "TRP": 36, "TYR": 18, "VAL": 3,
}
# fmt: on
PHI_AT_END, PSI_AT_END = np.radians([-60, 60])  # populated by every type, and neither helix nor strand

_BLOCK = 256  # residues whose rotamers are compared at a time, within the cache
_COUNTS = np.array([ROTAMER_COUNTS.get(acid.name, 0) for acid in AMINO_ACIDS])
_FIRST_COLUMN = (np.cumsum(_COUNTS) - _COUNTS)[STANDARD_TYPE]
_COUNTS = _COUNTS[STANDARD_TYPE]
# Their last χ turns about an sp2 atom, so it has no three wells. The library cuts it into 30° bins.
_SMOOTH_LAST_CHI = {TYPE[name] for name in ("ASN", "ASP", "GLN", "GLU", "HIS", "PHE", "TRP", "TYR")}


@dataclass(frozen=True)
class Rotamers:
    """Library entries, one per row."""

    residue: np.ndarray  # (rotamers,) which of the looked-up residues it is for
    types: np.ndarray  # (rotamers,)
    probability: np.ndarray  # (rotamers,) given the type, φ and ψ
    chi: np.ndarray  # (rotamers, 4), 0 where the type has no such angle
    sigma: np.ndarray  # (rotamers, 4)

    def __len__(self) -> int:
        return len(self.residue)

    def __getitem__(self, rows: np.ndarray) -> Rotamers:
        return Rotamers(
            *(a[rows] for a in (self.residue, self.types, self.probability, self.chi, self.sigma))
        )

    def names(self) -> list[str]:
        """Such as `g- t`, `t 80` or `endo`: a well for each χ, or its bin's mean in degrees."""
        return list(map(_name, self.types.tolist(), np.degrees(self.chi).round().astype(int).tolist()))


def look_up(types: np.ndarray, phi: np.ndarray, psi: np.ndarray) -> Rotamers:
    """Every rotamer of each residue at the nearest grid point, likeliest first.

    φ or ψ is NaN at a chain's end or at a break. Types without a χ angle have no rows.
    """
    counts = _COUNTS[types]
    residue = np.repeat(np.arange(len(types)), counts)
    cell = _grid_index(phi, PHI_AT_END) * GRID + _grid_index(psi, PSI_AT_END)
    probability, chi, sigma = _tables()
    first = cell * (len(chi) // GRID**2) + _FIRST_COLUMN[types]
    rows = (first - np.cumsum(counts) + counts)[residue] + np.arange(len(residue))
    scale = np.radians(0.1) * HAS_CHI[types[residue]]
    return Rotamers(residue, types[residue], probability[rows], chi[rows] * scale, sigma[rows] * scale)


def nearest_to_chi(types: np.ndarray, phi: np.ndarray, psi: np.ndarray, chi: np.ndarray) -> Rotamers:
    """For each residue that has rotamers, the one with the least squared difference from `chi`."""

    def cost(rotamers: Rotamers) -> np.ndarray:
        difference = chi_difference(rotamers.types, rotamers.chi, chi[rotamers.residue])
        return dot(difference, difference)

    return _cheapest(types, phi, psi, cost)


def nearest_to_atoms(types: np.ndarray, phi: np.ndarray, psi: np.ndarray, xyz: np.ndarray) -> Rotamers:
    """For each residue that has rotamers, the one of least RMSD to the side-chain atoms in `xyz`.

    Give as few atoms as are known and leave the rest NaN. Equivalent atoms may swap names.
    """

    def cost(rotamers: Rotamers) -> np.ndarray:
        given = xyz[rotamers.residue]
        built = build(rotamers.types, given, rotamers.chi)
        swapped = np.take_along_axis(built, TWIN_SLOT[rotamers.types, :, None], axis=1)
        return np.minimum(
            *(np.nansum((atoms - given)[:, CB:] ** 2, axis=(1, 2)) for atoms in (built, swapped))
        )

    return _cheapest(types, phi, psi, cost)


def _cheapest(
    types: np.ndarray, phi: np.ndarray, psi: np.ndarray, cost: Callable[[Rotamers], np.ndarray]
) -> Rotamers:
    winners = []
    for block in np.split(np.arange(len(types)), range(_BLOCK, len(types), _BLOCK)):
        rotamers = look_up(types[block], phi[block], psi[block])
        rotamers = replace(rotamers, residue=block[rotamers.residue])
        costs, starts = cost(rotamers), np.flatnonzero(np.diff(rotamers.residue, prepend=-1))
        lowest = np.repeat(np.minimum.reduceat(costs, starts), np.diff(starts, append=len(costs)))
        ties = np.flatnonzero(costs == lowest)
        winners.append(vars(rotamers[ties[np.searchsorted(ties, starts)]]).values())
    return Rotamers(*map(np.concatenate, zip(*winners, strict=True)))


def _grid_index(angle: np.ndarray, at_end: float) -> np.ndarray:
    return np.rint((np.nan_to_num(angle, nan=at_end) + np.pi) * GRID / (2 * np.pi)).astype(int) % GRID


def _name(kind: int, degrees: list[int]) -> str:
    if kind == TYPE["PRO"]:
        return "endo" if degrees[0] > 0 else "exo"
    words = [("g+", "t", "g-")[angle % 360 // 120] for angle in degrees[: CHI_COUNT[kind]]]
    if kind in _SMOOTH_LAST_CHI:
        words[-1] = str(degrees[len(words) - 1])
    return " ".join(words)


@cache
def _tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    with np.load(LIBRARY_FILE) as library:
        return library["probability"].ravel(), library["chi"].reshape(-1, 4), library["sigma"].reshape(-1, 4)
