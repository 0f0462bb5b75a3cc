"""Superposing: from the command's arguments to the engine, and from its result to new objects."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pymol import CmdException

from packpose.engine.errors import PackposeError, require_choice
from packpose.engine.superposition.options import SuperposeOptions
from packpose.engine.superposition.result import Superposition
from packpose.engine.tables import write_table

from .colours import show_legend
from .host import Host, typed_options
from .reading import LoadedObject, Selected, read_object, select, whole
from .records import SuperpositionRecord, remember
from .results import claim_name, existing, is_result
from .superposed_extras import EXTRAS
from .superposed_object import colour_scale, create_superposed_object

_PDB_CODE = re.compile(r"[1-9][A-Za-z0-9]{3}")


def superpose(
    pymol: Any,
    host: Host,
    selection: str,
    name: str,
    states: str,
    reference: int | str,
    alignment: str,
    extras: str,
    table: str,
    report: str,
    **options: Any,
) -> tuple[str, list[str]]:
    wanted = extras.replace("+", " ").split()
    for extra in wanted:
        require_choice("extras", extra, tuple(EXTRAS))
    with _fetched_if_needed(pymol, selection.strip()):
        selected = _without_earlier_results(pymol, select(pymol, selection), selection)
        objects = [read_object(pymol, found) for found in selected]
        options |= {"models": states, "reference": _reference_number(reference, objects)}
        name = claim_name(pymol, name, f"{objects[0].name}_theseus")
        result = host.call(
            "superpose",
            structures=[loaded.structure for loaded in objects],
            residues=[mask for loaded in objects for mask in loaded.masks(selected)],
            alignment=_alignment(pymol, alignment, objects),
            **typed_options(SuperposeOptions, options),
        )
        for loaded in objects:
            loaded.require_unchanged(pymol)
        _write_files(pymol, result, table, report)

    create_superposed_object(pymol, name, objects, result)
    remember(pymol, name, SuperpositionRecord(objects, result))
    show_legend(pymol, name, colour_scale(result))
    first, *rest = result.summary()
    notes = [note for extra in wanted for note in EXTRAS[extra](pymol, name, objects, result)]
    return name, [f"{name}: {first}", *rest, *notes]


@contextmanager
def _fetched_if_needed(pymol: Any, code: str) -> Iterator[None]:
    if not _PDB_CODE.fullmatch(code) or existing(pymol, code):
        yield
        return
    try:
        try:
            pymol.fetch(code, async_=0)
        except CmdException as error:
            raise PackposeError(
                f"{code} is not loaded, and its file could not be read: {error.message}"
            ) from None
        if not existing(pymol, code):
            raise PackposeError(f"{code} is not loaded, and fetching it failed")
        pymol.color("grey50", whole(code))  # PyMOL's next colour could pass for one of the scale's
        yield
    except BaseException:
        pymol.delete(code)
        raise


def _without_earlier_results(pymol: Any, selected: Selected, text: str) -> Selected:
    """`all` or `chain A` match earlier results too, which would count every state twice."""
    named = re.findall(r"[\w.+-]+", text.lower())
    own = {
        name: atoms for name, atoms in selected.items() if name.lower() in named or not is_result(pymol, name)
    }
    return own or selected


def _reference_number(reference: int | str, objects: list[LoadedObject]) -> int | str:
    number = 1
    for loaded in objects:
        if loaded.name.lower() == str(reference).lower():
            return number
        number += len(loaded.states)
    if not str(reference).isdigit():
        raise PackposeError(
            f"reference must be a state's number or one of the selected objects, not {reference!r}"
        )
    return reference


def _alignment(pymol: Any, alignment: str, objects: list[LoadedObject]) -> str | list[np.ndarray] | None:
    if alignment not in pymol.get_names_of_type("object:alignment"):
        return pymol.exp_path(alignment) if alignment else None
    columns = {loaded.name: np.full(loaded.atom_count + 1, -1) for loaded in objects}
    for column, atoms in enumerate(pymol.get_raw_alignment(alignment)):
        for name, index in atoms:
            if name in columns:
                columns[name][index] = column
    return [columns[loaded.name][loaded.indices[0]] for loaded in objects]


def _write_files(pymol: Any, result: Superposition, table: str, report: str) -> None:
    if table:
        write_table(result.rows(), pymol.exp_path(table))
    if report:
        from packpose.engine.superposition.report import write_report

        write_report(result, pymol.exp_path(report), ".cif")
