import numpy as np
import pyro
import pytest
import torch
from pyro import poutine
from samples import move_at_random, pose_error, simulate_ensemble, subset, with_xyz
from scipy import integrate, stats
from scipy.spatial.transform import Rotation

from packpose.engine import Structure, superpose
from packpose.engine.superposition.em import find_mode
from packpose.engine.superposition.likelihood import Superposed
from packpose.engine.superposition.model import _log_evidence, rotation_matrix, theseus_pp


@pytest.fixture(scope="module")
def trace(monomer):
    return subset(monomer, monomer.models[0].atoms.name == "CA")


@pytest.mark.parametrize("count", [2, 8])
def test_em_reaches_the_optimum_of_the_pyro_density(trace, count):
    rng = np.random.default_rng(count)
    xyz = np.array([model.xyz for model in simulate_ensemble(trace, count, rng)[0].models])
    xyz[0, 40:46] += 3
    present = np.ones(xyz.shape[:2], dtype=bool)
    present[2:] = rng.random(present[2:].shape) > 0.1
    xyz = (xyz - xyz.mean(axis=1, keepdims=True)) * present[..., None]
    fit = find_mode(xyz.swapaxes(1, 2), present, tolerance=1e-9)
    mode = {
        "log_variance": np.log(fit.variances),
        "log_weight": np.log(np.where(present, fit.weights, 1)),
        "rotation": np.roll(Rotation.from_matrix(fit.poses.rotations).as_quat(), 1, axis=1)[:, None],
        "translation": fit.poses.translations[:, None],
    }

    def log_density(values):
        values = values | {"rotation": torch.nn.functional.normalize(values["rotation"], dim=-1)}
        model = poutine.trace(poutine.condition(theseus_pp, values))
        return model.get_trace(
            torch.tensor(xyz), torch.tensor(present), fit.nu, fit.variance_scale
        ).log_prob_sum()

    values = {name: torch.tensor(value, requires_grad=True) for name, value in mode.items()}
    highest = log_density(values)
    assert (
        max(gradient.abs().max() for gradient in torch.autograd.grad(highest, list(values.values()))) < 1e-2
    )

    # An optimiser that knows only the Pyro model, started nearby, climbs to the same height and no further.
    values = {
        name: torch.tensor(value + rng.normal(0, 0.003, value.shape), requires_grad=True)
        for name, value in mode.items()
    }
    assert log_density(values) < highest - 1
    optimiser = torch.optim.LBFGS(values.values(), max_iter=300, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        (value := -log_density(values)).backward()
        return value

    optimiser.step(loss)
    assert -0.05 < (log_density(values) - highest).item() < 1e-6


def test_the_mean_is_integrated_out_exactly():
    points, precisions = np.array([[0.3, -1, 2], [0.5, 0, 1], [-0.2, 0.1, 1.4]]), np.array([1.0, 4, 0.5])
    by_axis = [
        integrate.quad(lambda m, x=x: stats.norm.pdf(x, m, precisions**-0.5).prod(), -20, 20)[0]
        for x in points.T
    ]
    found = _log_evidence(
        torch.tensor(points)[:, None], torch.tensor(precisions).log()[:, None], torch.ones(3, 1).bool()
    )
    assert found.item() == pytest.approx(np.log(by_axis).sum())


def test_quaternions_turn_as_in_scipy():
    turns = Rotation.random(5, random_state=0)
    assert rotation_matrix(torch.tensor(np.roll(turns.as_quat(), 1, axis=1))).numpy() == pytest.approx(
        turns.as_matrix()
    )


def test_credible_intervals_cover_the_truth(trace):
    covered, turns_covered = [], []
    for seed in range(3):
        ensemble, _, sigma = simulate_ensemble(trace, 20, np.random.default_rng(seed), scatter=False)
        result = superpose(ensemble, method="posterior")
        assert result.fit.converged
        covered.append((result.scale_interval[0] < sigma) & (sigma < result.scale_interval[1]))
        errors = Rotation.from_matrix(result.transforms[:, :3, :3])
        turns_covered.append(np.degrees((errors * errors.mean().inv()).magnitude()) < result.pose_radii[0])
    assert 0.84 < np.mean(covered) < 0.96
    assert 0.78 < np.mean(turns_covered) < 0.99


def test_pyro_methods_repeat_and_leave_global_state_alone(trace):
    pair = simulate_ensemble(trace, 2, np.random.default_rng(0))[0]
    state = torch.random.get_rng_state()
    for method in ("posterior", "paper"):
        assert list(superpose(pair, method=method).rows()) == list(superpose(pair, method=method).rows())
    assert torch.equal(torch.random.get_rng_state(), state) and not pyro.get_param_store().keys()


def test_the_published_method_beats_least_squares_in_any_pose(trace):
    rng = np.random.default_rng(0)
    pair, true, sigma = simulate_ensemble(trace, 2, rng)
    result = superpose(pair, method="paper")
    assert pose_error(result, true, sigma < 0.4) < pose_error(
        superpose(pair, method="least_squares"), true, sigma < 0.4
    )
    turned = with_xyz(pair, [move_at_random(model.xyz, rng) for model in pair.models])
    assert superpose(Structure("", turned.models), method="paper").rmsf == pytest.approx(
        result.rmsf, abs=0.02
    )


def test_the_likelihood_ignores_pose_and_has_exact_gradients():
    rng = np.random.default_rng(0)
    mean = torch.tensor(rng.normal(0, 5, (2, 6, 3)), requires_grad=True)
    scale = torch.tensor(rng.uniform(0.3, 1, 6), requires_grad=True)
    observed = mean[0].detach().numpy() + rng.normal(0, 0.5, (6, 3))
    moved = torch.tensor(move_at_random(observed, rng))
    log_prob = Superposed(mean, scale).log_prob(moved)
    assert log_prob[0] > log_prob[1]
    torch.testing.assert_close(log_prob, Superposed(mean, scale).log_prob(torch.tensor(observed)))
    assert torch.autograd.gradcheck(
        lambda m, s: Superposed(m[0], s).log_prob(moved), (mean, scale), atol=1e-3
    )
