"""The published model and procedure for two structures (Moreta et al. 2019, Algorithm 1).

Its density has no maximum, so the answer depends on where early stopping ends the search.
"""

import math

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro.infer import SVI, Trace_ELBO
from pyro.infer.autoguide import AutoDelta, init_to_median, init_to_value
from pyro.optim import AdagradRMSProp
from torch import Tensor

from packpose.engine.errors import PackposeError
from packpose.engine.progress import Progress

from .em import least_squares
from .fit import Fit
from .model import rotation_matrix
from .rigid import Poses

PATIENCE = 25
MOST_STEPS = 15_000
START = (0.9, 0.1, 0.9)


def paper_model(first: Tensor, second: Tensor) -> None:
    """Both are (atoms, 3)."""
    one = first.new_ones(())
    translation = pyro.sample("translation", dist.Normal(first.new_zeros(3), one).to_event(1))
    rotation = _rotation(pyro.sample("u", dist.Uniform(first.new_zeros(3), one).to_event(1)))
    with pyro.plate("atoms", len(first)):
        mean = pyro.sample("mean", dist.StudentT(one, first.new_zeros(3), 3).to_event(1))
        scale = pyro.sample("scale", dist.HalfNormal(one))[:, None]
        pyro.sample("first", dist.StudentT(one, mean, scale).to_event(1), obs=first)
        pyro.sample(
            "second", dist.StudentT(one, mean @ rotation + translation, scale).to_event(1), obs=second
        )


def fit_as_published(xyz: np.ndarray, present: np.ndarray, seed: int, progress: Progress) -> Fit:
    if len(xyz) != 2:
        raise PackposeError(
            f"the paper's method takes exactly 2 models, not {len(xyz)}: choose them by number"
        )
    prefit = _onto_principal_axes(least_squares(xyz, present))
    first, second = torch.tensor(prefit.apply(xyz).swapaxes(1, 2))
    with torch.random.fork_rng([]), pyro.get_param_store().scope():
        torch.manual_seed(seed)
        start = {"mean": (first + second) / 2, "u": first.new_tensor(START)}
        guide = AutoDelta(paper_model, init_loc_fn=init_to_value(values=start, fallback=init_to_median))
        svi = SVI(paper_model, guide, AdagradRMSProp({"eta": 1.0, "delta": 1e-16, "t": 0.1}), Trace_ELBO())
        best, best_step = math.inf, 0
        for step in range(1, MOST_STEPS + 1):
            if (loss := svi.step(first, second)) < best:
                best, best_step = loss, step
            if step - best_step >= PATIENCE:
                break
            if step % 50 == 0:
                progress(step / (step + 500))
        found = guide.median()

    rotation = _rotation(found["u"]).numpy()
    back = Poses(
        np.stack([np.eye(3), rotation]), np.stack([np.zeros(3), -rotation @ found["translation"].numpy()])
    )
    variances = found["scale"].numpy() ** 2
    return Fit(
        back.after(prefit),
        found["mean"].numpy().T,
        variances,
        present * 1.0,
        1.0,
        np.nan,
        step,
        step < MOST_STEPS,
    )


def _rotation(u: Tensor) -> Tensor:
    """Uniform on rotations when u is uniform on the unit cube."""
    theta_1, theta_2, r_1, r_2 = 2 * math.pi * u[1], 2 * math.pi * u[2], (1 - u[0]).sqrt(), u[0].sqrt()
    quaternion = [r_2 * theta_2.cos(), r_1 * theta_1.sin(), r_1 * theta_1.cos(), r_2 * theta_2.sin()]
    return rotation_matrix(torch.stack(quaternion))


def _onto_principal_axes(fit: Fit) -> Poses:
    """A Cauchy per coordinate depends on the axes, so they must come from the shape and not from the file."""
    centre = fit.mean.mean(axis=1)
    axes = np.linalg.svd(fit.mean - centre[:, None], full_matrices=False)[0].T
    axes[:2] *= np.where(((axes[:2] @ (fit.mean - centre[:, None])) ** 3).sum(axis=1) < 0, -1, 1)[:, None]
    axes[2] = np.cross(axes[0], axes[1])
    return Poses(axes[None], -(axes @ centre)[None]).after(fit.poses)
