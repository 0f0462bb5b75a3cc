"""Whether `probability` and `variance` mean what they say, and accuracy by residue type and burial."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from packpose.engine.plots import save_plot
from packpose.rotamers.amino_acids import AMINO_ACIDS

from .harness import Workspace, print_table
from .packing import SETS
from .residues import cases, compare, on_all_cores

GROUPS = 10
BURIAL = {"Exposed (under 15)": (0, 15), "Between": (15, 22), "Buried (22 or more)": (22, 999)}


def run(workspace: Workspace) -> None:
    records = {name: on_all_cores(partial(compare), cases(workspace, name)) for name in ("valid", *SETS)}
    header = (
        "Set",
        "Recovery",
        "Mean probability",
        "Calibration error",
        "Most confident half",
        "Mean variance (Å²)",
        "Mean squared error (Å²)",
    )
    print_table("Uncertainty", header, [(name, *_summary(own)) for name, own in records.items()])
    save_plot(_plot(records), workspace.plots / "reliability.png")

    valid = records["valid"]
    by_type = {AMINO_ACIDS[kind].name: valid[valid["type"] == kind] for kind in np.unique(valid["type"])}
    by_burial = {
        name: valid[(valid["neighbours"] >= low) & (valid["neighbours"] < high)]
        for name, (low, high) in BURIAL.items()
    }
    rows = [(name, len(own), own["right"].mean()) for name, own in (by_type | by_burial).items()]
    print_table(
        "The validation split by type, and by CA atoms within 10 Å of CB",
        ("Group", "Residues", "Recovery"),
        rows,
    )


def _summary(records: np.ndarray) -> tuple[float, ...]:
    stated, right = _grouped(records, "probability", "right")
    confident = records[records["probability"] >= np.median(records["probability"])]
    means = records["variance"].mean(), records["squared_error"].mean()
    return (
        records["right"].mean(),
        stated.mean(),
        np.abs(stated - right).mean(),
        confident["right"].mean(),
        *means,
    )


def _grouped(records: np.ndarray, stated: str, real: str) -> np.ndarray:
    """The means of both fields (2, GROUPS) in equal groups by the stated one."""
    groups = np.array_split(records[np.argsort(records[stated])], GROUPS)
    return np.array([(group[stated].mean(), group[real].mean()) for group in groups]).T


def _plot(records: dict[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(8.4, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    for (name, own), marker in zip(records.items(), "osv^D", strict=True):
        left.plot(*_grouped(own, "probability", "right"), marker=marker, markersize=4, label=name)
        right.loglog(*_grouped(own, "variance", "squared_error"), marker=marker, markersize=4)
    left.plot([0, 1], [0, 1], "k--", linewidth=0.8)
    right.plot([0.01, 10], [0.01, 10], "k--", linewidth=0.8)
    left.set(xlabel="stated probability", ylabel="share with every χ within 20°")
    right.set(xlabel="stated variance (Å²)", ylabel="mean squared error (Å²)")
    left.legend(frameon=False)
    return figure
