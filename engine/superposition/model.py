"""THESEUS-PP (Moreta et al. 2019) for any number of models, in a form that has a maximum.

    σ²_i ~ InverseGamma(α, β)                          a variance per atom
    R_n ~ uniform,  t_n ~ flat                         a pose per model
    w_ni ~ Gamma(ν/2, ν/2)
    M_i ~ flat                                         the mean structure
    R_n x_ni + t_n ~ Normal(M_i, σ²_i / w_ni · I₃)

Averaged over w, the noise is a trivariate Student-t, which does not depend on the axes as the paper's
per-coordinate Cauchy does. Given w it is Gaussian, so M integrates out exactly; left in, M could sit on
one model while σ shrank without end. σ² and w are sampled as logarithms, which defines the mode.
Moving all models together leaves the density unchanged.
"""

import math

import pyro
import pyro.distributions as dist
import torch
from pyro.distributions import constraints
from torch import Tensor

from .fit import VARIANCE_SHAPE


def theseus_pp(xyz: Tensor, present: Tensor, nu: float, variance_scale: float) -> None:
    """`xyz` is (models, atoms, 3), and `present` (models, atoms) marks the atoms that were observed."""
    models, atoms = plates(present)
    with atoms:
        prior = dist.InverseGamma(xyz.new_tensor(VARIANCE_SHAPE), variance_scale)
        log_variance = pyro.sample("log_variance", logarithm_of(prior))
    with models:
        quaternion = pyro.sample("rotation", dist.ProjectedNormal(xyz.new_zeros(4)))
        translation = pyro.sample("translation", dist.ImproperUniform(constraints.real_vector, (), (3,)))
    with models, atoms:
        tails = dist.Gamma(xyz.new_tensor(nu / 2), nu / 2)
        log_weight = pyro.sample("log_weight", logarithm_of(tails).mask(present))

    moved = xyz @ rotation_matrix(quaternion.squeeze(-2)).mT + translation
    with atoms:
        pyro.factor("coordinates", _log_evidence(moved, log_weight - log_variance, present))


def plates(present: Tensor) -> tuple[pyro.plate, pyro.plate]:
    return pyro.plate("models", present.shape[0], dim=-2), pyro.plate("atoms", present.shape[1], dim=-1)


def logarithm_of(positive: dist.Gamma | dist.InverseGamma) -> dist.TorchDistribution:
    return dist.TransformedDistribution(positive, dist.transforms.ExpTransform().inv)


def rotation_matrix(quaternion: Tensor) -> Tensor:
    """(..., 3, 3) from unit quaternions (w, x, y, z)."""
    w, vector = quaternion[..., 0, None, None], quaternion[..., 1:]
    identity = torch.eye(3, dtype=quaternion.dtype)
    cross = torch.linalg.cross(identity.expand(*vector.shape[:-1], 3, 3), vector[..., None, :])
    return identity + 2 * w * cross + 2 * cross @ cross


def _log_evidence(moved: Tensor, log_precision: Tensor, present: Tensor) -> Tensor:
    """log ∫ Π_n Normal(moved_n | M, 1 / precision_n) dM, for each atom."""
    precision = log_precision.exp() * present
    total = precision.sum(-2, keepdim=True)
    mean = (precision[..., None] * moved).sum(-3, keepdim=True) / total[..., None]
    each = 1.5 * (log_precision - math.log(2 * math.pi)) - precision * (moved - mean).square().sum(-1) / 2
    return (each * present).sum(-2, keepdim=True) - 1.5 * (total / (2 * math.pi)).log()
