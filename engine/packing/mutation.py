"""Changes residues' types ahead of packing, and finds the neighbours that should make room."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from packpose.engine.errors import PackposeError
from packpose.engine.structure import Model
from packpose.rotamers.amino_acids import CB, TYPE

from .held import TERMINAL_OXYGENS
from .protein import Layout, Protein, read_protein
from .reach import atoms_or_reach

ROOM = 4.0  # Å around the old side chain and the new one's rotamers
_AMINE_HYDROGENS = "H HN D H1 H2 H3 HT1 HT2 HT3 1H 2H 3H".split()
_NAMES = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL".split()
_BY_LETTER = dict(zip("ARNDCQEGHILKMFPSTWYV", _NAMES, strict=True))


@dataclass(frozen=True)
class Mutated:
    model: Model  # the mutated residues have their new names, and only their backbones' atoms but for HA
    source: np.ndarray  # (atoms,) the same atom in the input
    sites: np.ndarray  # (atoms,) mask
    vacated: np.ndarray  # (atoms, 3) where the old side chains were

    def surroundings(self, protein: Protein, layout: Layout) -> np.ndarray:
        """Which residues touch an old side chain, or could touch a new one."""
        points, owners = atoms_or_reach(protein)
        contested = np.concatenate([points[layout.residues_with(self.sites)[owners]], self.vacated])
        distances, _ = KDTree(contested).query(points, distance_upper_bound=ROOM)
        return np.isin(np.arange(len(protein)), owners[np.isfinite(distances)])


def mutate(model: Model, mutations: Sequence[tuple[np.ndarray, str]]) -> Mutated:
    """Each mutation is a mask of atoms, and the three-letter name or the letter of the new type."""
    atoms, sites = model.atoms, np.zeros(len(model.atoms), dtype=bool)
    _, layout = read_protein(model)
    for mask, written in mutations:
        name = _BY_LETTER.get(written.upper(), written.upper())
        if name not in TYPE or name == "UNK":
            raise PackposeError(f"{written!r} is not an amino acid: write it like TRP or W")
        site = np.append(layout.residues_with(mask), False)[layout.residue_of_atom]
        if not site.any():
            raise PackposeError(f"no amino acid with N, CA and C is selected to become {name}")
        atoms, sites = atoms.with_labels(site, residue_name=np.array(name)), sites | site
    backbone = ((layout.slot_of_atom >= 0) & (layout.slot_of_atom < CB)) | np.isin(
        atoms.name, TERMINAL_OXYGENS
    )
    backbone |= np.isin(atoms.name, _AMINE_HYDROGENS) & (atoms.residue_name != "PRO")
    source = np.flatnonzero(backbone | ~sites)
    vacated = model.xyz[sites & ~backbone & ~atoms.is_hydrogen]
    return Mutated(Model(atoms[source], model.xyz[source]), source, sites[source], vacated)
