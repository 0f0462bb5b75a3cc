"""Choosing another rotamer for a residue of a packing, and taking that back."""

from typing import Any

from packpose.engine.errors import PackposeError, require_range

from .host import Host, typed
from .packing import Outcome, show_packing
from .reading import select
from .records import PackingRecord, record_of


def rotamer(pymol: Any, host: Host, selection: str, number: int | str) -> Outcome:
    select(pymol, selection)
    found: set[tuple[str, int]] = set()
    pymol.iterate(selection, "found.add((model, numeric_type))", space={"found": found})
    found = {(name, row - 1) for name, row in found if row > 0}
    if len(found) != 1:
        raise PackposeError(f"select one packed residue of a result, not {len(found)}")
    name, row = found.pop()
    _, record = record_of(pymol, name, PackingRecord)
    if len(record.packing.models) > 1:
        raise PackposeError(
            f"{name} has several states, and a rotamer can be chosen only in a result with one"
        )

    one, review = record.packing.models[0].residues[row], record.review(0)
    if not (number := typed("number", number, int)):
        trials = [review.trial(row, other.chi) for other in one.alternatives]
        return name, [
            f"{i}: {other.rotamer}, probability {other.probability:.2f}, "
            f"{len(trial.clashes)} clashes, {len(trial.hydrogen_bonds)} hydrogen bonds"
            for i, (other, trial) in enumerate(zip(one.alternatives, trials, strict=True), 1)
        ]
    require_range("number", int(number), 1, len(one.alternatives))
    chosen, (arguments, _) = one.alternatives[int(number) - 1], record.history[-1]
    arguments = arguments | {"pins": arguments.get("pins", {}) | {one.residue: chosen.chi}}
    packing = host.call("pack", **arguments)
    _require_inputs(pymol, record)
    record.history.append((arguments, packing))
    show_packing(pymol, record)
    return name, [f"{name}: {one.residue} is now {chosen.rotamer}, and its neighbours are repacked"]


def undo(pymol: Any, host: Host, name: str) -> Outcome:
    name, record = record_of(pymol, name, PackingRecord)
    if len(record.history) < 2:
        raise PackposeError(f"no rotamer has been chosen in {name}, so there is nothing to undo")
    _require_inputs(pymol, record)
    record.history.pop()
    show_packing(pymol, record)
    return name, [f"{name}: the last choice is undone"]


def _require_inputs(pymol: Any, record: PackingRecord) -> None:
    for loaded in record.inputs:
        loaded.require_unchanged(pymol)
