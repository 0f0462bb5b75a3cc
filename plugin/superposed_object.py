"""Builds the object for a superposition: a copy of the input whose states are moved."""

from collections import defaultdict
from typing import Any

import numpy as np

from packpose.engine.structure import Model
from packpose.engine.superposition.result import Superposition

from .colours import Scale, assign_rows, paint, variance_scale
from .reading import LoadedObject, whole
from .results import copy_object, new_result, scratch_name

LOOSEST_ON_SCALE = 50  # times the median variance; beyond that, the core would be all one colour
MOST_STATES_AT_ONCE = 200


def create_superposed_object(
    pymol: Any, name: str, objects: list[LoadedObject], result: Superposition
) -> None:
    # By name: a result from the worker has copies of the inputs.
    moved: dict[str, dict[int, Model]] = defaultdict(dict)
    for (structure, index), model in zip(result.members, result.structure.models, strict=True):
        moved[structure.name][index] = model

    def copy_moved(loaded: LoadedObject, target: str) -> None:
        copy_object(pymol, target, loaded.name)
        for index, model in moved[loaded.name].items():
            pymol.load_coords(model.xyz, whole(target), loaded.states[index])
        rows = np.full(loaded.atom_count, -1)
        for atoms, index in {model.atoms: index for index, model in moved[loaded.name].items()}.items():
            rows[loaded.indices[index] - 1] = result.residue_of_atom(atoms)
        assign_rows(pymol, target, rows, result.variance)

    with new_result(pymol, name) as draft:
        if len(objects) == 1 and len(result.members) == len(objects[0].states):
            copy_moved(objects[0], draft)
        else:
            for loaded in objects:
                with scratch_name(pymol) as part:
                    copy_moved(loaded, part)
                    _append_states(
                        pymol, draft, part, loaded, [loaded.states[index] for index in moved[loaded.name]]
                    )
        show_trace(pymol, draft)
        show_all_states(pymol, draft)
        paint(pymol, draft, [result.variance], colour_scale(result))


def show_all_states(pymol: Any, name: str) -> None:
    pymol.unset("state", name)
    pymol.set("all_states", pymol.count_states(whole(name)) <= MOST_STATES_AT_ONCE, name)


def colour_scale(result: Superposition) -> Scale:
    highest = min(np.quantile(result.variance, 0.95), LOOSEST_ON_SCALE * np.median(result.variance))
    return variance_scale(float(f"{max(highest, 0.01):.2g}"))


def show_trace(pymol: Any, name: str) -> None:
    """A thin cartoon, so that many states can be told apart."""
    pymol.show_as("cartoon", whole(name))
    pymol.set("cartoon_loop_radius", 0.12, name)
    pymol.set("cartoon_oval_length", 1.0, name)
    pymol.set("cartoon_oval_width", 0.15, name)
    pymol.set("cartoon_ladder_mode", 0, name)


def _append_states(pymol: Any, name: str, part: str, loaded: LoadedObject, states: list[int]) -> None:
    """Only a discrete object can hold states that are different molecules."""
    for state in states:
        pymol.create(name, whole(part), state, -1, discrete=1, zoom=0)
        title = loaded.name + (f"_{state}" if len(loaded.states) > 1 else "")
        pymol.set_title(name, pymol.count_states(whole(name)), title)
