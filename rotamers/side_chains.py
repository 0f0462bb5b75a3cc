"""From χ angles to atoms with ideal geometry, and back.

`types` is (residues,), `xyz` is (residues, 14, 3) and `chi` is (residues, 4).
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .amino_acids import (
    AMINO_ACIDS,
    CA,
    CB,
    CHI_PATH,
    CHI_PERIOD,
    HAS_CHI,
    MAX_CHI,
    MOVED_BY,
    SLOTS,
    TYPE,
    AminoAcid,
    C,
    N,
)
from .geometry import bond_frame, cross, dihedral, dot, length, place_atom, unit, wrap

_PROLINE_CD_N = 1.474
_CG, _CD = CB + 1, CB + 2


def build(types: np.ndarray, xyz: np.ndarray, chi: np.ndarray) -> np.ndarray:
    """Put ideal side chains, CB included, on the N, CA and C of `xyz`. The backbone is kept."""
    *_, local = _turn_bonds(types, np.exp(1j * np.where(HAS_CHI[types], chi, 0)))
    built = xyz.copy()
    built[:, CB:] = xyz[:, CA, None] + local @ residue_frames(xyz)
    prolines = types == TYPE["PRO"]
    if prolines.any():
        built[prolines, _CD] = _close_proline(built[prolines])
    return built


def measure_chi(types: np.ndarray, xyz: np.ndarray) -> np.ndarray:
    """χ angles; NaN where the type has no such angle or an atom is missing."""
    path = xyz[:, CHI_PATH]
    chi = dihedral(*(path[:, start : start + MAX_CHI] for start in range(4)))
    return np.where(HAS_CHI[types], chi, np.nan)


def chi_difference(types: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The shortest turns from `second` to `first`. Symmetric angles are equal at 180°; absent ones give 0."""
    return np.where(HAS_CHI[types], wrap(first - second, CHI_PERIOD[types]), 0.0)


def position_moments(types: np.ndarray, resultants: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance of the atoms from CB on, when each χ varies on its own.

    `resultants` (residues, 4) is the mean of exp(iχ). Returns the mean positions (residues, 10, 3)
    in the residue's frame, and the mean squared distances from them (residues, 10).
    """
    stages = [_TEMPLATES[types, CB:], *_turn_bonds(types, resultants)]
    variance = np.zeros(stages[0].shape[:2])
    # A mean of turns pulls atoms towards the axis, and the squared radius that they lose is their variance.
    for k, (before, after) in zip(reversed(range(MAX_CHI)), pairwise(stages), strict=True):
        pivot = _PIVOTS[types, k, None]
        variance += length(before - pivot) ** 2 - length(after - pivot) ** 2
    return stages[-1], variance


def residue_frames(xyz: np.ndarray) -> np.ndarray:
    """Axes (residues, 3, 3), as rows, of each residue's frame at CA."""
    return bond_frame(xyz[:, C], xyz[:, N], xyz[:, CA])


def _turn_bonds(types: np.ndarray, turns: np.ndarray) -> Iterator[np.ndarray]:
    """The template after each turn by exp(iχ), from the tip inwards so that no axis has moved yet."""
    terms = np.stack([np.ones(turns.shape), turns.real, turns.imag], axis=-1)
    rotations = np.einsum("nkt,nktij->nkij", terms, _RODRIGUES[types])
    local, moved_by = _TEMPLATES[types, CB:], MOVED_BY[types, CB:, None]
    for k in reversed(range(MAX_CHI)):
        pivot = _PIVOTS[types, k, None]
        local = np.where(moved_by > k, (local - pivot) @ rotations[:, k] + pivot, local)
        yield local


def _close_proline(xyz: np.ndarray) -> np.ndarray:
    """CD at bond length from N. The angle at CG gives way, so χ2 stays exact."""
    along = unit(xyz[:, _CG] - xyz[:, CB])
    bond, to_nitrogen = xyz[:, _CD] - xyz[:, _CG], xyz[:, N] - xyz[:, _CG]
    across = unit(bond - dot(bond, along)[:, None] * along)
    radius = length(bond)
    x, y = dot(to_nitrogen, along), dot(to_nitrogen, across)
    cosine = (radius**2 + length(to_nitrogen) ** 2 - _PROLINE_CD_N**2) / (2 * radius * np.hypot(x, y))
    angle = np.arctan2(y, x) % (2 * np.pi) - np.arccos(np.clip(cosine, -1, 1))
    direction = np.cos(angle)[:, None] * along + np.sin(angle)[:, None] * across
    return xyz[:, _CG] + radius[:, None] * direction


def _template(acid: AminoAcid) -> np.ndarray:
    """The residue in its own frame, with every χ at zero."""
    placed = {"N": np.array([0, 0, -1.46]), "CA": np.zeros(3), "C": np.array([1.42, 0, 0.55])}
    parent = {"CA": "N", "N": "C"} | {atom.name: atom.parent for atom in acid.side_chain}
    for atom in acid.side_chain:
        grandparent = parent[atom.parent]
        a, b, c = placed[parent[grandparent]], placed[grandparent], placed[atom.parent]
        placed[atom.name] = place_atom(a, b, c, atom.bond, np.radians(atom.angle), np.radians(atom.torsion))
    template = np.full((SLOTS, 3), np.nan)
    for name, position in placed.items():
        template[acid.atoms.index(name)] = position
    return template


def _rodrigues_terms(axes: np.ndarray) -> np.ndarray:
    """The matrices (..., 3, 3, 3) that, weighted by 1, cos χ and sin χ, turn row vectors about `axes`."""
    along = axes[..., :, None] * axes[..., None, :]
    return np.stack([along, np.eye(3) - along, cross(axes[..., None, :], np.eye(3))], axis=-3)


_TEMPLATES = np.array([_template(acid) for acid in AMINO_ACIDS])
_PATHS = np.nan_to_num(_TEMPLATES[:, CHI_PATH[1:-1]])
_PIVOTS, _RODRIGUES = _PATHS[:, 1:], _rodrigues_terms(unit(np.diff(_PATHS, axis=1)))
