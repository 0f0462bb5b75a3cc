"""What `theseus_pp` can show beside the ensemble. Each function returns lines for the user."""

from collections.abc import Callable
from typing import Any

import numpy as np
from chempy import Atom, models

from packpose.engine.ranges import as_ranges
from packpose.engine.structure import Atoms
from packpose.engine.superposition.result import Superposition

from .colours import LOADING_SCALE, Scale, assign_rows, paint, rows_selection
from .reading import LoadedObject, whole
from .results import CORE, companion_name, extra_name, new_result
from .superposed_object import colour_scale, create_superposed_object, show_trace


def _mean(pymol: Any, name: str, objects: list[LoadedObject], result: Superposition) -> list[str]:
    mean = extra_name(pymol, f"{name}_mean")
    _create_from_fitted_atoms(
        pymol, mean, result, result.mean.xyz[None], result.variance, colour_scale(result)
    )
    return [f"{mean}: the mean structure"]


def _core(pymol: Any, name: str, objects: list[LoadedObject], result: Superposition) -> list[str]:
    core = companion_name(pymol, name, CORE)
    pymol.select(core, rows_selection(name, np.flatnonzero(result.core)), enable=0)
    return [f"{core}: the well-defined core, {as_ranges(result.residues, result.core) or 'empty'}"]


def _domains(pymol: Any, name: str, objects: list[LoadedObject], result: Superposition) -> list[str]:
    if result.domain.max() < 2:
        return ["no second rigid domain: one fit serves"]
    notes = []
    for number in range(1, result.domain.max() + 1):
        domain, fit = extra_name(pymol, f"{name}_domain{number}"), result.on_domain(number)
        create_superposed_object(pymol, domain, objects, fit)
        pymol.disable(domain)
        ranges = as_ranges(result.residues, result.domain == number)
        notes.append(f"{domain}: fitted on {ranges}, median RMSF {np.median(fit.rmsf):.2f} Å")
    return notes


def _motion(pymol: Any, name: str, objects: list[LoadedObject], result: Superposition) -> list[str]:
    notes = []
    for number, component in enumerate(result.components(), 1):
        morph = extra_name(pymol, f"{name}_motion{number}")
        frames = component.morph(result.mean.xyz)
        _create_from_fitted_atoms(pymol, morph, result, frames, component.loadings, LOADING_SCALE)
        pymol.disable(morph)
        notes.append(f"{morph}: {component.share:.0%} of the correlation; orange moves against blue")
    return notes


EXTRAS: dict[str, Callable[[Any, str, list[LoadedObject], Superposition], list[str]]] = {
    "mean": _mean,
    "core": _core,
    "domains": _domains,
    "motion": _motion,
}


def _create_from_fitted_atoms(
    pymol: Any, name: str, result: Superposition, frames: np.ndarray, values: np.ndarray, scale: Scale
) -> None:
    """`frames` is (states, fitted atoms, 3), and `values` are per residue."""
    with new_result(pymol, name) as draft:
        pymol.load_model(_as_chempy(result.mean.atoms, result.mean.xyz), draft, zoom=0)
        order: list[int] = []
        pymol.iterate(whole(draft), "order.append(ID)", space={"order": order})
        for state, xyz in enumerate(frames, 1):
            if state > 1:
                pymol.create(draft, whole(draft), 1, state, zoom=0)
            pymol.load_coords(xyz[order], whole(draft), state)
        assign_rows(pymol, draft, result.ensemble.residue_row[order], values)
        paint(pymol, draft, [values], scale)
        show_trace(pymol, draft)
        pymol.cartoon("tube", whole(draft))
        pymol.set("cartoon_trace_atoms", result.options.atoms == "ca", draft)


def _as_chempy(atoms: Atoms, xyz: np.ndarray) -> models.Indexed:
    model = models.Indexed()
    for index, residue in enumerate(atoms.residues(np.arange(len(atoms)))):
        atom = Atom()
        atom.segi, atom.chain, atom.resn = residue.segment, residue.chain, residue.name
        atom.resi, atom.name = f"{residue.number}{residue.insertion}", str(atoms.name[index])
        atom.symbol, atom.coord, atom.id, atom.hetatm = (
            atoms.element[index].capitalize(),
            xyz[index].tolist(),
            index,
            0,
        )
        model.add_atom(atom)
    return model
