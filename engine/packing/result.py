"""What `pack` returns. Free of torch, so that PyMOL can receive it from a worker without the wait."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from typing import NamedTuple

import numpy as np

from packpose.engine.files import ModelEdit, write_edited
from packpose.engine.structure import Model, Residue, Structure
from packpose.engine.tables import Row, residue_columns

NAMED_IN_SUMMARY = 20
UNLIKELY, SURE = 0.02, 0.7


class Alternative(NamedTuple):
    """A likely conformation of a side chain."""

    rotamer: str
    chi: tuple[float, ...]  # degrees
    probability: float


class PackedResidue(NamedTuple):
    residue: Residue
    rotamer: str
    chi: tuple[float, ...]  # degrees
    probability: float  # that every χ is within 20° of the truth
    variance: float  # Å², over the atoms that χ moves
    alternatives: tuple[Alternative, ...]  # likeliest first
    input_probability: float | None  # the same for the input's side chain, if it is whole and was checked

    @property
    def is_doubted(self) -> bool:
        """Whether the network is sure of another conformation than the input's."""
        return (
            self.input_probability is not None
            and self.input_probability < UNLIKELY
            and self.probability > SURE
        )


@dataclass(frozen=True)
class PackedModel:
    input_index: int  # which of the input's models this came from
    model: Model
    origin: np.ndarray  # (atoms,) the same atom in the input, or -1 for a new one
    anchor: np.ndarray  # (atoms,) for a rebuilt atom its residue's CA in the input, else -1
    bonds: np.ndarray  # (bonds, 3) two atoms and the order, for every bond of a rebuilt atom
    residue_of_atom: np.ndarray  # (atoms,) index into `residues`, or -1
    residues: list[PackedResidue]
    left: list[tuple[Residue, str]]  # asked for, but left as they are, and why
    contacts: dict[tuple[str, str], int]  # interface residues at each contacting pair of chains
    water_overlaps: list[tuple[Residue, Residue]]  # a packed side chain, and the water
    displaced_waters: list[Residue]  # by a mutation; they are not in `model`

    @property
    def atom_variance(self) -> np.ndarray:
        """(atoms,) the residue's variance, NaN where it has none."""
        return np.array([*(one.variance for one in self.residues), np.nan])[self.residue_of_atom]


@dataclass(frozen=True)
class Packing:
    input: Structure
    models: list[PackedModel]

    @property
    def structure(self) -> Structure:
        return Structure(self.input.name, [packed.model for packed in self.models])

    def write(self, path: str | PathLike[str], variance_as_b: bool = False) -> None:
        """Write PDB or mmCIF, by the suffix. All that was not packed is as in the input file."""
        edits = [
            ModelEdit(
                self.input,
                packed.input_index,
                packed.model,
                origin=packed.origin,
                anchor=packed.anchor,
                values=packed.atom_variance if variance_as_b else None,
            )
            for packed in self.models
        ]
        write_edited(edits, path)

    def rows(self) -> Iterator[Row]:
        """One per packed residue and model."""
        for number, packed in enumerate(self.models, 1):
            waters = defaultdict(list)
            for residue, water in packed.water_overlaps:
                waters[residue].append(str(water))
            for one in packed.residues:
                chi = {f"chi{k + 1}": one.chi[k] if k < len(one.chi) else "" for k in range(4)}
                yield {
                    "structure": self.input.name,
                    "model": number,
                    **residue_columns(one.residue),
                    "variance": one.variance,
                    "probability": one.probability,
                    "rotamer": one.rotamer,
                    **chi,
                    "alternatives": "; ".join(map(_describe, one.alternatives)),
                    "input_probability": "" if one.input_probability is None else one.input_probability,
                    "overlapped_waters": "; ".join(waters[one.residue]),
                }

    def summary(self) -> list[str]:
        """A few lines on the first model."""
        first = self.models[0]
        line = f"packed {len(first.residues)} side chains"
        if len(self.models) > 1:
            line += f" in each of {len(self.models)} models"
        if first.residues:
            line += f"; mean probability {np.mean([one.probability for one in first.residues]):.2f}"
        lines = [
            line,
            *(f"{a} and {b}: {count} interface residues" for (a, b), count in first.contacts.items()),
        ]
        notes = defaultdict(list)
        notes["the input's side chain is unlikely"] = [
            str(one.residue) for one in first.residues if one.is_doubted
        ]
        notes["waters displaced by the mutation"] = list(map(str, first.displaced_waters))
        notes["side chains that overlap a water"] = [f"{a} with {b}" for a, b in first.water_overlaps]
        for residue, reason in first.left:
            notes[f"left as it is ({reason})"].append(str(residue))
        return lines + [f"{title}: {name_some(names)}" for title, names in notes.items() if names]


def name_some(names: list[str]) -> str:
    more = f" and {len(names) - NAMED_IN_SUMMARY} more" if len(names) > NAMED_IN_SUMMARY else ""
    return ", ".join(names[:NAMED_IN_SUMMARY]) + more


def _describe(alternative: Alternative) -> str:
    angles = " ".join(f"{angle:.0f}" for angle in alternative.chi)
    return f"{alternative.rotamer} ({angles}) {alternative.probability:.2f}"
