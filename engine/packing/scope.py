"""Turns what the user asked for into the residues that will be packed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from packpose.engine.errors import PackposeError
from packpose.engine.naming import types_and_slots
from packpose.engine.ranges import Selection, select
from packpose.engine.structure import Model, Residue, Structure
from packpose.rotamers.amino_acids import CA, CHI_COUNT, TYPE

from .held import Links, held_residues
from .interface import Interface, find_interface, sides_by_chain, two_sides
from .mutation import Mutated, mutate
from .protein import Layout, Protein, read_protein

CROWDED_CELL = 30  # heavy atoms in a cube of 2 Å, where a real structure has at most 5


@dataclass(frozen=True)
class Scope:
    """The work to do on one model."""

    model: Model  # after any mutations
    source: np.ndarray  # (atoms,) the same atom in the input
    protein: Protein
    layout: Layout
    packed: np.ndarray  # indices of residues, alanines included
    mutated: np.ndarray  # indices of residues
    interface: Interface | None
    left: list[tuple[Residue, str]]  # asked for, but left as they are, and why


def find_scopes(
    structure: Structure,
    residues: Selection = True,
    keep: Selection = False,
    interface: Selection = False,
    between: tuple[Selection, Selection] | None = None,
    mutations: Sequence[tuple[Selection, str]] = (),
) -> Iterator[Scope]:
    """One per model. The arguments are those of `pack`."""
    sides = between or (() if interface is False else (interface,))
    selections = [select(structure, selection) for selection in (residues, keep, *sides)]
    sites = [(select(structure, selection), name) for selection, name in mutations]
    for index, model in enumerate(structure.models):
        masks = [own[index] for own in selections]
        if sites:
            mutated = mutate(model, [(own[index], name) for own, name in sites])
            yield _scope(
                mutated.model, structure.links_to_mates, mutated, *(mask[mutated.source] for mask in masks)
            )
        else:
            yield _scope(model, structure.links_to_mates, None, *masks)


def _scope(
    model: Model,
    links: Links,
    mutated: Mutated | None,
    wanted: np.ndarray,
    kept: np.ndarray,
    *sides: np.ndarray,
) -> Scope:
    """`sides` is empty, one mask whose chains are the sides, or a mask for each of two sides."""
    atoms = model.atoms
    _refuse_piles(model)
    protein, layout = read_protein(model)
    if not len(protein):
        traces = (types_and_slots(atoms)[0] != TYPE["UNK"]).any()
        raise PackposeError(
            "no residue has all of N, CA and C, which packing needs" if traces else "no protein"
        )

    chosen = layout.residues_with(wanted) & ~layout.residues_with(kept)
    interface = None
    if sides:
        named = (
            two_sides(layout, atoms, *sides)
            if len(sides) == 2
            else sides_by_chain(protein, layout, atoms, *sides)
        )
        interface = find_interface(protein, named)
        chosen &= interface.residues
    sites = np.flatnonzero(layout.residues_with(mutated.sites)) if mutated else np.zeros(0, int)
    if mutated:
        chosen &= mutated.surroundings(protein, layout)
        chosen[sites] = True

    held = {
        index: reason
        for index, reason in sorted(held_residues(protein, layout, atoms, links).items())
        if chosen[index]
    }
    chosen[list(held)] = False
    left = list(zip(atoms.residues(layout.slot_atoms[list(held), CA]), held.values(), strict=True))
    if not sides and not mutated:
        left += [(residue, "lacks N, CA or C") for residue in _broken_residues(model, layout, wanted & ~kept)]
    packed = np.flatnonzero(chosen & (protein.types != TYPE["GLY"]))
    if not len(packed):
        why = f": {left[0][0]} stays as it is ({left[0][1]})" if left else ""
        raise PackposeError(f"no side chain to pack among the chosen residues{why}")
    source = mutated.source if mutated else np.arange(len(atoms))
    return Scope(model, source, protein, layout, packed, sites, interface, left)


def _broken_residues(model: Model, layout: Layout, wanted: np.ndarray) -> list[Residue]:
    outside = np.flatnonzero(wanted & (layout.residue_of_atom < 0))
    outside = outside[np.unique(model.atoms.residue_index[outside], return_index=True)[1]]
    return model.atoms.residues(outside[CHI_COUNT[types_and_slots(model.atoms[outside])[0]] > 0])


def _refuse_piles(model: Model) -> None:
    """Searches for neighbours take time and memory by the square of the crowding."""
    xyz = model.xyz[~model.atoms.is_hydrogen & model.atoms.is_main_conformer]
    _, first, counts = np.unique(np.floor(xyz / 2) @ [1, 2**17, 2**34], return_index=True, return_counts=True)
    if counts.max(initial=0) > CROWDED_CELL:
        x, y, z = xyz[first[counts.argmax()]]
        raise PackposeError(f"{counts.max()} atoms are piled up at ({x:.1f}, {y:.1f}, {z:.1f})")
