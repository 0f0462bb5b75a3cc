"""Ways to look at a packing: before and after, the colouring, and its table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from packpose.engine.errors import require_choice
from packpose.engine.packing.review import Review
from packpose.engine.tables import Row

from .colours import PACKING_SCALES, paint, show_legend
from .grid import EVERY_SLOT, enter_grid, leave_grid
from .host import Host
from .records import PackingRecord, all_records, record_of
from .results import BEFORE
from .view_names import PACKING_COLOURS, PACKING_VIEWS


def view(pymol: Any, host: Host, name: str, show: str, color: str) -> tuple[str, list[str]]:
    name, record = record_of(pymol, name, PackingRecord)
    require_choice("show", show or record.view, PACKING_VIEWS)
    require_choice("color", color or record.colouring, PACKING_COLOURS)
    flipped = "before" if record.view == "after" else "after"
    record.view, record.colouring = (
        flipped if show == "flip" else show or record.view,
        color or record.colouring,
    )
    apply_view(pymol, record)
    return name, []


def apply_view(pymol: Any, record: PackingRecord) -> None:
    results = [name for name in record.names if all_records(pymol).get(name) is record]
    befores = [name + BEFORE for name in results if name + BEFORE in pymol.get_names_of_type("object:cgo")]
    scale, models = PACKING_SCALES[record.colouring], record.packing.models
    if record.colouring == "change":
        values = [record.review(index).change for index in range(len(models))]
    else:
        values = [np.array([getattr(one, record.colouring) for one in packed.residues]) for packed in models]
    for name in results:
        paint(pymol, name, values, scale)
    show_legend(pymol, results[0], scale)

    for names, hidden_in in ((results, "before"), (befores, "after")):
        for name in names:
            (pymol.disable if record.view == hidden_in else pymol.enable)(name)
    leave_grid(pymol)
    if record.view == "side_by_side":
        inputs = [loaded.name for loaded in record.inputs if loaded.name in pymol.get_names("objects")]
        enter_grid(
            pymol, dict.fromkeys(inputs, EVERY_SLOT) | dict.fromkeys(befores, 1) | dict.fromkeys(results, 2)
        )


def binding_effects(record: PackingRecord, index: int) -> list[str]:
    review = record.review(index)
    return review.binding(Review(record.alone, index)) if record.alone else [""] * len(review.xyz)


def reviewed_rows(record: PackingRecord) -> Iterator[Row]:
    """The packing's rows, with what the review adds."""
    rows = record.packing.rows()
    for index in range(len(record.packing.models)):
        review = record.review(index)
        for change, clashes, effect in zip(
            review.change.tolist(), review.clashes.tolist(), binding_effects(record, index), strict=True
        ):
            yield next(rows) | {
                "change": "" if np.isnan(change) else change,
                "clashes": clashes,
                "binding": effect,
            }
