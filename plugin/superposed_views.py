"""Ways to look at a superposition."""

from typing import Any

from packpose.engine.errors import require_choice

from .colours import paint, show_legend
from .grid import enter_grid, leave_grid
from .host import Host
from .reading import whole
from .records import SuperpositionRecord, record_of
from .results import extra_name, is_result
from .superposed_extras import EXTRAS
from .superposed_object import colour_scale, create_superposed_object, show_all_states
from .view_names import SUPERPOSITION_EXTRAS, SUPERPOSITION_VIEWS


def view(pymol: Any, host: Host, name: str, show: str) -> tuple[str, list[str]]:
    name, record = record_of(pymol, name, SuperpositionRecord)
    require_choice("show", show, SUPERPOSITION_VIEWS + SUPERPOSITION_EXTRAS)
    if show in ("domains", "side_by_side"):
        for loaded in record.inputs:
            loaded.require_unchanged(pymol)
    if show in EXTRAS:
        return name, EXTRAS[show](pymol, name, record.inputs, record.result)

    leave_grid(pymol)
    classical, result = extra_name(pymol, f"{name}_least_squares"), record.result
    if is_result(pymol, classical):
        pymol.disable(classical)
    pymol.enable(name)
    pymol.cartoon("putty" if show == "putty" else "automatic", whole(name))
    show_all_states(pymol, name)
    show_legend(pymol, name, colour_scale(result))
    if show == "putty":
        pymol.set("all_states", 0, name)
        pymol.set("state", result.typical_model + 1, name)
    if show != "side_by_side":
        return name, []
    fit = result.by_least_squares()
    create_superposed_object(pymol, classical, record.inputs, fit)
    paint(pymol, classical, [fit.variance], colour_scale(result))
    enter_grid(pymol, {loaded.name: 3 for loaded in record.inputs} | {classical: 1, name: 2})
    return name, [f"least squares is on the left, as {classical}, and {name} on the right"]
