"""Recognises amino acids and their atoms under the names that different programs give them."""

import numpy as np

from packpose.rotamers.amino_acids import AMINO_ACIDS, TYPE, O

from .structure import NUCLEOTIDE_NAMES, Atoms

# Amber, CHARMM and GROMACS name residues by their protonation.
_SYNONYMS = {
    "ARG": "ARN",
    "ASP": "ASH ASPH ASPP",
    "CYS": "CYX CYM CYS2",
    "GLU": "GLH GLUH GLUP",
    "HIS": "HID HIE HIP HSD HSE HSP HISD HISE HISH",
    "LYS": "LYN LSN LYSH",
}
_TYPES = TYPE | {other: TYPE[name] for name, others in _SYNONYMS.items() for other in others.split()}
_SLOTS = {(kind, name): slot for kind, acid in enumerate(AMINO_ACIDS) for slot, name in enumerate(acid.atoms)}
_SLOTS |= {(kind, name): O for kind in TYPE.values() for name in ("OT1", "OC1")}
_SLOTS[TYPE["ILE"], "CD"] = _SLOTS[TYPE["ILE"], "CD1"]

_BASES = {"ADE": "A", "CYT": "C", "GUA": "G", "THY": "DT", "URA": "U"}


def standard_name(residue_name: str) -> str:
    """The Protein Data Bank's name for a residue that a simulation program has renamed."""
    if residue_name in NUCLEOTIDE_NAMES:
        return _BASES.get(residue_name, residue_name.removeprefix("R").rstrip("35"))
    return AMINO_ACIDS[_TYPES[residue_name]].name if residue_name in _TYPES else residue_name


def types_and_slots(atoms: Atoms) -> tuple[np.ndarray, np.ndarray]:
    """Each atom's residue type (UNK for any other) and slot (-1 where the type has no such atom)."""
    types = [_TYPES.get(name, TYPE["UNK"]) for name in atoms.residue_name.tolist()]
    slots = [_SLOTS.get(key, -1) for key in zip(types, atoms.name.tolist(), strict=True)]
    return np.array(types, int), np.array(slots, int)
