"""Recognises amino acids and their atoms under the names that different programs give them."""

import gemmi
import numpy as np

from packpose.rotamers.amino_acids import AMINO_ACIDS, TYPE, O

from .structure import NUCLEOTIDE_NAMES, WATER_NAMES, Atoms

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
_TYPES |= {end + name: kind for name, kind in _TYPES.items() if len(name) == 3 for end in "NC"}  # NALA, CALA
_SLOTS = {(kind, name): slot for kind, acid in enumerate(AMINO_ACIDS) for slot, name in enumerate(acid.atoms)}
_SLOTS |= {(kind, name): O for kind in TYPE.values() for name in ("OT1", "OC1")}
_SLOTS[TYPE["ILE"], "CD"] = _SLOTS[TYPE["ILE"], "CD1"]

_BASES = {"ADE": "A", "CYT": "C", "GUA": "G", "THY": "DT", "URA": "U"}
_CHARMM_IONS = {"SOD": "NA", "POT": "K", "CLA": "CL", "CAL": "CA", "LIT": "LI", "CES": "CS"}


def standard_name(residue_name: str) -> str:
    """The Protein Data Bank's name for a residue that a simulation program has renamed."""
    if residue_name in NUCLEOTIDE_NAMES:
        return _BASES.get(residue_name, residue_name.removeprefix("R").rstrip("35"))
    return AMINO_ACIDS[_TYPES[residue_name]].name if residue_name in _TYPES else residue_name


def element_of(residue_name: str, name_columns: str) -> str:
    """From the four columns of an atom's name, in a PDB file that has none for the element.

    The format starts elements of two letters a column earlier. Simulation programs ignore that, so
    their CA and HG are not metals, while their ions are.
    """
    letters = "".join(filter(str.isalpha, name_columns)).upper()
    if residue_name in _TYPES or residue_name in NUCLEOTIDE_NAMES or residue_name in WATER_NAMES:
        return "SE" if letters == "SE" else letters[:1] or "X"
    is_ion = letters == residue_name.upper().rstrip("+-0123456789")
    if is_ion and letters in _CHARMM_IONS:
        return _CHARMM_IONS[letters]
    is_aligned_as_two = name_columns[:2].isalpha() and not (letters[0] == "H" and name_columns[3] != " ")
    is_element = gemmi.Element(letters[:2]).atomic_number > 0
    return (
        letters[:2]
        if is_element and (is_aligned_as_two or (is_ion and len(letters) == 2))
        else letters[:1] or "X"
    )


def types_and_slots(atoms: Atoms) -> tuple[np.ndarray, np.ndarray]:
    """Each atom's residue type (UNK for any other) and slot (-1 where the type has no such atom)."""
    types = [_TYPES.get(name, TYPE["UNK"]) for name in atoms.residue_name.tolist()]
    slots = [_SLOTS.get(key, -1) for key in zip(types, atoms.name.tolist(), strict=True)]
    return np.array(types, int), np.array(slots, int)
