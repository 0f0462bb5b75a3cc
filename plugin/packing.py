"""Packing jobs: from the commands' arguments to the engine, and from its result to new objects."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from packpose.engine.combine import combine
from packpose.engine.packing.options import PackOptions
from packpose.engine.packing.result import Packing
from packpose.engine.structure import Model, Structure
from packpose.engine.tables import write_table

from .colours import show_legend
from .job import Job, typed_options
from .packed_object import SCALE, Piece, create_packed_object
from .reading import LoadedObject, Selected, read_object, select
from .results import add_to_group, claim_name


def interface_job(pymol: Any, selection: str, partner: str = "", **rest: Any) -> AbstractContextManager[Job]:
    sides = [select(pymol, side) for side in ([selection, partner] if partner else [selection])]
    return _job(pymol, "between" if partner else "interface", sides, **rest)


def sidechains_job(pymol: Any, selection: str, **rest: Any) -> AbstractContextManager[Job]:
    return _job(pymol, "residues", [select(pymol, selection)], **rest)


@contextmanager
def _job(
    pymol: Any,
    role: str,
    selections: list[Selected],
    name: str = "",
    context: str = "",
    table: str = "",
    **options: Any,
) -> Iterator[Job]:
    """`role` is the argument of `pack` that the selections fill."""
    typed = typed_options(PackOptions, options)
    objects = [read_object(pymol, found) for found in dict.fromkeys(key for one in selections for key in one)]
    names = _result_names(pymol, name, objects)
    extra = _context(pymol, context, objects)
    structure = combine([*(loaded.structure for loaded in objects), *extra])
    masks = [_masks(objects, structure, selected) for selected in selections]

    def finish(packing: Packing) -> tuple[str, list[str]]:
        for loaded in objects:
            loaded.require_unchanged(pymol)
        if table:
            write_table(packing.rows(), pymol.exp_path(table))
        made = _create_objects(pymol, objects, names, packing)
        caption = show_legend(pymol, made[0], SCALE)
        if name and len(objects) > 1:
            for member in made:
                add_to_group(pymol, member, name)
            add_to_group(pymol, name)
        first, *rest = packing.summary()
        return name or made[0], [f"{', '.join(made)}: {first}", *rest, caption]

    scope = tuple(masks) if role == "between" else masks[0]
    yield Job("pack", {"structure": structure, role: scope, **typed}, finish)


def _result_names(pymol: Any, name: str, objects: list[LoadedObject]) -> list[str]:
    """With several objects, `name` is their group and the start of each one's name."""
    several = bool(name) and len(objects) > 1
    if several:
        claim_name(pymol, name, name, group_allowed=True)
    return [
        claim_name(pymol, f"{name}_{one.name}" if several else name, f"{one.name}_packed") for one in objects
    ]


def _context(pymol: Any, context: str, objects: list[LoadedObject]) -> list[Structure]:
    """The selected atoms of objects that are not there in full already."""
    selected = select(pymol, context) if context else {}
    structures = []
    for name in [name for name in selected if name not in [loaded.name for loaded in objects]]:
        loaded = read_object(pymol, name)
        parts = zip(loaded.structure.models, loaded.masks(selected), strict=True)
        structures.append(
            Structure(name, [Model(model.atoms[mask], model.xyz[mask]) for model, mask in parts])
        )
    return structures


def _masks(objects: list[LoadedObject], structure: Structure, selected: Selected) -> list[np.ndarray]:
    by_object = [loaded.masks(selected) for loaded in objects]
    joined = [
        np.concatenate([masks[i % len(masks)] for masks in by_object]) for i in range(len(structure.models))
    ]
    return [
        np.pad(mask, (0, len(model.atoms) - len(mask)))
        for mask, model in zip(joined, structure.models, strict=True)
    ]


def _create_objects(pymol: Any, objects: list[LoadedObject], names: list[str], packing: Packing) -> list[str]:
    """One for each input object in which something was packed."""
    made, starts = [], np.zeros(len(packing.models), int)
    for loaded, name in zip(objects, names, strict=True):
        indices = [packed.input_index % len(loaded.states) for packed in packing.models]
        pieces = list(map(Piece, packing.models, [loaded] * len(indices), indices, starts))
        if any(piece.rebuilt.any() for piece in pieces):
            create_packed_object(pymol, name, pieces)
            made.append(name)
        starts = starts + [len(loaded.indices[index]) for index in indices]
    return made
