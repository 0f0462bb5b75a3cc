"""The amino acids' atoms, bonds and ideal geometry, and the same as arrays indexed by type.

Lengths and angles are medians over Protein Data Bank entries of 1.5 Å or better.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

BACKBONE = ("N", "CA", "C", "O")
N, CA, C, O, CB = range(5)  # noqa: E741
SLOTS = 14
MAX_CHI = 4


class Atom(NamedTuple):
    """An atom placed from its parent, grandparent and great-grandparent, with every χ at zero."""

    name: str
    parent: str
    bond: float
    angle: float
    torsion: float = 0.0


@dataclass(frozen=True)
class AminoAcid:
    name: str
    side_chain: tuple[Atom, ...] = ()
    chi_count: int = 0
    symmetric: bool = False  # half a turn of the last χ gives the same side chain
    ring_bonds: str = ""
    double_bonds: str = ""

    @property
    def atoms(self) -> tuple[str, ...]:
        """Names by slot. The atom that χk ends on is in slot CB + k."""
        return (*BACKBONE, *(atom.name for atom in self.side_chain))

    @property
    def bonds(self) -> list[tuple[str, str, int]]:
        """The side chain's bonds, those to the backbone included, with their orders."""
        pairs = [f"{atom.parent}-{atom.name}" for atom in self.side_chain] + self.ring_bonds.split()
        doubles = self.double_bonds.split()
        return [(pair.split("-")[0], pair.split("-")[1], 1 + (pair in doubles)) for pair in pairs]


_CB = Atom("CB", "CA", 1.531, 110.5, -122.5)
_BRANCHED_CB = Atom("CB", "CA", 1.541, 111.2, -122.7)
_CG = Atom("CG", "CB", 1.521, 113.8)
_BENZENE = (
    Atom("CG", "CB", 1.507, 113.8),
    Atom("CD1", "CG", 1.389, 120.8),
    Atom("CD2", "CG", 1.389, 120.8, 180),
    Atom("CE1", "CD1", 1.388, 121.0, 180),
    Atom("CE2", "CD2", 1.388, 121.0, 180),
    Atom("CZ", "CE1", 1.382, 119.8),
)
_BENZENE_BONDS = ("CZ-CE2", "CG-CD1 CD2-CE2 CE1-CZ")

# fmt: off
AMINO_ACIDS = (
    AminoAcid("ALA", (_CB,)),
    AminoAcid("ARG", (_CB, _CG, Atom("CD", "CG", 1.521, 112.0), Atom("NE", "CD", 1.460, 111.7),
                      Atom("CZ", "NE", 1.330, 124.7), Atom("NH1", "CZ", 1.328, 120.6),
                      Atom("NH2", "CZ", 1.327, 119.7, 180)), 4, double_bonds="CZ-NH1"),
    AminoAcid("ASN", (_CB, Atom("CG", "CB", 1.514, 112.6), Atom("OD1", "CG", 1.233, 120.9),
                      Atom("ND2", "CG", 1.327, 116.4, 180)), 2, double_bonds="CG-OD1"),
    AminoAcid("ASP", (_CB, Atom("CG", "CB", 1.517, 113.1), Atom("OD1", "CG", 1.250, 118.5),
                      Atom("OD2", "CG", 1.250, 118.5, 180)), 2, True, double_bonds="CG-OD1"),
    AminoAcid("CYS", (_CB, Atom("SG", "CB", 1.807, 114.0)), 1),
    AminoAcid("GLN", (_CB, _CG, Atom("CD", "CG", 1.515, 112.8), Atom("OE1", "CD", 1.234, 120.9),
                      Atom("NE2", "CD", 1.328, 116.4, 180)), 3, double_bonds="CD-OE1"),
    AminoAcid("GLU", (_CB, _CG, Atom("CD", "CG", 1.518, 113.5), Atom("OE1", "CD", 1.251, 118.5),
                      Atom("OE2", "CD", 1.251, 118.5, 180)), 3, True, double_bonds="CD-OE1"),
    AminoAcid("GLY"),
    AminoAcid("HIS", (_CB, Atom("CG", "CB", 1.495, 113.6), Atom("ND1", "CG", 1.378, 122.6),
                      Atom("CD2", "CG", 1.354, 131.0, 180), Atom("CE1", "ND1", 1.323, 109.1, 180),
                      Atom("NE2", "CD2", 1.373, 107.2, 180)), 2, False, "CE1-NE2", "CG-CD2 ND1-CE1"),
    AminoAcid("ILE", (_BRANCHED_CB, Atom("CG1", "CB", 1.533, 110.5), Atom("CD1", "CG1", 1.517, 114.0),
                      Atom("CG2", "CB", 1.527, 110.6, -123.6)), 2),
    AminoAcid("LEU", (_CB, Atom("CG", "CB", 1.529, 115.8), Atom("CD1", "CG", 1.522, 110.4),
                      Atom("CD2", "CG", 1.523, 110.7, 123.0)), 2),
    AminoAcid("LYS", (_CB, _CG, Atom("CD", "CG", 1.522, 111.7), Atom("CE", "CD", 1.520, 111.6),
                      Atom("NZ", "CE", 1.491, 111.8)), 4),
    AminoAcid("MET", (_CB, _CG, Atom("SD", "CG", 1.805, 113.1), Atom("CE", "SD", 1.791, 100.7)), 3),
    AminoAcid("PHE", (_CB, *_BENZENE), 2, True, *_BENZENE_BONDS),
    AminoAcid("PRO", (Atom("CB", "CA", 1.533, 103.2, -119.8), Atom("CG", "CB", 1.496, 104.2),
                      Atom("CD", "CG", 1.507, 105.1)), 2, ring_bonds="CD-N"),
    AminoAcid("SER", (_CB, Atom("OG", "CB", 1.417, 110.9)), 1),
    AminoAcid("THR", (_BRANCHED_CB, Atom("OG1", "CB", 1.433, 109.3),
                      Atom("CG2", "CB", 1.522, 111.3, -120.7)), 1),
    AminoAcid("TRP", (_CB, Atom("CG", "CB", 1.498, 114.1), Atom("CD1", "CG", 1.367, 127.1),
                      Atom("CD2", "CG", 1.433, 126.6, 180), Atom("NE1", "CD1", 1.375, 110.1, 180),
                      Atom("CE2", "CD2", 1.411, 107.2, 180), Atom("CE3", "CD2", 1.400, 133.9),
                      Atom("CZ2", "CE2", 1.396, 122.3, 180), Atom("CZ3", "CE3", 1.386, 118.7, 180),
                      Atom("CH2", "CZ2", 1.370, 117.5)), 2, False,
              "NE1-CE2 CZ3-CH2", "CG-CD1 CD2-CE2 CE3-CZ3 CZ2-CH2"),
    AminoAcid("TYR", (_CB, *_BENZENE, Atom("OH", "CZ", 1.378, 119.8, 180)), 2, True, *_BENZENE_BONDS),
    AminoAcid("VAL", (_BRANCHED_CB, Atom("CG1", "CB", 1.525, 110.7),
                      Atom("CG2", "CB", 1.525, 110.5, 123.1)), 1),
    AminoAcid("MSE", (_CB, _CG, Atom("SE", "CG", 1.941, 113.1), Atom("CE", "SE", 1.934, 98.9)), 3),
    AminoAcid("UNK"),  # any other residue with a peptide backbone
)
# fmt: on

TYPE = {acid.name: index for index, acid in enumerate(AMINO_ACIDS)}

STANDARD_TYPE = np.arange(len(AMINO_ACIDS))
"""(types,) the type whose rotamers each type shares."""
STANDARD_TYPE[TYPE["MSE"]] = TYPE["MET"]

ATOM_NAMES = np.array([[*acid.atoms, *[""] * (SLOTS - len(acid.atoms))] for acid in AMINO_ACIDS])
"""(types, slots), empty where a type has no such atom."""
HAS_ATOM = ATOM_NAMES != ""
ELEMENTS = np.where(ATOM_NAMES == "SE", "SE", ATOM_NAMES.astype("U1"))

CHI_COUNT = np.array([acid.chi_count for acid in AMINO_ACIDS])
HAS_CHI = np.arange(MAX_CHI) < CHI_COUNT[:, None]
CHI_PERIOD = np.array(
    [
        [np.pi if acid.symmetric and k == acid.chi_count else 2 * np.pi for k in range(1, MAX_CHI + 1)]
        for acid in AMINO_ACIDS
    ]
)
CHI_PATH = np.array([N, CA, *range(CB, CB + MAX_CHI + 1)])
"""Slots along the side chain: each run of four defines one χ."""


def _moving_chi_count(acid: AminoAcid) -> list[int]:
    depth = dict.fromkeys(BACKBONE, -1)
    for atom in acid.side_chain:
        depth[atom.name] = depth[atom.parent] + 1
    return [min(max(depth[name], 0), acid.chi_count) for name in acid.atoms] + [0] * (SLOTS - len(depth))


MOVED_BY = np.array([_moving_chi_count(acid) for acid in AMINO_ACIDS])
"""(types, slots) how many χ angles, counted from χ1, move each atom."""


def _adjacency(acid: AminoAcid) -> np.ndarray:
    bonded = np.zeros((SLOTS, SLOTS), dtype=bool)
    for first, second, *_ in [("N", "CA"), ("CA", "C"), ("C", "O"), *acid.bonds]:
        bonded[acid.atoms.index(first), acid.atoms.index(second)] = True
    return bonded | bonded.T


BONDED = np.array([_adjacency(acid) for acid in AMINO_ACIDS])
"""(types, slots, slots)"""

_RING_TWINS = ("CD1 CD2", "CE1 CE2")
_TWINS = {
    "ARG": ("NH1 NH2",),
    "ASP": ("OD1 OD2",),
    "GLU": ("OE1 OE2",),
    "PHE": _RING_TWINS,
    "TYR": _RING_TWINS,
}


def _twin_slots(acid: AminoAcid) -> np.ndarray:
    slots = np.arange(SLOTS)
    for pair in _TWINS.get(acid.name, ()):
        first, second = map(acid.atoms.index, pair.split())
        slots[[first, second]] = second, first
    return slots


TWIN_SLOT = np.array([_twin_slots(acid) for acid in AMINO_ACIDS])
"""(types, slots) the slot of each atom's chemically equivalent twin, or its own."""
