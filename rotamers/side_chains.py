"""From χ angles to atoms with ideal geometry, and back.

`types` is (residues,), `xyz` is (residues, 14, 3) and `chi` is (residues, 4).
"""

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
from .geometry import bond_frame, dihedral, dot, length, place_atom, unit, wrap

_PROLINE_CD_N = 1.474
_CG, _CD = CB + 1, CB + 2


def build(types: np.ndarray, xyz: np.ndarray, chi: np.ndarray) -> np.ndarray:
    """Put ideal side chains, CB included, on the N, CA and C of `xyz`. The backbone is kept."""
    local, _ = _turn_bonds(types, np.exp(1j * np.nan_to_num(chi)))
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
    return _turn_bonds(types, resultants)


def residue_frames(xyz: np.ndarray) -> np.ndarray:
    """Axes (residues, 3, 3), as rows, of each residue's frame at CA."""
    return bond_frame(xyz[:, C], xyz[:, N], xyz[:, CA])


def _turn_bonds(types: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn the template about each bond, from the tip inwards so that no axis has moved yet.

    A turn shorter than 1 is a mean of turns: it pulls atoms towards the axis, and the squared
    radius that they lose is their variance.
    """
    local = _TEMPLATES[types, CB:]
    variance = np.zeros(local.shape[:2])
    for k in reversed(range(MAX_CHI)):
        rows = np.flatnonzero(HAS_CHI[types, k])
        kinds = types[rows]
        origin, axes = _TEMPLATES[kinds, CHI_PATH[k + 2], None], _TEMPLATE_AXES[kinds, k]
        about_bond = (local[rows] - origin) @ axes.swapaxes(1, 2)
        across = about_bond[..., 0] + 1j * about_bond[..., 1]
        turned = across * np.where(MOVED_BY[kinds, CB:] > k, turns[rows, k, None], 1)
        about_bond[..., 0], about_bond[..., 1] = turned.real, turned.imag
        local[rows] = origin + about_bond @ axes
        variance[rows] += np.abs(across) ** 2 - np.abs(turned) ** 2
    return local, variance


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


_TEMPLATES = np.array([_template(acid) for acid in AMINO_ACIDS])
_TEMPLATE_AXES = bond_frame(*(_TEMPLATES[:, CHI_PATH[start : start + MAX_CHI]] for start in range(3)))
