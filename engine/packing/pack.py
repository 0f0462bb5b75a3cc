"""The packer from end to end: scope, network, conformations, atoms."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from packpose.engine.errors import PackposeError, about
from packpose.engine.files import StructureLike, as_structure
from packpose.engine.progress import Progress, ignore, part_of
from packpose.engine.ranges import Selection
from packpose.rotamers.amino_acids import CA, CB, CHI_COUNT
from packpose.rotamers.geometry import wrap
from packpose.rotamers.side_chains import build

from .conformations import conformations
from .options import PackOptions
from .protein import Protein
from .rebuild import rebuild
from .relax import snap
from .result import Alternative, PackedModel, PackedResidue, Packing
from .scope import Scope, find_scopes
from .search import predict, shipped_network
from .variance import side_chain_variance


def pack(
    structure: StructureLike,
    *,
    residues: Selection = True,
    keep: Selection = False,
    interface: Selection = False,
    between: tuple[Selection, Selection] | None = None,
    progress: Progress = ignore,
    **options: Any,
) -> Packing:
    """Rebuild side chains in every model of a structure or file. All other atoms stay, as context.

    residues: the ones to pack; all by default.
    keep: the ones to leave out of those.
    interface: only those at interfaces between polymer chains; a selection limits the chains.
    between: only those at the interface between these two sides.
    options: the fields of `PackOptions`.
    """
    settings, structure = PackOptions(**options), as_structure(structure)
    rng, count = np.random.default_rng(settings.seed), len(structure.models)
    with about(structure.path or structure.name):
        sides = between or (() if interface is False else (interface,))
        if not settings.with_partner and not sides:
            raise PackposeError("packing without the partner needs an interface")
        scopes = find_scopes(structure, residues, keep, sides)
        models: list[PackedModel] = []
        for index, scope in enumerate(scopes):
            models += _pack_model(index, scope, settings, rng, part_of(progress, index, count))
    progress(1.0)
    return Packing(structure, models)


@dataclass(frozen=True)
class Part:
    """Residues that are packed in sight of each other."""

    residues: np.ndarray  # indices into the whole protein
    protein: Protein
    packed: np.ndarray  # indices into this one


@dataclass(frozen=True)
class Outcome:
    xyz: np.ndarray  # the atoms of a part's packed residues
    residues: dict[int, PackedResidue]  # by index into the whole protein


def _pack_model(
    index: int, scope: Scope, options: PackOptions, rng: np.random.Generator, progress: Progress
) -> Iterator[PackedModel]:
    parts = _parts(scope, options.with_partner)
    outcomes = [
        _pack_part(scope, part, options, rng, part_of(progress, i, len(parts)))
        for i, part in enumerate(parts)
    ]
    for together in zip(*outcomes, strict=True):
        xyz, described = scope.protein.xyz.copy(), dict[int, PackedResidue]()
        for part, outcome in zip(parts, together, strict=True):
            xyz[part.residues[part.packed]] = outcome.xyz
            described |= outcome.residues
        variance = np.full(len(xyz) + 1, np.nan)
        variance[list(described)] = [one.variance for one in described.values()]
        new = rebuild(scope, xyz)
        yield PackedModel(
            index,
            new.model,
            new.origin,
            new.anchor,
            new.bonds,
            atom_variance=variance[scope.layout.residue_of_atom[np.maximum(new.origin, new.anchor)]],
            residues=[described[residue] for residue in sorted(described)],
            left=scope.left,
            contacts=scope.interface.contacts if scope.interface else {},
        )


def _parts(scope: Scope, with_partner: bool) -> list[Part]:
    """The whole protein, or each side of the interface with all that belongs to no side."""
    if with_partner or not scope.interface:
        return [Part(np.arange(len(scope.protein)), scope.protein, scope.packed)]
    sides, parts = scope.interface.sides, []
    for side in np.unique(sides.of_residue[scope.packed]):
        residues = np.flatnonzero(np.isin(sides.of_residue, (side, -1)))
        protein = scope.protein.part(residues, np.isin(sides.of_other, (side, -1)))
        parts.append(Part(residues, protein, np.flatnonzero(np.isin(residues, scope.packed))))
    return parts


def _pack_part(
    scope: Scope, part: Part, options: PackOptions, rng: np.random.Generator, progress: Progress
) -> Iterator[Outcome]:
    atoms, packed, types = scope.model.atoms, part.packed, part.protein.types
    # From here on the old side chains are gone, so nothing can lean on them.
    xyz = part.protein.xyz.copy()
    xyz[packed] = build(types[packed], xyz[packed], np.zeros((len(packed), 4)))
    xyz[packed, CB + 1 :] = np.nan
    protein = Protein(types, xyz, part.protein.other_xyz, part.protein.other_elements)
    waters = atoms.is_water & ~atoms.is_hydrogen & atoms.is_main_conformer & (options.waters == "avoid")

    prediction = predict(shipped_network(options.device), protein, packed, options.effort, progress)
    modes = prediction.modes
    wells = snap(protein, modes)
    turning = modes.residue[modes.first_rows]
    angles = _in_degrees(types[modes.residue], wells.start)
    listed = list(
        map(Alternative, wells.rotamers.names(), angles, prediction.calibrate(modes.probability).tolist())
    )
    alternatives = [tuple(listed[start:end]) for start, end in pairwise([*modes.first_rows, len(modes)])]
    variance = side_chain_variance(types, modes).tolist()
    names = atoms.residues(scope.layout.slot_atoms[part.residues[turning], CA])

    for chosen in conformations(prediction, wells, scope.model.xyz[waters], options, rng):
        xyz = protein.xyz.copy()
        xyz[turning] = build(types[turning], xyz[turning], chosen.chi)
        angles, probability = (
            _in_degrees(types[turning], chosen.chi),
            prediction.calibrate(chosen.probability),
        )
        rows = map(
            PackedResidue,
            names,
            chosen.rotamers.names(),
            angles,
            probability.tolist(),
            variance,
            alternatives,
        )
        yield Outcome(xyz[packed], dict(zip(part.residues[turning].tolist(), rows, strict=True)))


def _in_degrees(types: np.ndarray, chi: np.ndarray) -> list[tuple[float, ...]]:
    return [
        tuple(row[:count])
        for row, count in zip(np.degrees(wrap(chi)).tolist(), CHI_COUNT[types], strict=True)
    ]
