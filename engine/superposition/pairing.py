"""Decides which residues of different models are the same residue.

Within a structure that goes by identity: segment, chain, number and insertion code. Between
structures it goes by sequence, since their numbering often differs.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import NamedTuple

import numpy as np

from packpose.engine.errors import PackposeError, require_size
from packpose.engine.structure import Atoms, Model, Residue, Structure

from .atom_sets import trace_atoms
from .sequences import SAME_PROTEIN, Chain, columns_by_number, letter, likeness

LONGEST_ALIGNED = 10_000

Alignment = str | PathLike[str] | Sequence[np.ndarray]
"""A file; or for each structure, a column number for each atom of its first model, -1 if unaligned."""


class Link(NamedTuple):
    """A residue of a polymer."""

    residue: Residue
    letter: str
    is_nucleic: bool
    xyz: list[float]


@dataclass
class Molecule:
    """Models that agree on their numbering. A site is one residue of it, in whichever models have it."""

    name: str
    sites: dict[Hashable, int] = field(default_factory=dict)
    polymer: dict[int, Link] = field(default_factory=dict)
    site_of_atom: dict[Atoms, np.ndarray] = field(default_factory=dict)

    def add(self, model: Model) -> bool:
        """Take in a model's atoms, unless its residues have other names than the ones here."""
        atoms, seen, identities = model.atoms, Counter[Hashable](), []
        for residue in atoms.residues(atoms.residue_starts):
            seen[residue[:4]] += 1  # some files use a number twice
            identities.append((residue[:4], seen[residue[:4]]))
        sites = np.array([self.sites.setdefault(identity, len(self.sites)) for identity in identities])
        trace = np.flatnonzero(trace_atoms(atoms))
        letters = map(letter, atoms.residue_name[trace].tolist())
        links = map(
            Link,
            atoms.residues(trace),
            letters,
            (atoms.name[trace] != "CA").tolist(),
            model.xyz[trace].tolist(),
        )
        polymer = dict(zip(sites[atoms.residue_index[trace]].tolist(), links, strict=True))

        agreement = [
            self.polymer[site].letter == polymer[site].letter for site in self.polymer.keys() & polymer.keys()
        ]
        if sum(agreement) < SAME_PROTEIN * len(agreement):
            return False
        self.polymer = polymer | self.polymer if len(polymer) > len(self.polymer) else self.polymer | polymer
        self.site_of_atom[atoms] = sites[atoms.residue_index]
        return True

    def chains(self) -> list[Chain]:
        members: dict[tuple[str, str, bool], dict[int, Link]] = defaultdict(dict)
        for site, link in self.polymer.items():
            members[link.residue.segment, link.residue.chain, link.is_nucleic][site] = link
        return [
            Chain(
                label=chain or segment,
                sequence="".join(link.letter for link in links.values()),
                numbers=[(link.residue.number, link.residue.insertion) for link in links.values()],
                sites=list(links),
                is_nucleic=is_nucleic,
                xyz=np.transpose([link.xyz for link in links.values()]),
            )
            for (segment, chain, is_nucleic), links in members.items()
        ]


def pair_residues(
    structures: list[Structure], chosen: dict[Atoms, np.ndarray], alignment: Alignment | None
) -> dict[Atoms, np.ndarray]:
    """For each table of atoms, each atom's residue column. `chosen` are the atoms that the user selected."""
    if len(chosen) == 1:
        return {atoms: atoms.residue_index for atoms in chosen}
    molecules = [molecule for structure in structures for molecule in _molecules(structure)]
    if len(molecules) == 1:
        return molecules[0].site_of_atom
    if alignment is None or isinstance(alignment, str | PathLike):
        keys = _keys_by_sequence(molecules, chosen, alignment)
    else:
        keys = _keys_as_given(molecules, structures, alignment)
    column = {key: index for index, key in enumerate(sorted({key for own in keys for key in own.values()}))}
    columns: dict[Atoms, np.ndarray] = {}
    for molecule, own in zip(molecules, keys, strict=True):
        of_site = np.full(len(molecule.sites), -1)
        of_site[list(own)] = [column[key] for key in own.values()]
        columns |= {atoms: of_site[sites] for atoms, sites in molecule.site_of_atom.items()}
    return columns


def _molecules(structure: Structure) -> list[Molecule]:
    """One, unless different proteins were put together as models of one file."""
    molecules: list[Molecule] = []
    for model in {model.atoms: model for model in structure.models}.values():
        if not any(molecule.add(model) for molecule in molecules):
            molecules.append(Molecule(structure.name))
            molecules[-1].add(model)
    return molecules


def _keys_by_sequence(
    molecules: list[Molecule], chosen: dict[Atoms, np.ndarray], path: str | PathLike[str] | None
) -> list[dict[int, tuple]]:
    keys: list[dict[int, tuple]] = [{} for _ in molecules]
    for index, family in enumerate(_families([_chosen_chains(molecule, chosen) for molecule in molecules])):
        lined_up = _line_up(list(family.values()), path)
        for (owner, chain), columns in zip(family.items(), lined_up, strict=True):
            pairs = zip(chain.sites, columns or (), strict=False)
            keys[owner] |= {site: (index, column) for site, column in pairs if column is not None}
    for molecule, own in zip(molecules, keys, strict=True):
        if not own:
            cause = (
                f"no row of {path} has its sequence" if path else "its sequence is unrelated to the others'"
            )
            raise PackposeError(f"{molecule.name} has no residues in common with the rest: {cause}")
    return keys


def _line_up(chains: list[Chain], path: str | PathLike[str] | None) -> list[list[Hashable] | None]:
    """A column for each residue of each chain; None for a chain that has no place among the others."""
    if not path and (columns := columns_by_number(chains)):
        return columns
    require_size(
        "residues in a chain to align", max(len(chain.sequence) for chain in chains), LONGEST_ALIGNED
    )
    # biotite is slow to import, and copies of one protein do without it.
    from .alignment_file import columns_in, read_alignment
    from .homologues import align_chains

    if not path:
        return align_chains(chains)
    rows = read_alignment(path)
    return [columns_in(rows, chain) for chain in chains]


def _chosen_chains(molecule: Molecule, chosen: dict[Atoms, np.ndarray]) -> list[Chain]:
    """Whole chains, since a few selected residues would not align; but only those that were selected from."""
    sites = {site for atoms, sites in molecule.site_of_atom.items() for site in sites[chosen[atoms]].tolist()}
    return [chain for chain in molecule.chains() if sites.intersection(chain.sites)]


def _families(chains: list[list[Chain]]) -> list[dict[int, Chain]]:
    """Groups of corresponding chains, at most one from each molecule. Equal sequences go by chain name."""
    families: list[dict[int, Chain]] = []
    for owner in sorted(range(len(chains)), key=lambda index: -len(chains[index])):
        founders = [next(iter(family.values())) for family in families]
        candidates = [
            (
                likeness(chain.sequence, founder.sequence) + 0.15 * (chain.label == founder.label),
                -ours,
                -theirs,
            )
            for ours, chain in enumerate(chains[owner])
            for theirs, founder in enumerate(founders)
            if chain.is_nucleic == founder.is_nucleic
        ]
        unplaced = dict(enumerate(chains[owner]))
        for _, ours, theirs in sorted(candidates, reverse=True):
            if -ours in unplaced and owner not in families[-theirs]:
                families[-theirs][owner] = unplaced.pop(-ours)
        families += [{owner: chain} for chain in unplaced.values()]
    return families


def _keys_as_given(
    molecules: list[Molecule], structures: list[Structure], columns: Sequence[np.ndarray]
) -> list[dict[int, tuple]]:
    given = {structure.models[0].atoms: own for structure, own in zip(structures, columns, strict=True)}
    keys: list[dict[int, tuple]] = [{} for _ in molecules]
    for molecule, own in zip(molecules, keys, strict=True):
        for atoms in given.keys() & molecule.site_of_atom.keys():
            aligned = np.flatnonzero(trace_atoms(atoms) & (given[atoms] >= 0))
            own |= {int(molecule.site_of_atom[atoms][i]): (int(given[atoms][i]),) for i in aligned}
    return keys
