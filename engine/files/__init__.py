"""PDB and mmCIF files, through gemmi."""

from .reading import Source, StructureLike, as_structure, read_structure
from .writing import ModelEdit, write_edited, write_structure

__all__ = [
    "ModelEdit",
    "Source",
    "StructureLike",
    "as_structure",
    "read_structure",
    "write_edited",
    "write_structure",
]
