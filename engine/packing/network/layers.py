"""Encodings and blocks that the trunk and the heads share."""

import torch
from torch import Tensor, nn

DROPOUT = 0.1


def radial_basis(values: Tensor, low: float, high: float, count: int) -> Tensor:
    """Evenly spaced tents, on a new last axis. Unlike Gaussians they never underflow, which is slow."""
    steps = (values - low) * ((count - 1) / (high - low))
    centres = torch.arange(count, dtype=values.dtype, device=values.device)
    return (steps[..., None] - centres).abs_().neg_().add_(1).clamp_(min=0)


def fourier(angles: Tensor, order: int) -> Tensor:
    """cos and sin of 1 to `order` times each angle, on a new last axis; zeros for NaN."""
    multiples = angles[..., None] * torch.arange(1, order + 1, device=angles.device)
    return torch.cat([multiples.cos(), multiples.sin()], dim=-1).nan_to_num_()


def gather(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, by the operation whose gradient is fastest on a CPU."""
    return table.index_select(0, index.flatten()).unflatten(0, index.shape)


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.update = nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, width), nn.Dropout(DROPOUT))

    def forward(self, state: Tensor) -> Tensor:
        return state + self.update(state)
