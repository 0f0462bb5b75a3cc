"""How often the credible intervals hold the truth, and what they cost."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from packpose.engine import Structure, read_structure, superpose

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
