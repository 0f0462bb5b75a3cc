"""Sorts a PDB file's lines into models, and reads the atoms' labels and coordinates from them."""

import re
from dataclasses import dataclass
from itertools import pairwise

import gemmi
import numpy as np

from packpose.engine.errors import PackposeError
from packpose.engine.naming import element_of
from packpose.engine.structure import Atoms, Model

from . import columns
from .columns import BLANK, SPARE, as_table, cells, formatted, is_blank, numbers, text

_ATOM, _FOLLOWER = (b"ATOM ", b"HETATM"), (b"ANISOU", b"SIGATM", b"SIGUIJ")
_END = re.compile(rb"END(MDL|\s|$)")
_LINE_NUMBER = re.compile(rb"[ \d]{3}\d|..\d\d")  # until 1996, where the element and the charge are now
_NEVER_EXTENDED = ("ALA", "GLY", "LEU", "SER", "VAL", "A", "G", "DA", "DG")


@dataclass(frozen=True)
class Records:
    """The lines of one model."""

    lead: list[bytes]  # before its first atom, its MODEL line among them
    atoms: np.ndarray  # a table
    followers: np.ndarray  # a table of ANISOU lines and the like
    followed: np.ndarray  # (followers,) the atom that each is about
    others: list[tuple[int, bytes]]  # TER and any other line, each with the number of atoms before it

    @property
    def is_anisou(self) -> np.ndarray:
        return cells(self.followers, columns.RECORD) == b"ANISOU"

    def anisotropy(self) -> tuple[np.ndarray, np.ndarray]:
        """The atoms that have it, and their U11, U22, U33, U12, U13 and U23 in 10⁻⁴ Å²."""
        values = numbers(self.followers[self.is_anisou], columns.ANISOTROPY, "ANISOU values", 6)
        return self.followed[self.is_anisou], values.reshape(-1, 6)


@dataclass(frozen=True)
class PdbFile:
    header: list[bytes]
    models: list[Records]
    footer: list[bytes]

    def parsed_header(self, records: tuple[bytes, ...] = (b"",)) -> gemmi.Structure:
        lines = [line for line in self.header if line.startswith(records) and not _END.match(line)]
        return gemmi.read_pdb_string(b"\n".join([*lines, b"END\n"]).decode("latin-1"))


def read_pdb(data: bytes) -> tuple[PdbFile, list[Model]]:
    file = _split([line for line in data.splitlines() if line.strip()])
    models: list[Model] = []
    previous = None
    for records in file.models:
        table = records.atoms
        if is_blank(table, slice(53, columns.WIDTH)).any():
            raise PackposeError("an atom's line is cut short, before the end of its coordinates")
        if _LINE_NUMBER.fullmatch(table[0, 76:].tobytes()):
            table[:, 72:] = records.followers[:, 72:] = BLANK
        _fill_in_blanks(table)
        # The models of a trajectory share their labels, and turning those into text is the slow part.
        labels = np.hstack([table[:, 12:27], table[:, columns.OCCUPANCY], table[:, 72:]]).tobytes()
        atoms, previous = models[-1].atoms if labels == previous else _atoms(table), labels
        models.append(Model(atoms, numbers(table, columns.XYZ, "coordinates", 3).reshape(-1, 3)))
    return file, models


def _split(lines: list[bytes]) -> PdbFile:
    """A model starts at MODEL, or after ENDMDL or END, which is all that some programs put between frames."""
    spans: list[list[int]] = []  # the first line of each model, its first atom, and its last
    start, is_open = 0, False
    for number, line in enumerate(lines):
        if line.startswith(_ATOM):
            if not is_open:
                spans.append([start, number, number])
            spans[-1][2], is_open = number, True
        elif is_open and (line.startswith(b"MODEL") or _END.match(line)):
            start, is_open = number + line.startswith(b"END"), False
    if not spans:
        raise PackposeError("no atoms: it has no ATOM or HETATM record")

    first_atom, last_atom = spans[0][1], spans[-1][2]
    spans[0][0] = next((i for i in range(first_atom) if lines[i].startswith(b"MODEL")), first_atom)
    closing = (*_FOLLOWER, b"TER", b"ENDMDL")
    end = 1 + max(i for i in range(last_atom, len(lines)) if i == last_atom or lines[i].startswith(closing))
    models = [
        _records(lines[start:first], lines[first:following])
        for (start, first, _), (following, *_) in pairwise([*spans, [end]])
    ]
    return PdbFile(lines[: spans[0][0]], models, lines[end:])


def _records(lead: list[bytes], lines: list[bytes]) -> Records:
    table = as_table(lines)
    is_atom = (cells(table, slice(0, 5)) == _ATOM[0]) | (cells(table, columns.RECORD) == _ATOM[1])
    is_follower, atoms_so_far = np.isin(cells(table, columns.RECORD), _FOLLOWER), np.cumsum(is_atom)
    others = [
        (int(atoms_so_far[i]), lines[i])
        for i in np.flatnonzero(~is_atom & ~is_follower)
        if not _END.match(lines[i])
    ]
    lead = [line for line in lead if not _END.match(line)]
    return Records(lead, table[is_atom], table[is_follower], atoms_so_far[is_follower] - 1, others)


def _fill_in_blanks(table: np.ndarray) -> None:
    """Lines may end after the coordinates."""
    for place, value in ((columns.OCCUPANCY, 1), (columns.B_FACTOR, 0)):
        table[is_blank(table, place), place] = formatted("%6.2f", [value])
    if len(unknown := np.flatnonzero(~np.char.isalpha(text(table, columns.ELEMENT)))):
        kinds, first, kind = np.unique(cells(table[unknown], slice(12, 21)), True, True)
        residues = _names_and_chains(table)[0][unknown[first]].tolist()
        elements = list(map(element_of, residues, (cell[:4].decode("latin-1") for cell in kinds)))
        table[unknown, columns.ELEMENT] = formatted("%2s", elements)[kind]


def _names_and_chains(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    has_wide_chains = np.isin(text(table[table[:, SPARE] != BLANK], slice(17, SPARE)), _NEVER_EXTENDED).any()
    border = SPARE if has_wide_chains else SPARE + 1
    return text(table, slice(17, border)), text(table, slice(border, 22))


def _atoms(table: np.ndarray) -> Atoms:
    residue_name, chain = _names_and_chains(table)
    written, which = np.unique(cells(table, columns.NUMBER), return_inverse=True)
    return Atoms(
        segment=text(table, columns.SEGMENT),
        chain=chain,
        number=np.array([columns.residue_number(cell.decode("latin-1").strip()) for cell in written])[which],
        insertion=text(table, columns.INSERTION),
        residue_name=residue_name,
        name=text(table, columns.NAME),
        altloc=text(table, columns.ALTLOC),
        element=np.char.upper(text(table, columns.ELEMENT)),
        occupancy=numbers(table, columns.OCCUPANCY, "occupancies"),
    )
