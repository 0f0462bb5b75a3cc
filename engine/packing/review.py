"""Measures on a finished packing, for looking it over: change, clashes, hydrogen bonds, binding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from packpose.rotamers.amino_acids import BONDED, CA, CB, ELEMENTS, MOVED_BY, TWIN_SLOT
from packpose.rotamers.geometry import length
from packpose.rotamers.side_chains import build

from .clashes import CLASH, Environment
from .protein import read_protein
from .result import Packing

HYDROGEN_BOND = (2.4, 3.5)  # Å between N or O atoms
MOVED = 1.0  # Å RMSD between bound and alone
LOCKED = (2.0, 0.5)  # the variance alone is this many times, and this many Å², above the bound one


@dataclass(frozen=True)
class Trial:
    """A side chain tried among the others as they are. Each array holds the ends of lines (n, 2, 3)."""

    bonds: np.ndarray
    clashes: np.ndarray
    hydrogen_bonds: np.ndarray


class Review:
    """Arrays follow `residues` of one of the packing's models."""

    def __init__(self, packing: Packing, index: int = 0) -> None:
        self.packed, self._input = (
            packing.models[index],
            packing.input.models[packing.models[index].input_index],
        )
        self._protein, layout = read_protein(self.packed.model)
        self._rows = np.flatnonzero(self.packed.residue_of_atom[layout.slot_atoms[:, CA]] >= 0)
        self._slot_atoms, self._types = layout.slot_atoms[self._rows], self._protein.types[self._rows]
        self.xyz = self._protein.xyz[self._rows]

    @cached_property
    def change(self) -> np.ndarray:
        """RMSD of the moving atoms from the input's; NaN where the input lacked some."""
        origin = np.where(self._slot_atoms >= 0, self.packed.origin[self._slot_atoms], -1)
        return self._rmsd(np.where(origin[..., None] >= 0, self._input.xyz[origin], np.nan))

    @cached_property
    def clashes(self) -> np.ndarray:
        pairs = self._environment.pairs(self._rows, self.xyz, 0.0)
        overlap, _ = self._environment.overlaps(pairs, self.xyz)
        return np.bincount(pairs.row[(overlap > CLASH) & ~pairs.bonded], minlength=len(self._rows))

    def binding(self, alone: "Review") -> list[str]:
        """`moved`, `locked` or nothing: what the partner does to each side chain."""
        ours, theirs = (
            np.array([one.variance for one in review.packed.residues]) for review in (self, alone)
        )
        locked = (theirs > LOCKED[0] * ours) & (theirs > ours + LOCKED[1])
        return np.select([self._rmsd(alone.xyz) > MOVED, locked], ["moved", "locked"], "").tolist()

    def trial(self, row: int, chi: tuple[float, ...]) -> Trial:
        """`chi` is in degrees."""
        kind, environment = self._types[row], self._environment
        xyz = build(self._types[[row]], self.xyz[[row]], np.radians([[*chi, *[0] * (4 - len(chi))]]))
        pairs = environment.pairs(self._rows[[row]], xyz, 1.1)
        ends = np.stack([xyz[0, pairs.slot], environment.xyz[pairs.atom]], axis=1)
        distance = length(ends[:, 0] - ends[:, 1])
        theirs = np.concatenate([ELEMENTS[self._protein.types].ravel(), self._protein.other_elements])[
            pairs.atom
        ]
        polar = np.isin(ELEMENTS[kind, pairs.slot], ("N", "O")) & np.isin(theirs, ("N", "O"))
        bonds = np.argwhere(np.triu(BONDED[kind]))
        return Trial(
            bonds=xyz[0, bonds[bonds[:, 1] >= CB]],
            clashes=ends[(pairs.closest - distance > CLASH) & ~pairs.bonded],
            hydrogen_bonds=ends[polar & (distance > HYDROGEN_BOND[0]) & (distance < HYDROGEN_BOND[1])],
        )

    @cached_property
    def _environment(self) -> Environment:
        return Environment(self._protein, self._protein.xyz, np.zeros((0, 3)))

    def _rmsd(self, other: np.ndarray) -> np.ndarray:
        moving = MOVED_BY[self._types] > 0
        swapped = np.take_along_axis(other, TWIN_SLOT[self._types, :, None], axis=1)
        sums = [np.where(moving, length(self.xyz - xyz) ** 2, 0).sum(axis=1) for xyz in (other, swapped)]
        return np.sqrt(np.minimum(*sums) / moving.sum(axis=1))
