"""Writes all that is known of a superposition into a folder."""

import json
from os import PathLike
from pathlib import Path

import numpy as np

from packpose.engine.atomic import replacing
from packpose.engine.files import ModelEdit, write_edited, write_structure
from packpose.engine.plots import correlation_plot, save_plot, spread_plot
from packpose.engine.ranges import as_ranges
from packpose.engine.structure import Model, Structure
from packpose.engine.tables import write_table

from .result import Superposition


def write_report(result: Superposition, folder: str | PathLike[str], suffix: str = ".pdb") -> None:
    """`suffix` gives the format of the structure files."""
    folder, per_atom = Path(folder), result.ensemble.residue_row
    write_table(result.rows(), folder / "residues.csv")
    write_table(result.model_rows(), folder / "models.csv")
    with replacing(folder / "summary.json") as partial:
        partial.write_text(json.dumps(_overall(result), indent=2) + "\n")
    save_plot(spread_plot(result), folder / "rmsf.png")

    write_structure(Structure("mean", [result.mean]), folder / f"mean{suffix}", result.variance[per_atom])
    typical = result.typical_model
    edit = ModelEdit(
        *result.members[typical], result.structure.models[typical], transform=result.transforms[typical]
    )
    write_edited([edit], folder / f"typical{suffix}")
    if result.domain.max() > 1:
        for number in range(1, result.domain.max() + 1):
            result.on_domain(number).write(folder / f"domain{number}{suffix}")

    names = list(map(str, result.residues))
    rows = zip(names, result.correlation().tolist(), strict=True)
    write_table(
        ({"residue": name} | dict(zip(names, row, strict=True)) for name, row in rows),
        folder / "correlation.csv",
    )
    save_plot(correlation_plot(result), folder / "correlation.png")
    for number, component in enumerate(result.components(), 1):
        frames = [Model(result.mean.atoms, xyz) for xyz in component.morph(result.mean.xyz)]
        write_structure(
            Structure("morph", frames), folder / f"component{number}{suffix}", component.loadings[per_atom]
        )


def _overall(result: Superposition) -> dict[str, object]:
    return {
        "method": result.options.method,
        "converged": result.fit.converged,
        "models": len(result.members),
        "fitted_atoms": len(result.ensemble.residue),
        "rmsd": result.rmsd,
        "weighted_rmsd": result.weighted_rmsd,
        "log_likelihood": result.log_likelihood,
        "nu": result.fit.nu if np.isfinite(result.fit.nu) else None,
        "typical_model": result.label(result.typical_model),
        "core": as_ranges(result.residues, result.core),
        "domains": [as_ranges(result.residues, result.domain == n + 1) for n in range(result.domain.max())],
        "component_shares": [component.share for component in result.components()],
    }
