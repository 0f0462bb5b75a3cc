"""The one structure type, which files and PyMOL selections both become."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .errors import PackposeError

if TYPE_CHECKING:
    from .files.mmcif import CifFile
    from .files.pdb import PdbFile

WATER_NAMES = ("HOH", "DOD", "WAT", "H2O", "SOL", "TIP", "TIP3", "TIP4", "TIP5", "T3P", "T4P", "SPC", "SPCE")
# The Protein Data Bank's names, Amber's and CHARMM's.
NUCLEOTIDE_NAMES = (
    *(sugar + base + end for sugar in ("", "D", "R") for base in "ACGTUI" for end in ("", "3", "5")),
    *("ADE", "CYT", "GUA", "THY", "URA"),
)


class Residue(NamedTuple):
    segment: str
    chain: str
    number: int
    insertion: str
    name: str

    def __str__(self) -> str:
        return f"{self.chain or self.segment}/{self.name} {self.number}{self.insertion}".lstrip("/")


class AtomAddress(NamedTuple):
    chain: str
    number: int
    insertion: str
    name: str


@dataclass(frozen=True, eq=False)
class Atoms:
    """Who the atoms are: one array per label, in the order of the source. Elements are upper-case."""

    segment: np.ndarray
    chain: np.ndarray
    number: np.ndarray
    insertion: np.ndarray
    residue_name: np.ndarray
    name: np.ndarray
    altloc: np.ndarray
    element: np.ndarray
    occupancy: np.ndarray

    def __len__(self) -> int:
        return len(self.name)

    def __getitem__(self, index: np.ndarray | slice) -> Atoms:
        return Atoms(*(column[index] for column in self.columns))

    @classmethod
    def concatenate(cls, parts: list[Atoms]) -> Atoms:
        return cls(*map(np.concatenate, zip(*(part.columns for part in parts), strict=True)))

    def with_labels(self, index: np.ndarray, **labels: np.ndarray) -> Atoms:
        """A copy in which the given atoms have other labels. Text columns widen as needed."""
        changed = {
            name: getattr(self, name).astype(np.result_type(getattr(self, name), new))
            for name, new in labels.items()
        }
        for name, new in labels.items():
            changed[name][index] = new
        return replace(self, **changed)

    @property
    def columns(self) -> list[np.ndarray]:
        return [getattr(self, field.name) for field in fields(self)]

    @cached_property
    def residue_index(self) -> np.ndarray:
        """Counts runs of atoms at one site. Two residue types that share a site as alternates are one run."""
        starts = np.zeros(len(self), dtype=bool)
        for label in (self.segment, self.chain, self.number, self.insertion):
            starts[1:] |= label[1:] != label[:-1]
        alternate = self.altloc != ""
        starts[1:] |= (self.residue_name[1:] != self.residue_name[:-1]) & ~(alternate[1:] & alternate[:-1])
        # Two like residues in a row may have one number: then a whole N comes again.
        nitrogens = np.flatnonzero((self.name == "N") & ~alternate & (self.occupancy >= 1))
        is_repeat = (np.diff(np.cumsum(starts)[nitrogens]) == 0) & (np.diff(nitrogens) > 2)
        starts[nitrogens[1:][is_repeat]] = True
        return np.cumsum(starts)

    @cached_property
    def residue_starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.residue_index, prepend=-1))

    @cached_property
    def is_main_conformer(self) -> np.ndarray:
        """Atoms without alternates, and those of each residue's most occupied alternate."""
        main = self.altloc == ""
        alternates = np.flatnonzero(~main)
        ranked = alternates[np.lexsort((self.altloc[alternates], -self.occupancy[alternates].round(2)))]
        residues, best = np.unique(self.residue_index[ranked], return_index=True)
        chosen = self.altloc[ranked[best]][np.searchsorted(residues, self.residue_index[alternates])]
        main[alternates] = self.altloc[alternates] == chosen
        return main

    @cached_property
    def is_hydrogen(self) -> np.ndarray:
        return np.isin(self.element, ("H", "D"))

    @cached_property
    def is_water(self) -> np.ndarray:
        return np.isin(self.residue_name, WATER_NAMES)

    @cached_property
    def is_nucleotide(self) -> np.ndarray:
        return np.isin(self.residue_name, NUCLEOTIDE_NAMES)

    @cached_property
    def chain_segment(self) -> np.ndarray:
        """The segment as part of a chain's identity; blank in files that count residues in that column."""
        segments = self.segment[self.residue_starts]
        return (
            np.full(len(self), "") if 2 * len(set(segments.tolist())) > len(segments) > 10 else self.segment
        )

    @cached_property
    def chain_label(self) -> np.ndarray:
        """The chain's name, or the segment's where the chain has none."""
        return np.where(self.chain == "", self.chain_segment, self.chain)

    def find(self, address: AtomAddress) -> np.ndarray:
        """The indices of an atom's conformers."""
        found = np.flatnonzero(self.number == address.number)
        same = (self.chain[found] == address.chain) & (self.insertion[found] == address.insertion)
        return found[same & (self.name[found] == address.name)]

    def residues(self, index: np.ndarray) -> list[Residue]:
        """The residue of each of the given atoms."""
        labels = (self.chain_segment, self.chain, self.number, self.insertion, self.residue_name)
        return list(map(Residue, *(label[index].tolist() for label in labels)))


@dataclass(frozen=True, eq=False)
class Model:
    """One state: atoms and their coordinates (atoms, 3) in Å. Models may share one `Atoms`."""

    atoms: Atoms
    xyz: np.ndarray

    def __post_init__(self) -> None:
        if not np.isfinite(self.xyz).all():
            first = np.flatnonzero(~np.isfinite(self.xyz).all(axis=1))[:1]
            atom = f"{self.atoms.name[first[0]]} of {self.atoms.residues(first)[0]}"
            raise PackposeError(f"the coordinates of atom {atom} are not numbers")


@dataclass(frozen=True, eq=False)
class Structure:
    """One or more models. `source` is the file they were read from, which has all that they leave out."""

    name: str
    models: list[Model]
    source: CifFile | PdbFile | None = None
    path: Path | None = None
    links_to_mates: Sequence[tuple[AtomAddress, AtomAddress]] = ()  # bonds to a symmetry mate, by the header
