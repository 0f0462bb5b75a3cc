"""Builds the object for a superposition: a copy of the input whose states are moved."""

from typing import Any

import numpy as np

from packpose.engine.superposition.result import Superposition

from .colours import Scale, paint, variance_scale
from .reading import LoadedObject, whole
from .results import copy_object, new_result, scratch_name

LOOSEST_ON_SCALE = 50  # times the median variance; beyond that, the core would be all one colour
MOST_STATES_AT_ONCE = 200


def create_superposed_object(
    pymol: Any, name: str, objects: list[LoadedObject], result: Superposition
) -> Scale:
    """Returns the scale that it is coloured by."""
    scale, moved = colour_scale(result), iter(result.structure.models)

    def copy_moved(loaded: LoadedObject, target: str) -> None:
        copy_object(pymol, target, loaded.name)
        for state in loaded.states:
            pymol.load_coords(next(moved).xyz, whole(target), state)
        paint(pymol, target, per_atom(loaded, result, result.variance), scale)

    with new_result(pymol, name) as draft:
        if len(objects) == 1:
            copy_moved(objects[0], draft)
        else:
            for loaded in objects:
                with scratch_name(pymol) as part:
                    copy_moved(loaded, part)
                    _append_states(pymol, draft, part, loaded)
        show_trace(pymol, draft)
        pymol.set("all_states", len(result.members) <= MOST_STATES_AT_ONCE, draft)
    return scale


def colour_scale(result: Superposition) -> Scale:
    highest = min(np.quantile(result.variance, 0.95), LOOSEST_ON_SCALE * np.median(result.variance))
    return variance_scale(float(f"{max(highest, 0.01):.2g}"))


def per_atom(loaded: LoadedObject, result: Superposition, values: np.ndarray) -> np.ndarray:
    """Per-residue values for each atom of an input object, in PyMOL's order; NaN outside the fit."""
    # A result from the worker has copies of the inputs, in the same order.
    models = next(structure.models for structure in result.inputs if structure.name == loaded.name)
    spread = np.full(loaded.atom_count, np.nan)
    for atoms, indices in {
        model.atoms: own for model, own in zip(models, loaded.indices, strict=True)
    }.items():
        spread[indices - 1] = result.per_atom(values, atoms)
    return spread


def show_trace(pymol: Any, name: str) -> None:
    """A thin cartoon, so that many states can be told apart."""
    pymol.show_as("cartoon", whole(name))
    pymol.set("cartoon_loop_radius", 0.12, name)
    pymol.set("cartoon_oval_length", 1.0, name)
    pymol.set("cartoon_oval_width", 0.15, name)
    pymol.set("cartoon_ladder_mode", 0, name)


def _append_states(pymol: Any, name: str, part: str, loaded: LoadedObject) -> None:
    """Only a discrete object can hold states that are different molecules."""
    for state in loaded.states:
        pymol.create(name, whole(part), state, -1, discrete=1, zoom=0)
        title = loaded.name + (f"_{state}" if len(loaded.states) > 1 else "")
        pymol.set_title(name, pymol.count_states(whole(name)), title)
