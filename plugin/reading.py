"""From PyMOL objects and selections to the engine's structures and masks."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from pymol import CmdException

from packpose.engine.errors import PackposeError
from packpose.engine.structure import Atoms, Model, Structure

Selected = dict[str, np.ndarray]
"""By object, the PyMOL indices of the selected atoms."""

_LABELS = ("segi", "chain", "resv", "resi", "resn", "name", "alt", "elem", "q")


@dataclass(frozen=True)
class LoadedObject:
    """A molecular object as it was when read. Empty states are left out."""

    structure: Structure
    states: list[int]
    indices: list[np.ndarray]  # for each model, its atoms' PyMOL indices
    atom_count: int

    @property
    def name(self) -> str:
        return self.structure.name

    def masks(self, selected: Selected) -> list[np.ndarray]:
        chosen = np.zeros(self.atom_count + 1, dtype=bool)
        chosen[selected.get(self.name, np.zeros(0, int))] = True
        return [chosen[indices] for indices in self.indices]

    def require_unchanged(self, pymol: Any) -> None:
        """Results are built on a copy of the object, by its atoms' indices."""
        exists = self.name in pymol.get_names("objects")
        if not exists or pymol.count_atoms(whole(self.name)) != self.atom_count:
            raise PackposeError(f"{self.name} has been changed or deleted since it was read")


def whole(name: str) -> str:
    """The selection of one object, whatever else its name could be read as."""
    return f"%{name}"


def chain_selection(name: str, chain: str) -> str:
    """The selection of one chain. Its name comes from a file, so it must not be read as anything else."""
    if not re.fullmatch(r"[\w.-]*", chain):
        raise PackposeError(
            f"the chain name {chain!r} cannot go into a selection: choose all chains, or rename it"
        )
    return f'({whole(name)} and chain "{chain}")'


def select(pymol: Any, selection: str) -> Selected:
    """Objects come in the order of the object list."""
    try:
        found = pymol.index(selection) if selection.strip() else []
    except CmdException as error:
        raise PackposeError(f"cannot read the selection {selection!r}: {error.message.strip()}") from None
    if not found:
        raise PackposeError(f"the selection {selection!r} is empty")
    indices = defaultdict(list)
    for name, index in found:
        indices[name].append(index)
    return {name: np.array(indices[name]) for name in pymol.get_names("objects") if name in indices}


def read_object(pymol: Any, name: str) -> LoadedObject:
    # One flat list: a tuple per atom would set off Python's garbage collector, for longer than all the rest.
    labels: list = []
    pymol.iterate(whole(name), f"add(({', '.join(_LABELS)}))", space={"add": labels.extend})
    atoms = _atoms(*(np.array(labels[i :: len(_LABELS)]) for i in range(len(_LABELS))))
    everything = np.arange(1, len(atoms) + 1)
    models, states, indices = [], [], []
    for state in range(1, pymol.count_states(whole(name)) + 1):
        xyz = pymol.get_coords(whole(name), state)
        if xyz is None:
            continue
        present = everything if len(xyz) == len(atoms) else indices_in_state(pymol, name, state)
        models.append(Model(atoms if present is everything else atoms[present - 1], xyz.astype(float)))
        states.append(state)
        indices.append(present)
    if not models:
        raise PackposeError(f"{name} has no coordinates")
    return LoadedObject(Structure(name, models), states, indices, len(atoms))


def indices_in_state(pymol: Any, name: str, state: int) -> np.ndarray:
    found: list[int] = []
    pymol.iterate_state(state, whole(name), "found.append(index)", space={"found": found})
    return np.array(found)


def _atoms(*columns: np.ndarray) -> Atoms:
    segment, chain, number, label, residue_name, name, altloc, element, occupancy = columns
    insertion = np.char.lstrip(label, "-0123456789")
    return Atoms(
        segment, chain, number, insertion, residue_name, name, altloc, np.char.upper(element), occupancy
    )
