"""The THESEUS-PP paper's Table I and figure 2c."""

import time

import numpy as np
from matplotlib.figure import Figure

from packpose.engine import Structure, read_structure, superpose
from packpose.engine.plots import save_plot

from .harness import Workspace, print_table

SECOND_MODEL = {"1ADZ": 2, "1AHL": 3, "2CPD": 3, "2KHI": 3, "2YS9": 3}
SEEDS = 15


def run(workspace: Workspace) -> None:
    pairs = {}
    for name, second in SECOND_MODEL.items():
        models = read_structure(workspace.data / f"nmr/{name}.pdb.gz").models
        pairs[name] = Structure(name, [models[0], models[second - 1]])
    save_plot(_figure_2c(pairs["2YS9"]), workspace.plots / "paper_superposition.png")
    header = (
        "Entry",
        "CA atoms",
        "Models",
        "Seconds",
        "Steps",
        "Median distance (Å)",
        "With `map`",
        "With least squares",
    )
    print_table(f"The published procedure, mean ± s.d. of {SEEDS} seeds", header, map(_row, pairs.values()))


def _row(pair: Structure) -> tuple:
    runs = []
    for seed in range(SEEDS):
        start, result = time.perf_counter(), superpose(pair, method="paper", seed=seed)
        runs.append((time.perf_counter() - start, result.fit.iterations, 2 * np.median(result.rmsf)))
    spreads = (
        f"{np.mean(own):.{digits}f} ± {np.std(own):.{digits}f}"
        for own, digits in zip(np.transpose(runs), (2, 0, 2), strict=True)
    )
    others = (2 * np.median(superpose(pair, method=method).rmsf) for method in ("map", "least_squares"))
    return pair.name, len(result.residues), f"1, {SECOND_MODEL[pair.name]}", *spreads, *others


def _figure_2c(pair: Structure) -> Figure:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    axes = figure.subplots()
    for method, style in {"least_squares": "-", "paper": "-", "map": "k:"}.items():
        result = superpose(pair, method=method)
        axes.plot([residue.number for residue in result.residues], 2 * result.rmsf, style, label=method)
    axes.set(xlabel="residue", ylabel="distance between CA atoms (Å)", title="2YS9, models 1 and 3")
    axes.legend(frameon=False)
    return figure
