"""Packing: from the commands' arguments to the engine, and from its result to new objects."""

from collections.abc import Callable
from typing import Any

import numpy as np

from packpose.engine.combine import combine
from packpose.engine.errors import PackposeError
from packpose.engine.packing.options import PackOptions
from packpose.engine.packing.result import Packing, name_some
from packpose.engine.structure import Model, Structure
from packpose.engine.tables import write_table

from .host import Host, typed, typed_options
from .packed_object import create_packed_objects
from .packed_views import apply_view, binding_effects
from .reading import LoadedObject, Selected, read_object, select
from .records import PackingRecord, remember
from .results import add_to_group, claim_name, extra_name

Outcome = tuple[str, list[str]]
"""The name of the result, and lines for the user."""


def interface(pymol: Any, host: Host, selection: str, partner: str, **rest: Any) -> Outcome:
    sides = [select(pymol, side) for side in ([selection, partner] if partner else [selection])]
    return _pack(
        pymol, host, sides, lambda *masks: {"between": masks} if partner else {"interface": masks[0]}, **rest
    )


def sidechains(pymol: Any, host: Host, selection: str, **rest: Any) -> Outcome:
    return _pack(pymol, host, [select(pymol, selection)], lambda masks: {"residues": masks}, **rest)


def mutation(pymol: Any, host: Host, selection: str, residue: str, **rest: Any) -> Outcome:
    types = residue.replace("+", " ").split()

    def scope(masks: list[np.ndarray]) -> dict[str, Any]:
        return {"mutations": [(masks, types[0])]}

    selected = select(pymol, selection)
    if len(types) != 1:
        sites = _sites(pymol, selected)
        if len(sites) != len(types):
            raise PackposeError(f"{len(sites)} residues are selected: give one type for all, or one for each")
        return _pack(
            pymol, host, sites, lambda *masks: {"mutations": list(zip(masks, types, strict=True))}, **rest
        )
    return _pack(pymol, host, [selected], scope, **rest)


def _sites(pymol: Any, selected: Selected) -> list[Selected]:
    """One selection for each selected residue."""
    sites = []
    for name, indices in selected.items():
        loaded = read_object(pymol, name)
        residue = loaded.structure.models[0].atoms.residue_index
        sites += [
            {name: loaded.indices[0][residue == own]}
            for own in np.unique(residue[np.isin(loaded.indices[0], indices)])
        ]
    return sites


def _pack(
    pymol: Any,
    host: Host,
    selections: list[Selected],
    scope: Callable[..., dict[str, Any]],
    name: str,
    context: str,
    table: str,
    binding: int | str = 0,
    **options: Any,
) -> Outcome:
    """`scope` turns the selections' masks into arguments of `pack`."""
    arguments = typed_options(PackOptions, options)
    objects = [read_object(pymol, found) for found in dict.fromkeys(key for one in selections for key in one)]
    names = _result_names(pymol, name, objects)
    structure = combine([*(loaded.structure for loaded in objects), *_context(pymol, context, objects)])
    arguments |= {"structure": structure, **scope(*(_masks(objects, structure, one) for one in selections))}

    record = PackingRecord(objects, names, [(arguments, host.call("pack", **arguments))])
    if typed("binding", binding, bool):
        record.alone = host.call("pack", **arguments | {"with_partner": False})
    for loaded in objects:
        loaded.require_unchanged(pymol)
    if table:
        write_table(record.packing.rows(), pymol.exp_path(table))

    notes = _show_alone(pymol, record, record.alone) if record.alone else []
    made = show_packing(pymol, record)
    if name and len(objects) > 1:
        for member in made:
            add_to_group(pymol, member, name)
        add_to_group(pymol, name)
    first, *rest = record.packing.summary()
    return name or made[0], [f"{', '.join(made)}: {first}", *rest, *notes]


def show_packing(pymol: Any, record: PackingRecord) -> list[str]:
    """Make the record's objects, or make them anew. Returns their names."""
    made = create_packed_objects(pymol, record.inputs, record.names, record.packing)
    for name in reversed(made):
        remember(pymol, name, record)
    apply_view(pymol, record)
    return made


def _show_alone(pymol: Any, record: PackingRecord, alone: Packing) -> list[str]:
    names = [extra_name(pymol, f"{name}_alone") for name in record.names]
    made = create_packed_objects(pymol, record.inputs, names, alone, with_before=False)
    for name in made:
        pymol.disable(name)
    effects = list(zip(record.packing.models[0].residues, binding_effects(record, 0), strict=True))
    listed = {
        kind: [str(one.residue) for one, effect in effects if effect == kind] for kind in ("moved", "locked")
    }
    lines = [f"{kind} by binding: {name_some(residues) or 'none'}" for kind, residues in listed.items()]
    return [f"{', '.join(made)}: packed without the partner", *lines]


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
