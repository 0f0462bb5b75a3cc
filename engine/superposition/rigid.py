"""Weighted rigid fits of many models at once.

Coordinates here are (models, 3, atoms): with atoms last, numpy's inner loops are long.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

MOST_REWEIGHTINGS = 200
BLOCK_SIZE = 2**16


@dataclass(frozen=True)
class Poses:
    """x → R x + t, for each model."""

    rotations: np.ndarray  # (models, 3, 3), never a reflection
    translations: np.ndarray  # (models, 3)

    def apply(self, xyz: np.ndarray) -> np.ndarray:
        moved = self.rotations @ xyz
        moved += self.translations[..., None]
        return moved

    def after(self, earlier: Poses) -> Poses:
        return Poses(self.rotations @ earlier.rotations, self.apply(earlier.translations[..., None])[..., 0])

    def undoing(self, model: int) -> Poses:
        """The one move that takes this model back to where it was."""
        back = self.rotations[model].T
        return Poses(back[None], -(back @ self.translations[model])[None])

    def matrices(self) -> np.ndarray:
        matrices = np.tile(np.eye(4), (len(self.rotations), 1, 1))
        matrices[:, :3, :3], matrices[:, :3, 3] = self.rotations, self.translations
        return matrices


def kabsch(xyz: np.ndarray, target: np.ndarray, weights: np.ndarray) -> Poses:
    """The poses that bring each model nearest to `target` (3, atoms), under `weights` (models, atoms)."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    centres, target_centres = xyz @ weights[..., None], weights @ target.T
    covariance = _weighted_products(xyz, target, weights) - centres * target_centres[:, None]
    left, _, right = np.linalg.svd(covariance)
    left[..., 2] *= np.linalg.det(left @ right)[:, None]
    rotations = (left @ right).swapaxes(1, 2)
    return Poses(rotations, target_centres - (rotations @ centres)[..., 0])


def _weighted_products(xyz: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.concatenate([(xyz[rows] * weights[rows, None]) @ target.T for rows in _blocks(xyz)])


def _blocks(xyz: np.ndarray) -> list[slice]:
    """Models in groups whose temporary arrays stay in the cache, so that time is linear in their number."""
    size = max(1, BLOCK_SIZE // xyz[0].size)
    return [slice(start, start + size) for start in range(0, len(xyz), size)]


def robust_pose(
    xyz: np.ndarray, target: np.ndarray, precisions: np.ndarray, nu: float, tolerance: float
) -> Poses:
    """The likeliest poses under Student-t noise, by reweighting until no weight changes by `tolerance`."""
    weights = np.ones((len(xyz), len(precisions)))
    for _ in range(MOST_REWEIGHTINGS):
        poses = kabsch(xyz, target, weights * precisions)
        before, weights = weights, (nu + 3) / (nu + precisions * squared_distances(poses.apply(xyz), target))
        if np.abs(weights - before).max() < tolerance:
            break
    return poses


def weighted_mean(xyz: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(3, atoms); the origin for an atom that has no weight."""
    return np.einsum("nca,na->ca", xyz, weights) / np.maximum(weights.sum(axis=0), 1e-300)


def squared_distances(xyz: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(models, atoms); `target` is (3, atoms)."""
    offsets = (xyz[rows] - target for rows in _blocks(xyz))
    return np.concatenate([np.einsum("nca,nca->na", block, block) for block in offsets])
