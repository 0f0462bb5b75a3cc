"""Builds the object for a packing: a copy of the input whose side chains are replaced."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from chempy import Atom, models

from packpose.engine.packing.result import PackedModel, Packing

from .colours import PACKING_SCALES, assign_rows, paint
from .drawing import sticks
from .reading import LoadedObject, whole
from .results import BEFORE, add_to_group, companion_name, copy_object, new_result, scratch_name

BEFORE_COLOUR = (0.75, 0.75, 0.75)
BEFORE_RADIUS = 0.08


@dataclass(frozen=True)
class Piece:
    """One object's share of a packed model."""

    packed: PackedModel
    loaded: LoadedObject
    index: int  # of the object's model that it came from
    start: int  # of the object's atoms in the engine's input

    @cached_property
    def atoms(self) -> np.ndarray:
        """Indices into the packed model."""
        source = np.maximum(self.packed.origin, self.packed.anchor) - self.start
        return np.flatnonzero((source >= 0) & (source < len(self.loaded.indices[self.index])))

    @property
    def is_changed(self) -> bool:
        return (self.packed.anchor[self.atoms] >= 0).any() or len(self.atoms) != len(
            self.loaded.indices[self.index]
        )


def create_packed_objects(
    pymol: Any, inputs: list[LoadedObject], names: list[str], packing: Packing, with_before: bool = True
) -> list[str]:
    """One for each input in which something changed. Returns their names."""
    made, starts = [], np.zeros(len(packing.models), int)
    for loaded, name in zip(inputs, names, strict=True):
        indices = [packed.input_index % len(loaded.states) for packed in packing.models]
        pieces = list(map(Piece, packing.models, [loaded] * len(indices), indices, starts))
        if any(piece.is_changed for piece in pieces):
            _create_object(pymol, name, pieces)
            made.append(name)
            if with_before and len(old_bonds := _old_side_chains(pymol, pieces[0])):
                before = companion_name(pymol, name, BEFORE)
                pymol.load_cgo(sticks(old_bonds, BEFORE_RADIUS, BEFORE_COLOUR), before, 1, zoom=0)
                add_to_group(pymol, before)
        starts = starts + [len(loaded.indices[index]) for index in indices]
    return made


def _create_object(pymol: Any, name: str, pieces: list[Piece]) -> None:
    with new_result(pymol, name) as draft, scratch_name(pymol) as tagged:
        # PyMOL sorts atoms as it goes, so they are tracked by a tag in `b`, which is overwritten at the end.
        copy_object(pymol, tagged, pieces[0].loaded.name)
        pymol.alter(whole(tagged), "b = index")
        if len(pieces) == 1:
            _build_state(pymol, draft, tagged, pieces[0])
        else:
            for state, piece in enumerate(pieces, 1):
                with scratch_name(pymol) as single:
                    _build_state(pymol, single, tagged, piece)
                    # Only a discrete object can have a b, and atoms, of its own in each state.
                    pymol.create(draft, whole(single), 1, state, discrete=1, zoom=0)


def _build_state(pymol: Any, name: str, tagged: str, piece: Piece) -> None:
    """`tagged` is the input with each atom's index in `b`."""
    packed, loaded = piece.packed, piece.loaded
    pymol.create(name, whole(tagged), loaded.states[piece.index], 1, zoom=0)
    origins = packed.origin[piece.atoms]
    tags = np.full(loaded.atom_count + 1, -1)
    tags[loaded.indices[piece.index][origins[origins >= 0] - piece.start]] = piece.atoms[origins >= 0]
    _tag(pymol, name, tags[np.array(_values(pymol, name, "b"), int)])
    pymol.remove(f"{whole(name)} and b < -0.5")
    names = packed.model.atoms.residue_name
    old_names = loaded.structure.models[piece.index].atoms.residue_name[origins[origins >= 0] - piece.start]
    if (names[piece.atoms[origins >= 0]] != old_names).any():
        pymol.alter(whole(name), "resn = names[int(b)]", space={"names": names.tolist(), "int": int})
    if (origins < 0).any():
        _add_atoms(pymol, name, packed, piece.atoms[origins < 0])

    order = np.array(_values(pymol, name, "b"), int)
    pymol.load_coords(packed.model.xyz[order], whole(name), 1)
    _rebond(pymol, name, packed, order)
    _show(pymol, name, packed, order)
    variance = np.array([one.variance for one in packed.residues])
    assign_rows(pymol, name, packed.residue_of_atom[order], variance)
    paint(pymol, name, [variance], PACKING_SCALES["variance"])


def _tag(pymol: Any, name: str, tags: np.ndarray) -> None:
    pymol.alter(whole(name), "b = tags[index - 1]", space={"tags": tags.astype(float).tolist()})


def _values(pymol: Any, name: str, expression: str) -> list:
    values: list = []
    pymol.iterate(whole(name), f"values.append({expression})", space={"values": values})
    return values


def _add_atoms(pymol: Any, name: str, packed: PackedModel, new: np.ndarray) -> None:
    """New atoms take every identifier of their residue's CA."""
    by_tag = {
        int(tag): rest for tag, *rest in _values(pymol, name, "(b, segi, chain, resi, resn, type, ss, flags)")
    }
    kept = np.flatnonzero(packed.origin >= 0)
    tag_of_input = dict(zip(packed.origin[kept].tolist(), kept.tolist(), strict=True))
    additions, labels = models.Indexed(), packed.model.atoms
    for index in new.tolist():
        atom = Atom()
        atom.segi, atom.chain, atom.resi, atom.resn, record, atom.ss, atom.flags = by_tag[
            tag_of_input[packed.anchor[index]]
        ]
        atom.name, atom.symbol, atom.hetatm = (
            str(labels.name[index]),
            labels.element[index].capitalize(),
            record == "HETATM",
        )
        atom.coord, atom.b, atom.q = packed.model.xyz[index].tolist(), float(index), 1.0
        additions.add_atom(atom)
    with scratch_name(pymol) as extra:
        pymol.load_model(additions, extra, zoom=0)
        pymol.unbond(whole(extra), whole(extra))
        pymol.create(name, f"{whole(name)} or {whole(extra)}", 1, 1, zoom=0)
    pymol.sort(name)


def _rebond(pymol: Any, name: str, packed: PackedModel, order: np.ndarray) -> None:
    """Give rebuilt atoms exactly the engine's bonds. PyMOL had guessed theirs from the old distances."""
    index_of = dict(zip(order.tolist(), range(1, len(order) + 1), strict=True))
    wanted = {
        frozenset((index_of[a], index_of[b])): n
        for a, b, n in packed.bonds.tolist()
        if a in index_of and b in index_of
    }
    rebuilt = (packed.anchor[order] >= 0).tolist()
    present = {
        frozenset((a + 1, b + 1)) for a, b, _ in pymol.get_bonds(whole(name), 1) if rebuilt[a] or rebuilt[b]
    }
    for pair in present - wanted.keys():
        pymol.unbond(*((name, index) for index in pair))
    for pair in wanted.keys() - present:
        pymol.add_bond(name, *pair, wanted[pair])


def _is_moved(packed: PackedModel) -> np.ndarray:
    return (packed.anchor >= 0) & (packed.residue_of_atom >= 0)


def _show(pymol: Any, name: str, packed: PackedModel, order: np.ndarray) -> None:
    """Only what was packed: the rest lies exactly on the input, where a second cartoon would flicker."""
    atoms = packed.model.atoms
    moved = _is_moved(packed)
    roots = np.isin(np.arange(len(moved)), packed.bonds[moved[packed.bonds[:, :2]].any(axis=1), :2])
    _tag(pymol, name, ((moved | roots) & ~atoms.is_hydrogen)[order])
    pymol.hide("everything", whole(name))
    pymol.show("sticks", f"{whole(name)} and b > 0.5")


def _old_side_chains(pymol: Any, piece: Piece) -> np.ndarray:
    """The ends (bonds, 2, 3) of the input's bonds to heavy atoms that were moved or removed."""
    packed, loaded = piece.packed, piece.loaded
    model = loaded.structure.models[piece.index]
    stayed = piece.atoms[(packed.origin[piece.atoms] >= 0) & ~_is_moved(packed)[piece.atoms]]
    moved = np.ones(len(model.atoms), dtype=bool)
    moved[packed.origin[stayed] - piece.start] = False
    bonds = np.array(pymol.get_bonds(whole(loaded.name), loaded.states[piece.index]), int).reshape(-1, 3)[
        :, :2
    ]
    return model.xyz[bonds[moved[bonds].any(axis=1) & ~model.atoms.is_hydrogen[bonds].any(axis=1)]]
