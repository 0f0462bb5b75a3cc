"""Which atoms of a model take part in the fit."""

import numpy as np

from packpose.engine.structure import Atoms

_SUGAR_CARBON = ("C1'", "C1*")
_BACKBONE = ("N", "CA", "C", "O", "P", "O5'", "C5'", "C4'", "C3'", "O3'", "O5*", "C5*", "C4*", "C3*", "O3*")


def trace_atoms(atoms: Atoms) -> np.ndarray:
    """One atom for each residue of a polymer: CA, or C1', or P where a nucleotide has nothing else."""
    sugar, phosphorus = np.isin(atoms.name, _SUGAR_CARBON), atoms.name == "P"
    has_sugar = _in_residue_with(atoms, sugar)
    nucleic = atoms.is_nucleotide | (has_sugar & _in_residue_with(atoms, phosphorus))
    alpha_carbon = (atoms.name == "CA") & (atoms.element == "C")
    return atoms.is_main_conformer & (alpha_carbon | nucleic & (sugar | phosphorus & ~has_sugar))


def atoms_in_set(atoms: Atoms, name: str) -> np.ndarray:
    trace = trace_atoms(atoms)
    if name == "ca":
        return trace
    if name == "all":
        return atoms.is_main_conformer & ~atoms.is_water
    heavy = atoms.is_main_conformer & ~atoms.is_hydrogen & _in_residue_with(atoms, trace)
    return heavy & np.isin(atoms.name, _BACKBONE) if name == "backbone" else heavy


def _in_residue_with(atoms: Atoms, mask: np.ndarray) -> np.ndarray:
    return (np.bincount(atoms.residue_index, mask) > 0)[atoms.residue_index]
