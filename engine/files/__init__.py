"""PDB and mmCIF files."""

from .edit import ModelEdit
from .reading import StructureLike, as_structure, read_structure
from .writing import write_edited, write_structure

__all__ = ["ModelEdit", "StructureLike", "as_structure", "read_structure", "write_edited", "write_structure"]
