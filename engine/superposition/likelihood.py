"""THESEUS-PP as an error model: how likely a structure is, in any pose, given a predicted one."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pyro.distributions as dist
import torch
from pyro.distributions import constraints
from torch import Tensor

from .rigid import robust_pose


class Superposed(dist.TorchDistribution):
    """Trivariate Student-t noise of `scale` (..., atoms) around `loc` (..., atoms, 3), in the best pose.

    `log_prob` is a profile likelihood: it is maximised over rotations and translations, so it is not
    normalised over them. At that maximum the pose's own gradient is zero, which makes the gradients in
    `loc`, `scale`, `nu` and the structure exact without differentiating through the fit.
    """

    arg_constraints: ClassVar = {
        "loc": constraints.real,
        "scale": constraints.positive,
        "nu": constraints.positive,
    }
    support = constraints.independent(constraints.real, 2)
    has_rsample = True

    def __init__(self, loc: Tensor, scale: Tensor | float, nu: Tensor | float = 4.0) -> None:
        self.loc, spread = torch.broadcast_tensors(loc, torch.as_tensor(scale).to(loc)[..., None])
        self.scale, self.nu = spread[..., 0], torch.as_tensor(nu).to(loc)
        super().__init__(self.loc.shape[:-2], self.loc.shape[-2:], validate_args=False)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Structures in the pose of `loc`."""
        return self._noise().rsample(torch.Size(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._noise().log_prob(self.superpose(value)).sum(-1)

    def superpose(self, value: Tensor) -> Tensor:
        """The structures, moved into their likeliest pose."""
        value, loc, scale = torch.broadcast_tensors(value, self.loc, self.scale[..., None])
        arrays = (
            x.detach().cpu().double().reshape(-1, *x.shape[-2:]).mT.numpy() for x in (value, loc, scale)
        )
        poses = [
            robust_pose(x[None], m, s[0] ** -2, float(self.nu.detach()), 1e-9)
            for x, m, s in zip(*arrays, strict=True)
        ]
        matrices = value.new_tensor(np.concatenate([p.matrices() for p in poses])).view(
            *value.shape[:-2], 4, 4
        )
        return value @ matrices[..., :3, :3].mT + matrices[..., None, :3, 3]

    def _noise(self) -> dist.MultivariateStudentT:
        scale_tril = self.scale[..., None, None] * torch.eye(3).to(self.loc)
        return dist.MultivariateStudentT(self.nu, self.loc, scale_tril, validate_args=False)
