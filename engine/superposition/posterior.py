"""The posterior of the model in `model.py`, by stochastic variational inference from its mode."""

from dataclasses import replace

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro.infer import Trace_ELBO
from pyro.nn import PyroModule
from torch import Tensor

from packpose.engine.errors import require_size
from packpose.engine.progress import Progress

from .em import find_mode
from .fit import VARIANCE_SHAPE, Fit, Posterior
from .model import logarithm_of, plates, theseus_pp

LEARNING_RATE = 0.03
PARTICLES = 2
WINDOW = 12  # steps over which the parameters are averaged, and then compared
MOST_WINDOWS = 30
SETTLED = 0.05  # root mean square change between windows, in posterior standard deviations
DRAWS = 1000
MOST_OBSERVATIONS = 1_000_000


class Guide(PyroModule):
    """Independent factors. Parameters are offsets from what the mode suggests.

    The models come in superposed and centred, so poses are near the identity.
    """

    def __init__(self, mode: Fit, xyz: Tensor, present: Tensor) -> None:
        super().__init__()
        precision = torch.tensor(mode.weights / mode.variances)
        self.variance_shape = VARIANCE_SHAPE + 1.5 * (present.sum(0).double() - 1)
        self.variance = torch.tensor(mode.variances)
        self.weight_spread = ((mode.nu + 3) / 2) ** -0.5
        self.log_weight = (
            torch.tensor(mode.weights).masked_fill(~present, 1).log() - self.weight_spread**2 / 2
        )

        inertia = torch.einsum("na,nai,naj->nij", precision, xyz, xyz)
        inertia = torch.einsum("nii->n", inertia)[:, None, None] * torch.eye(3) - inertia
        self.turn_spread = torch.linalg.cholesky(torch.linalg.inv(inertia))[:, None]
        self.shift_spread = precision.sum(1).rsqrt()[:, None, None]

        models, atoms = present.shape
        self.variance_offsets = torch.nn.Parameter(xyz.new_zeros(2, atoms))
        self.weight_offsets = torch.nn.Parameter(xyz.new_zeros(2, models, atoms))
        self.turn_offsets = torch.nn.Parameter(xyz.new_zeros(2, models, 1, 3))
        self.shift_offsets = torch.nn.Parameter(xyz.new_zeros(2, models, 1, 3))

    def forward(self, xyz: Tensor, present: Tensor, nu: float, variance_scale: float) -> None:
        models, atoms = plates(present)
        with atoms:
            pyro.sample("log_variance", logarithm_of(self.variances()))
        with models:
            half_turn = pyro.sample("turn", self.turns(), infer={"is_auxiliary": True}) / 2
            quaternion = torch.nn.functional.normalize(
                torch.nn.functional.pad(half_turn, (1, 0), value=1), dim=-1
            )
            stretch = 2 * half_turn.square().sum(-1).log1p()  # of projecting onto the sphere
            pyro.sample("rotation", dist.Delta(quaternion, stretch, event_dim=1))
            pyro.sample("translation", self.translations())
        with models, atoms:
            pyro.sample("log_weight", self.log_weights().mask(present))

    def variances(self) -> dist.InverseGamma:
        place, width = self.variance_offsets
        shape = self.variance_shape * width.exp()
        return dist.InverseGamma(shape, shape * self.variance * (place / self.variance_shape**0.5).exp())

    def log_weights(self) -> dist.Normal:
        place, width = self.weight_offsets
        return dist.Normal(self.log_weight + place * self.weight_spread, self.weight_spread * width.exp())

    def turns(self) -> dist.MultivariateNormal:
        """Small rotation vectors. A long molecule is less sure of the turn about its own axis."""
        place, width = self.turn_offsets
        centre = (self.turn_spread @ place[..., None])[..., 0]
        return dist.MultivariateNormal(centre, scale_tril=self.turn_spread * width.exp()[..., None, :])

    def translations(self) -> dist.TorchDistribution:
        place, width = self.shift_offsets
        return dist.Normal(place * self.shift_spread, self.shift_spread * width.exp()).to_event(1)


def find_posterior(xyz: np.ndarray, present: np.ndarray, seed: int, progress: Progress) -> Fit:
    """The mode, with draws from the posterior around it."""
    require_size("fitted atoms in all models for the posterior", present.size, MOST_OBSERVATIONS)
    mode = find_mode(xyz, present)
    centre = np.average(mode.mean, axis=1, weights=1 / mode.variances)
    centred = torch.tensor(mode.poses.apply(xyz).swapaxes(1, 2) - centre)
    data = (centred, torch.tensor(present), mode.nu, mode.variance_scale)
    with (
        torch.random.fork_rng([]),
        pyro.settings.context(module_local_params=True),
        pyro.validation_enabled(False),
    ):
        torch.manual_seed(seed)
        guide = Guide(mode, *data[:2])
        steps, converged = _optimise(guide, data, progress)
        with torch.no_grad():
            posterior = _draw(guide)
    return replace(mode, iterations=steps, converged=converged and mode.converged, posterior=posterior)


def _optimise(
    guide: Guide, data: tuple[Tensor, Tensor, float, float], progress: Progress
) -> tuple[int, bool]:
    elbo = Trace_ELBO(PARTICLES, max_plate_nesting=2, vectorize_particles=True)
    parameters = list(guide.parameters())
    optimiser = torch.optim.Adam(parameters, LEARNING_RATE)
    average = torch.nn.utils.parameters_to_vector(parameters).detach()
    for window in range(1, MOST_WINDOWS + 1):
        visited = torch.zeros_like(average)
        for _ in range(WINDOW):
            optimiser.zero_grad()
            elbo.differentiable_loss(theseus_pp, guide, *data).backward()
            optimiser.step()
            visited += torch.nn.utils.parameters_to_vector(parameters).detach() / WINDOW
        optimiser.param_groups[0]["lr"] *= 0.7
        change, average = (visited - average).square().mean().sqrt(), visited
        progress(1 - 0.75**window)
        if converged := bool(window > 2 and change < SETTLED):
            break
    torch.nn.utils.vector_to_parameters(average, parameters)
    return window * WINDOW, converged


def _draw(guide: Guide) -> Posterior:
    turns, shifts = (
        factor.sample((DRAWS,))[:, :, 0].numpy() for factor in (guide.turns(), guide.translations())
    )
    relative = (draws - draws.mean(axis=1, keepdims=True) for draws in (turns, shifts))
    return Posterior(guide.variances().sample((DRAWS,)).numpy(), *relative)
