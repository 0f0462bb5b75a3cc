"""From a file to a `Structure`."""

import codecs
import gzip
import re
import zlib
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import gemmi
import numpy as np

from packpose.engine.errors import PackposeError, about
from packpose.engine.formats import parse_name
from packpose.engine.naming import standard_name
from packpose.engine.structure import Atoms, Model, Structure

LARGEST_FILE = 2**31  # bytes, unzipped: about 25 million atoms

StructureLike = Structure | str | PathLike[str]

_FIRST_COORDINATES = re.compile(rb"^(?:ATOM  |HETATM|MODEL )", re.MULTILINE)
_FIRST_ATOM = re.compile(rb"^(?:ATOM  |HETATM).*", re.MULTILINE)
_OVERFLOW = re.compile(rb"^((?:ATOM  |HETATM).{24}(?:.{8}){0,2})\*{8}", re.MULTILINE)
_LINE_NUMBER = re.compile(rb"[ \d]{3}\d|..\d\d")  # until 1996, where the element and the charge are now


@dataclass(frozen=True)
class Source:
    """All that the file held. The engine reads none of it; the writer passes it on."""

    parsed: gemmi.Structure
    pdb_header: bytes | None = None
    document: gemmi.cif.Document | None = None


def as_structure(structure: StructureLike) -> Structure:
    return structure if isinstance(structure, Structure) else read_structure(structure)


def read_structure(path: str | PathLike[str]) -> Structure:
    """Read every model of a PDB or mmCIF file, gzipped or not."""
    name = parse_name(Path(path))
    with about(path):
        try:
            with (gzip.open if name.is_gzipped else open)(path, "rb") as stream:
                text = stream.read(LARGEST_FILE + 1).removeprefix(codecs.BOM_UTF8)
            if len(text) > LARGEST_FILE:
                raise PackposeError(f"larger than the limit of {LARGEST_FILE // 2**30} GB")
            source = _parse_cif(text) if name.is_cif else _parse_pdb(text)
            return Structure(name.stem, _models(source.parsed), source, Path(path))
        except (EOFError, zlib.error):
            raise PackposeError("the gzip data is cut off or damaged") from None
        except (RuntimeError, ValueError, IndexError) as error:
            raise PackposeError(f"cannot read it: {' '.join(str(error).split())}") from None


def _parse_pdb(text: bytes) -> Source:
    text = text.replace(b"\r", b"\n")
    start, atom = _FIRST_COORDINATES.search(text), _FIRST_ATOM.search(text)
    if not start or not atom:
        raise PackposeError("no atoms: it has no ATOM or HETATM record")
    if b"*****" in text[start.start() :]:
        text = _OVERFLOW.sub(rb"\1     nan", text)  # gemmi would read it as 0
    width = 72 if _LINE_NUMBER.fullmatch(atom[0][76:80]) else 0
    header = b"".join(line + b"\n" for line in text[: start.start()].splitlines() if line.strip())
    parsed = gemmi.read_pdb_string(text, max_line_length=width)
    if width or not atom[0][76:78].strip():
        _infer_elements(parsed)
    return Source(parsed, pdb_header=header)


def _infer_elements(parsed: gemmi.Structure) -> None:
    """gemmi goes by a name's column, which simulation programs ignore: their CA and HG are not metals."""
    for residue in (residue for model in parsed for chain in model for residue in chain):
        known = gemmi.find_tabulated_residue(standard_name(residue.name))
        if known and known.is_standard():
            for atom in residue:
                atom.element = gemmi.Element(atom.name.lstrip("0123456789")[:1])


def _parse_cif(text: bytes) -> Source:
    document = gemmi.cif.read_string(text.decode(errors="replace"))
    if not len(document):
        raise PackposeError("no atoms: it has no data block")
    return Source(gemmi.make_structure_from_block(document[0]), document=document)


def _models(parsed: gemmi.Structure) -> list[Model]:
    sizes = [model.count_atom_sites() for model in parsed]
    if not sizes or not all(sizes):
        raise PackposeError("no atoms" + (f" in model {sizes.index(0) + 1}" if any(sizes) else ""))
    flat = gemmi.FlatStructure(parsed)
    flat.strings_as_numbers = False
    xyz = np.array(flat.pos)
    labels: list[Any] = [flat.chain_ids, flat.resnums, flat.icodes, flat.residue_names, flat.atom_names]
    labels += [flat.altlocs, flat.element_names, flat.occ]

    models: list[Model] = []
    previous: list[np.ndarray] = []
    for parsed_model, (start, end) in zip(parsed, pairwise(np.cumsum([0, *sizes])), strict=True):
        own = [label[start:end] for label in labels]
        # The models of a trajectory share their labels, and turning those into text is the slow part.
        same = previous and all(map(np.array_equal, own, previous))
        models.append(Model(models[-1].atoms if same else _atoms(parsed_model, *own), xyz[start:end]))
        previous = own
    return models


def _atoms(
    model: gemmi.Model,
    chain: np.ndarray,
    number: np.ndarray,
    insertion: np.ndarray,
    residue_name: np.ndarray,
    name: np.ndarray,
    altloc: np.ndarray,
    element: np.ndarray,
    occupancy: np.ndarray,
) -> Atoms:
    segments, sizes = zip(
        *((residue.segment, len(residue)) for part in model for residue in part), strict=True
    )
    return Atoms(
        segment=np.repeat(segments, sizes),
        chain=chain.astype(str),
        number=number.astype(int),
        insertion=np.where(insertion == ord(" "), 0, insertion).astype(np.uint32).view("U1"),
        residue_name=residue_name.astype(str),
        name=name.astype(str),
        altloc=altloc.astype(np.uint32).view("U1"),
        element=np.char.upper(element).astype(str),
        occupancy=occupancy.astype(float),
    )
