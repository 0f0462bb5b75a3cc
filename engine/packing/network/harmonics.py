"""Spherical harmonics, rotations and tensor products of degree 0 to 2, from e3nn's coefficients.

A "tensor" here is the 8 numbers of one degree-1 and one degree-2 channel. The coefficients are
buffers that ship with the weights, so packing never waits for e3nn's import.
"""

from itertools import product

import torch
from torch import Tensor, nn

TENSOR_SIZE = 8
HARMONICS_SIZE = 9

# (degree of the harmonic, degree of the value, degree of their product)
PATHS = [(j, k, out) for j, k, out in product(range(3), (1, 2), range(3)) if abs(j - k) <= out <= j + k]
PRODUCT_SIZE = sum(2 * out + 1 for _, _, out in PATHS)


class Harmonics(nn.Module):
    quadratic: Tensor  # (9, 5): x ⊗ x to degree 2, with orthonormal columns
    clebsch_gordan: Tensor  # (harmonics × tensor, product)

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("quadratic", torch.zeros(9, 5))
        self.register_buffer("clebsch_gordan", torch.zeros(HARMONICS_SIZE * TENSOR_SIZE, PRODUCT_SIZE))

    def fill_from_e3nn(self) -> None:
        from e3nn import o3

        self.quadratic.copy_(5**0.5 * o3.wigner_3j(1, 1, 2).flatten(0, 1))
        blocks = []
        for j, k, out in PATHS:
            block = torch.zeros(HARMONICS_SIZE, HARMONICS_SIZE, 2 * out + 1)
            block[j**2 : (j + 1) ** 2, k**2 : (k + 1) ** 2] = (2 * out + 1) ** 0.5 * o3.wigner_3j(j, k, out)
            blocks.append(block[:, 1:])
        self.clebsch_gordan.copy_(torch.cat(blocks, dim=-1).flatten(0, 1))

    def of(self, directions: Tensor) -> Tensor:
        """Y (..., 9) of unit vectors, in e3nn's basis and component normalisation."""
        squares = (directions[..., :, None] * directions[..., None, :]).flatten(-2)
        ones = torch.ones_like(directions[..., :1])
        return torch.cat([ones, 3**0.5 * directions, 7.5**0.5 * squares @ self.quadratic], dim=-1)

    def wigner(self, rotations: Tensor) -> Tensor:
        """The matrices (n, 8, 8) by which rotations (n, 3, 3) turn a tensor."""
        squares = torch.einsum("nab,ncd->nacbd", rotations, rotations).reshape(-1, 9, 9)
        matrices = rotations.new_zeros(len(rotations), TENSOR_SIZE, TENSOR_SIZE)
        matrices[:, :3, :3] = rotations
        matrices[:, 3:, 3:] = self.quadratic.T @ squares @ self.quadratic
        return matrices

    def couple(self, outer: Tensor) -> Tensor:
        """Reduce harmonics ⊗ tensor (..., 9, 8) to its parts of degree 0 to 2 (..., 42)."""
        return outer.flatten(-2) @ self.clebsch_gordan
