"""Figures of results. They are drawn without pyplot, so they need no display and leave its state alone."""

from os import PathLike

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

from .atomic import replacing
from .structure import Residue
from .superposition.result import Superposition


def correlation_plot(result: Superposition) -> Figure:
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(result.correlation(), cmap="RdBu_r", vmin=-1, vmax=1, origin="lower")
    figure.colorbar(image, label="correlation of motion")
    axes.set_title(result.name, parse_math=False)
    for axis in (axes.xaxis, axes.yaxis):
        _label_residues(axis, result.residues)
    return figure


def spread_plot(result: Superposition) -> Figure:
    """RMSF along the chain, beside that of least squares and what the model's scale implies."""
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(result.residues))
    axes.plot(places, result.by_least_squares().rmsf, color="C1", label="least squares")
    if result.options.method != "least_squares":
        axes.plot(places, result.rmsf, color="C0", label="THESEUS-PP")
    if result.scale_interval is not None:
        axes.fill_between(
            places, *(3**0.5 * result.scale_interval), alpha=0.25, label="√3 × scale, 90% credible"
        )
    axes.set_ylabel("RMSF (Å)")
    if result.rmsf.min() > 1e-3:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.minorticks_off()  # they take as long to draw as all the rest
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend(frameon=False, fontsize="small")
    _label_residues(axes.xaxis, result.residues)
    return figure


def save_plot(figure: Figure, path: str | PathLike[str]) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, dpi=130)


def _label_residues(axis: Axis, residues: list[Residue]) -> None:
    several = len({residue.chain for residue in residues}) > 1
    labels = {i: f"{r.chain + '/' if several else ''}{r.number}{r.insertion}" for i, r in enumerate(residues)}
    axis.set_major_locator(MaxNLocator(integer=True))
    axis.set_major_formatter(FuncFormatter(lambda place, _: labels.get(round(place), "").replace("$", r"\$")))
    axis.set_label_text("residue")
