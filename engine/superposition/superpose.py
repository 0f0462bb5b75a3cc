"""The superposer from end to end: pair residues, gather atoms, fit."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np

from packpose.engine.errors import PackposeError, about
from packpose.engine.files import StructureLike, as_structure
from packpose.engine.progress import Progress, ignore
from packpose.engine.ranges import Selection, numbers, select
from packpose.engine.structure import Atoms, Structure

from .em import Unconnected, find_mode, least_squares
from .ensemble import Ensemble, gather, resolve_twins
from .fit import Fit
from .options import SuperposeOptions
from .pairing import Alignment, pair_residues
from .result import Superposition

THINNEST = 0.01  # Å: atoms this near to one line leave the turn about it open


def superpose(
    structures: StructureLike | Sequence[StructureLike],
    *,
    residues: Selection = True,
    alignment: Alignment | None = None,
    name: str | None = None,
    progress: Progress = ignore,
    **options: Any,
) -> Superposition:
    """Superpose all models of one or more structures or files.

    residues: the ones to fit on; all by default. Every atom moves with its model either way.
    alignment: pairs the residues of different structures, in place of packpose's own alignment.
    name: for tables and messages; the first structure's by default.
    options: the fields of `SuperposeOptions`.
    """
    settings = SuperposeOptions(**options)
    given = [structures] if isinstance(structures, Structure | str | PathLike) else structures
    inputs = [as_structure(structure) for structure in given]
    if not inputs:
        raise PackposeError("nothing to superpose")
    members = [(structure, index) for structure in inputs for index in range(len(structure.models))]
    everything = Structure(name or inputs[0].name, [structure.models[index] for structure, index in members])
    with about((len(inputs) == 1 and inputs[0].path) or everything.name):
        taken, reference = _taking_part(len(members), settings)
        chosen = select(everything, residues)
        columns = pair_residues(inputs, _chosen_anywhere(everything, chosen), alignment)
        ensemble = gather(
            [everything.models[i] for i in taken], [chosen[i] for i in taken], columns, settings.atoms
        )
        try:
            if settings.atoms in ("heavy", "all"):
                ensemble = resolve_twins(ensemble)
            fit = _fit(ensemble, settings, progress)
        except Unconnected as error:
            structure, index = members[taken[error.model]]
            raise PackposeError(f"model {index + 1} of {structure.name} has {error}") from None
    progress(1.0)
    return Superposition(
        everything.name, [members[i] for i in taken], reference, settings, columns, ensemble, fit
    )


def _taking_part(count: int, options: SuperposeOptions) -> tuple[list[int], int]:
    """The indices of the models, and the reference's place among them."""
    taken = (
        [number - 1 for number in numbers(options.models, count)] if options.models else list(range(count))
    )
    if len(taken) < 2:
        raise PackposeError("only one state or model, and superposing needs two or more")
    if options.reference and options.reference - 1 not in taken:
        raise PackposeError(f"the reference, {options.reference}, is not one of the {len(taken)} models")
    return taken, taken.index(options.reference - 1) if options.reference else 0


def _chosen_anywhere(structure: Structure, chosen: list[np.ndarray]) -> dict[Atoms, np.ndarray]:
    union: dict[Atoms, np.ndarray] = {}
    for model, mask in zip(structure.models, chosen, strict=True):
        union[model.atoms] = mask | union.get(model.atoms, False)
    return union


def _fit(ensemble: Ensemble, options: SuperposeOptions, progress: Progress) -> Fit:
    xyz, present = ensemble.xyz, ensemble.present
    _refuse_lines(xyz, present)
    # Pyro takes seconds to import, and the other two methods need none of it.
    if options.method == "posterior":
        from .posterior import find_posterior

        return find_posterior(xyz, present, options.seed, progress)
    if options.method == "paper":
        from .paper import fit_as_published

        return fit_as_published(xyz, present, options.seed, progress)
    return find_mode(xyz, present) if options.method == "map" else least_squares(xyz, present)


def _refuse_lines(xyz: np.ndarray, present: np.ndarray) -> None:
    counts = present.sum(axis=1)
    if counts.min() < 3:
        raise Unconnected(int(counts.argmin()))
    centres = xyz.sum(axis=2, keepdims=True) / counts[:, None, None]
    spread = np.linalg.eigvalsh(
        xyz @ xyz.swapaxes(1, 2) / counts[:, None, None] - centres * centres.swapaxes(1, 2)
    )
    if spread[:, 1].min() < THINNEST**2:
        raise PackposeError("the fitted atoms lie on one line, which leaves the turn about it open")
