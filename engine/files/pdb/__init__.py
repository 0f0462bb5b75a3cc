"""PDB files, kept as their own lines so that whatever is not edited comes out as it went in.

gemmi would merge residues whose numbers repeat, misread residue names of four letters, and drop the
records that it does not know, such as a docking program's scores.
"""

from .reading import PdbFile, read_pdb
from .writing import edited_pdb

__all__ = ["PdbFile", "edited_pdb", "read_pdb"]
