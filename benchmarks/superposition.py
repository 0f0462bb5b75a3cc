"""Pose errors, RMSF and time beside THESEUS, and how time and memory grow with the frames."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from packpose.engine import Structure, read_structure, superpose
from packpose.engine.structure import Model
from packpose.engine.superposition.atom_sets import trace_atoms

from .harness import PACKPOSE, Workspace, measure, print_table, warm_seconds

SEEDS = (11, 12, 13)
ENTRIES = ("1ADZ", "1AHL", "2CPD", "2KHI", "2YS9", "2SDF", "1L2Y", "2K39_ca")


def run(workspace: Workspace) -> None:
    print_table(
        "Pose error (Å)",
        ("Group", "THESEUS", "packpose", "Ratio", "THESEUS ms", "Engine ms"),
        _pose_errors(workspace),
    )
    header = (
        "Entry",
        "Least squares",
        "THESEUS",
        "packpose",
        "Change when shuffled",
        "THESEUS ms",
        "Engine ms",
    )
    print_table("Median CA RMSF (Å)", header, map(partial(_real_entry, workspace), ENTRIES))
    rows = []
    for frames in (1250, 2500, 5000):
        cost = measure(sys.executable, "-m", __name__, workspace.data, frames)
        rows.append((frames, float(cost.output[-1]), cost.megabytes))
    print_table("Trajectories of 500 residues", ("Frames", "Seconds", "Peak MB"), rows)


def simulated(workspace: Workspace, seed: int) -> Path:
    folder = workspace.scratch / f"ensembles-{seed}"
    if not folder.exists():
        workspace.script("ensembles.py", "make", folder, "--seed", seed)
    return folder


def _pose_errors(workspace: Workspace) -> Iterator[tuple]:
    errors, outputs = (
        defaultdict(list),
        [workspace.scratch / name for name in ("theirs-superposed", "ours-superposed")],
    )
    for seed in SEEDS:
        inputs = simulated(workspace, seed)
        workspace.peer("theseus", inputs, outputs[0])
        measure(PACKPOSE, "superpose", inputs, "-o", outputs[1], "-q")
        for output in outputs:
            for line in workspace.script("ensembles.py", "score", inputs, output).output:
                errors[line.split()[0]].append(float(line.split()[1]))
    for group, values in errors.items():
        theirs, ours = np.reshape(values, (-1, 2)).mean(axis=0)
        yield (
            group,
            theirs,
            ours,
            ours / theirs,
            *_milliseconds(workspace, sorted(inputs.glob(f"{group}-*.pdb"))),
        )


def _real_entry(workspace: Workspace, name: str) -> tuple:
    path = workspace.unzipped(workspace.data / f"nmr/{name}.pdb.gz")
    ensemble, times = read_structure(path), _milliseconds(workspace, [path])
    models = read_structure(workspace.scratch / "timed-output" / path.name).models
    theirs = np.sqrt(np.var([model.xyz[trace_atoms(model.atoms)] for model in models], axis=0).sum(axis=1))
    medians = map(
        np.median, (superpose(ensemble, method="least_squares").rmsf, theirs, superpose(ensemble).rmsf)
    )
    return (
        name,
        *medians,
        f"{max(_change_when_shuffled(ensemble.models[:count]) for count in (2, 10)):.4f}",
        *times,
    )


def _change_when_shuffled(models: list[Model]) -> float:
    rng = np.random.default_rng(0)
    turns = Rotation.random(len(models), random_state=rng)
    others = [
        Model(models[i].atoms, turns[i].apply(models[i].xyz) + rng.normal(0, 30, 3))
        for i in rng.permutation(len(models))
    ]
    return np.abs(superpose(Structure("", models)).rmsf - superpose(Structure("", others)).rmsf).max()


def _milliseconds(workspace: Workspace, paths: list[Path]) -> tuple[float, float]:
    """Per file: THESEUS's whole run, and `superpose` on a structure that has been read."""
    folder = workspace.scratch / f"timed-{paths[0].stem}"
    folder.mkdir()
    for path in paths:
        (folder / path.name).symlink_to(path)
    theirs = np.median(
        [workspace.peer("theseus", folder, workspace.scratch / "timed-output").seconds for _ in range(3)]
    )
    ours = sum(warm_seconds(partial(superpose, read_structure(path))) for path in paths)
    return 1000 * theirs / len(paths), 1000 * ours / len(paths)


def _time_trajectory(data: Path, frames: int) -> float:
    model, rng = read_structure(data / "awkward/6XLU.cif.gz").models[0], np.random.default_rng(0)
    trace = np.flatnonzero(trace_atoms(model.atoms))[:500]
    atoms, sigma = model.atoms[trace], rng.lognormal(-1, 0.8, (500, 1))
    turns = Rotation.random(frames, random_state=rng)
    trajectory = Structure(
        "", [Model(atoms, turn.apply(model.xyz[trace] + sigma * rng.normal(size=(500, 3)))) for turn in turns]
    )
    return warm_seconds(lambda: superpose(trajectory).variance, repeats=1)


if __name__ == "__main__":
    print(_time_trajectory(Path(sys.argv[1]), int(sys.argv[2])))
