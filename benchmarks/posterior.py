"""How often the credible intervals hold the truth, and what they cost."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pyro
import torch
from pyro.infer import MCMC, NUTS
from pyro.infer.autoguide import init_to_value
from pyro.infer.reparam import ProjectedNormalReparam
from scipy.spatial.transform import Rotation

from packpose.engine import Structure, Superposition, read_structure, superpose
from packpose.engine.superposition.atom_sets import trace_atoms
from packpose.engine.superposition.model import theseus_pp

from .harness import Workspace, print_table, warm_seconds
from .superposition import SEEDS, simulated


def run(workspace: Workspace) -> None:
    folders = [simulated(workspace, seed) for seed in SEEDS[:2]]
    rows = [
        (
            count,
            *np.mean(
                [_coverage(path) for folder in folders for path in folder.glob(f"tails-{count}-*.pdb")],
                axis=0,
            ),
        )
        for count in (2, 5, 20)
    ]
    print_table("Coverage of 90% intervals", ("Models", "Scales", "Turns", "Share converged"), rows)

    ensemble = read_structure(workspace.data / "nmr/2YS9.pdb.gz")
    pair = Structure("2YS9", ensemble.models[0:3:2])
    runs = {
        "posterior, 20 models": (ensemble, "posterior"),
        "posterior, 2 models": (pair, "posterior"),
        "paper, 2 models": (pair, "paper"),
    }
    seconds = [
        (
            label,
            np.mean(
                [
                    warm_seconds(partial(superpose, structure, method=method, seed=seed), 1)
                    for seed in range(5)
                ]
            ),
        )
        for label, (structure, method) in runs.items()
    ]
    print_table("2YS9, warm, mean of 5 seeds", ("Method", "Seconds"), seconds)
    _print_beside_nuts(min(folders[0].glob("tails-5-*.pdb")))


def _print_beside_nuts(path: Path) -> None:
    """Both start from the mode of the same Pyro model."""
    true, ensemble = np.load(path.with_suffix(".npz"))["sigma"], read_structure(path)
    variational = partial(superpose, ensemble, method="posterior")
    start = time.perf_counter()
    sampled = _nuts_interval(superpose(ensemble))
    runs = {
        "NUTS": (time.perf_counter() - start, sampled),
        "variational": (warm_seconds(variational), np.asarray(variational().scale_interval)),
    }
    rows = [
        (name, seconds, ((low < true) & (true < high)).mean(), np.median(high / low))
        for name, (seconds, (low, high)) in runs.items()
    ]
    print_table("One ensemble of 5 models", ("Inference", "Seconds", "Scales covered", "High ÷ low"), rows)


def _nuts_interval(mode: Superposition) -> np.ndarray:
    xyz = torch.tensor(np.array([model.xyz[trace_atoms(model.atoms)] for model in mode.structure.models]))
    start = {
        "log_variance": torch.tensor(mode.fit.variances).log(),
        "log_weight": torch.tensor(mode.fit.weights).log(),
        "rotation_normal": torch.eye(4).double()[0].repeat(len(xyz), 1, 1),
        "translation": xyz.new_zeros(len(xyz), 1, 3),
    }
    pyro.set_rng_seed(0)
    model = pyro.poutine.reparam(theseus_pp, {"rotation": ProjectedNormalReparam()})
    chain = MCMC(
        NUTS(model, max_plate_nesting=2, max_tree_depth=7, init_strategy=init_to_value(values=start)),
        200,
        disable_progbar=True,
    )
    chain.run(xyz - xyz.mean((0, 1)), torch.ones(xyz.shape[:2]).bool(), mode.fit.nu, mode.fit.variance_scale)
    return np.quantile((chain.get_samples()["log_variance"] / 2).exp().flatten(1), (0.05, 0.95), axis=0)


def _coverage(path: Path) -> tuple[float, float, float]:
    truth, result = np.load(path.with_suffix(".npz")), superpose(path, method="posterior")
    assert result.scale_interval is not None and result.pose_radii
    low, high = result.scale_interval
    models = zip(truth["true"], result.structure.models, strict=True)
    turns = Rotation.concatenate(
        [
            Rotation.align_vectors(true - true.mean(axis=0), m.xyz - m.xyz.mean(axis=0))[0]
            for true, m in models
        ]
    )
    errors = np.degrees((turns * turns.mean().inv()).magnitude())
    return (
        ((low < truth["sigma"]) & (truth["sigma"] < high)).mean(),
        (errors < result.pose_radii[0]).mean(),
        result.fit.converged,
    )
