"""Angles, frames and atom placement. Every function broadcasts over leading axes."""

import numpy as np

_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """As `np.cross`, whose checks take longer than the arithmetic on a few hundred vectors."""
    return a[..., _NEXT] * b[..., _PREVIOUS] - a[..., _PREVIOUS] * b[..., _NEXT]


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to length 1; a zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-9)[..., None]


def wrap(angles: np.ndarray, period: np.ndarray | float = 2 * np.pi) -> np.ndarray:
    """The equivalent angles nearest to zero."""
    return angles - period * np.round(angles / period)


def bond_angle(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return np.arccos(np.clip(dot(unit(a - b), unit(c - b)), -1, 1))


def bond_frame(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Axes (..., 3, 3), as rows, in which a dihedral about b→c is the azimuth from x towards y.

    z runs along the bond, and x points to the side of `a`.
    """
    z = unit(c - b)
    y = unit(cross(z, a - b))
    return np.stack([cross(y, z), y, z], axis=-2)


def dihedral(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    axes = bond_frame(a, b, c)
    return np.arctan2(dot(axes[..., 1, :], d - c), dot(axes[..., 0, :], d - c))


def place_atom(
    a: np.ndarray,
    b: np.ndarray,
    c: np.ndarray,
    bond: np.ndarray | float,
    angle: np.ndarray | float,
    torsion: np.ndarray | float,
) -> np.ndarray:
    """The atom d with the given length c-d, angle b-c-d and dihedral a-b-c-d."""
    radius, height = bond * np.sin(angle), -bond * np.cos(angle)
    local = np.stack(np.broadcast_arrays(radius * np.cos(torsion), radius * np.sin(torsion), height), -1)
    return c + np.einsum("...i,...ij->...j", local, bond_frame(a, b, c))
