"""What a file's name says about it."""

from pathlib import Path
from typing import NamedTuple

from .errors import PackposeError

# Biological assemblies come as .pdb1, .pdb2 and so on.
_PDB_SUFFIXES = {".pdb", ".ent", *(f".pdb{number}" for number in range(1, 100))}
_CIF_SUFFIXES = {".cif", ".mmcif"}


class FileName(NamedTuple):
    stem: str
    is_cif: bool
    is_gzipped: bool

    @property
    def plain(self) -> str:
        """The name that an output in the same format gets."""
        return self.stem + (".cif" if self.is_cif else ".pdb")


def is_structure_file(path: Path) -> bool:
    return _unzipped(path).suffix.lower() in _PDB_SUFFIXES | _CIF_SUFFIXES


def parse_name(path: Path) -> FileName:
    if not is_structure_file(path):
        raise PackposeError(
            f"{path}: unknown format: the name must end in .pdb, .ent or .cif, with or without .gz"
        )
    inner = _unzipped(path)
    return FileName(inner.stem, inner.suffix.lower() in _CIF_SUFFIXES, inner != path)


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
