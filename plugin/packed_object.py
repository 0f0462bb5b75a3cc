"""Builds the object for a packing: a copy of the input whose side chains are replaced."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from chempy import Atom, models
from pymol import cgo

from packpose.engine.packing.result import PackedModel

from .colours import paint, variance_scale
from .reading import LoadedObject, whole
from .results import BEFORE, add_to_group, copy_object, new_result, scratch_name, unused_name

SCALE = variance_scale(4.0)  # fixed, so that a colour means the same in every result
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

    @cached_property
    def rebuilt(self) -> np.ndarray:
        return self.packed.anchor[self.atoms] >= 0


def create_packed_object(pymol: Any, name: str, pieces: list[Piece]) -> None:
    old_bonds = _old_side_chains(pymol, pieces[0])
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
    if len(old_bonds):
        before = unused_name(pymol, name + BEFORE)
        sticks = [
            (cgo.SAUSAGE, *ends, BEFORE_RADIUS, *BEFORE_COLOUR, *BEFORE_COLOUR) for ends in old_bonds.tolist()
        ]
        pymol.load_cgo([number for stick in sticks for number in stick], before, 1, zoom=0)
        add_to_group(pymol, before)


def _build_state(pymol: Any, name: str, tagged: str, piece: Piece) -> None:
    """`tagged` is the input with each atom's index in `b`."""
    packed, loaded = piece.packed, piece.loaded
    pymol.create(name, whole(tagged), loaded.states[piece.index], 1, zoom=0)
    origins = packed.origin[piece.atoms]
    tags = np.full(loaded.atom_count + 1, -1)
    tags[loaded.indices[piece.index][origins[origins >= 0] - piece.start]] = piece.atoms[origins >= 0]
    _tag(pymol, name, tags[np.array(_values(pymol, name, "b"), int)])
    pymol.remove(f"{whole(name)} and b < -0.5")
    if (origins < 0).any():
        _add_atoms(pymol, name, packed, piece.atoms[origins < 0])

    order = np.array(_values(pymol, name, "b"), int)
    pymol.load_coords(packed.model.xyz[order], whole(name), 1)
    _rebond(pymol, name, packed, order)
    _show(pymol, name, packed, order)
    paint(pymol, name, packed.atom_variance[order], SCALE)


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


def _show(pymol: Any, name: str, packed: PackedModel, order: np.ndarray) -> None:
    """Only what was packed: the rest lies exactly on the input, where a second cartoon would flicker."""
    atoms = packed.model.atoms
    moved = (packed.anchor >= 0) & ~np.isnan(packed.atom_variance)
    roots = np.isin(np.arange(len(moved)), packed.bonds[moved[packed.bonds[:, :2]].any(axis=1), :2])
    _tag(pymol, name, ((moved | roots) & ~atoms.is_hydrogen)[order])
    pymol.hide("everything", whole(name))
    pymol.show("sticks", f"{whole(name)} and b > 0.5")


def _old_side_chains(pymol: Any, piece: Piece) -> np.ndarray:
    """The ends (bonds, 6) of the input's bonds to heavy atoms that were moved."""
    packed, model = piece.packed, piece.loaded.structure.models[piece.index]
    origins = packed.origin[piece.atoms]
    moved = np.zeros(len(model.atoms), dtype=bool)
    moved[
        origins[(origins >= 0) & piece.rebuilt & ~np.isnan(packed.atom_variance[piece.atoms])] - piece.start
    ] = True
    bonds = np.array(
        pymol.get_bonds(whole(piece.loaded.name), piece.loaded.states[piece.index]), int
    ).reshape(-1, 3)[:, :2]
    return model.xyz[bonds[moved[bonds].any(axis=1) & ~model.atoms.is_hydrogen[bonds].any(axis=1)]].reshape(
        -1, 6
    )
