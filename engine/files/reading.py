"""From a file to a `Structure`."""

import codecs
import gzip
import re
import zlib
from os import PathLike
from pathlib import Path

import gemmi

from packpose.engine.errors import PackposeError, about
from packpose.engine.formats import parse_name
from packpose.engine.structure import AtomAddress, Structure

from .mmcif import CifFile, read_cif
from .pdb import PdbFile, read_pdb

LARGEST_FILE = 2**31  # bytes, unzipped: about 25 million atoms

StructureLike = Structure | str | PathLike[str]


def as_structure(structure: StructureLike) -> Structure:
    return structure if isinstance(structure, Structure) else read_structure(structure)


def read_structure(path: str | PathLike[str]) -> Structure:
    """Read every model of a PDB or mmCIF file, gzipped or not."""
    name = parse_name(Path(path))
    with about(path):
        try:
            with (gzip.open if name.is_gzipped else open)(path, "rb") as stream:
                stream.seek(LARGEST_FILE)  # holds none of it in memory
                if stream.read(1):
                    raise PackposeError(f"larger than the limit of {LARGEST_FILE // 2**30} GB")
                stream.seek(0)
                data = stream.read().removeprefix(codecs.BOM_UTF8)
            source, models = read_cif(data) if name.is_cif else read_pdb(data)
            return Structure(name.stem, models, source, Path(path), _links_to_mates(source))
        except (EOFError, zlib.error):
            raise PackposeError("the gzip data is cut off or damaged") from None
        except (RuntimeError, ValueError, IndexError) as error:
            cause = re.sub(r"^string:(\d+)\S*", r"line \1:", " ".join(str(error).split()))
            raise PackposeError(f"cannot read it: {cause}") from None


def _links_to_mates(source: CifFile | PdbFile) -> list[tuple[AtomAddress, AtomAddress]]:
    parsed = source.parsed if isinstance(source, CifFile) else source.parsed_header((b"LINK", b"SSBOND"))
    return [
        (_address(link.partner1), _address(link.partner2))
        for link in parsed.connections
        if link.asu == gemmi.Asu.Different and link.type != gemmi.ConnectionType.Hydrog
    ]


def _address(atom: gemmi.AtomAddress) -> AtomAddress:
    site = atom.res_id.seqid
    return AtomAddress(atom.chain_name, site.num or 0, site.icode.strip(), atom.atom_name)
