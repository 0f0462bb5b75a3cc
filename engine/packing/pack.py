"""The packer from end to end: which residues, their side chains, and the new atoms."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from packpose.engine.errors import PackposeError, about, require_size
from packpose.engine.files import StructureLike, as_structure
from packpose.engine.progress import Progress, ignore, part_of
from packpose.engine.ranges import Selection
from packpose.engine.structure import Structure
from packpose.rotamers.amino_acids import CA

from .options import PackOptions
from .protein import Protein
from .rebuild import rebuild
from .result import PackedModel, PackedResidue, Packing
from .scope import Scope, find_scopes
from .side_chains import Pins, pack_protein
from .waters import check_waters, water_oxygens

VICINITY = 18.0  # Å from a packed CA; two arginines that far apart cannot touch
MOST_RESIDUES = 1_000_000  # in a model: a large capsid has a third of that
MOST_RESIDUES_IN_RESULT = 5_000_000


def pack(
    structure: StructureLike,
    *,
    residues: Selection = True,
    keep: Selection = False,
    interface: Selection = False,
    between: tuple[Selection, Selection] | None = None,
    mutations: Sequence[tuple[Selection, str]] = (),
    pins: Pins | None = None,
    progress: Progress = ignore,
    **options: Any,
) -> Packing:
    """Rebuild side chains in every model of a structure or file. All other atoms stay, as context.

    residues: the ones to pack; all by default.
    keep: the ones to leave out of those.
    interface: only those at interfaces between polymer chains; a selection limits the chains.
    between: only those at the interface between these two sides.
    mutations: residues and their new types; only those and their neighbours are packed.
    pins: χ angles that some of the packed residues must take.
    options: the fields of `PackOptions`.
    """
    settings, structure = PackOptions(**options), as_structure(structure)
    rng, count = np.random.default_rng(settings.seed), len(structure.models)
    with about(structure.path or structure.name):
        if not settings.with_partner and interface is False and not between:
            raise PackposeError("packing without the partner needs an interface")
        _refuse_giants(structure, settings.samples)
        models: list[PackedModel] = []
        for index, scope in enumerate(find_scopes(structure, residues, keep, interface, between, mutations)):
            outcomes = _pack_parts(scope, pins or {}, settings, rng, part_of(progress, index, count))
            models += [_packed_model(index, scope, settings, xyz, described) for xyz, described in outcomes]
    progress(1.0)
    return Packing(structure, models)


def _refuse_giants(structure: Structure, samples: int) -> None:
    counts = [int((model.atoms.name == "CA").sum()) for model in structure.models]
    require_size("residues in a model", max(counts), MOST_RESIDUES)
    require_size("residues in all models and samples", sum(counts) * max(samples, 1), MOST_RESIDUES_IN_RESULT)


def _pack_parts(
    scope: Scope, pins: Pins, options: PackOptions, rng: np.random.Generator, progress: Progress
) -> Iterator[tuple[np.ndarray, dict[int, PackedResidue]]]:
    """The whole protein's atoms and packed residues, once or for each sample."""
    atoms, parts, runs = scope.model.atoms, _parts(scope, options.with_partner), []
    waters = water_oxygens(scope.model) if options.waters == "avoid" else np.zeros(0, int)
    for number, (members, protein) in enumerate(parts):
        packed = np.flatnonzero(np.isin(members, scope.packed))
        labels = dict(
            zip(packed.tolist(), atoms.residues(scope.layout.slot_atoms[members[packed], CA]), strict=True)
        )
        own_progress = part_of(progress, number, len(parts))
        runs.append(pack_protein(protein, labels, pins, scope.model.xyz[waters], options, rng, own_progress))
    for together in zip(*runs, strict=True):
        xyz, described = scope.protein.xyz.copy(), dict[int, PackedResidue]()
        for (members, _), (own_xyz, own_described) in zip(parts, together, strict=True):
            xyz[members] = own_xyz
            described |= {int(members[index]): one for index, one in own_described.items()}
        yield xyz, dict(sorted(described.items()))


def _parts(scope: Scope, with_partner: bool) -> list[tuple[np.ndarray, Protein]]:
    """Residues that see each other: all of them, or each side with whatever belongs to no side."""
    protein, packed = scope.protein, scope.packed
    if with_partner or not scope.interface:
        return [_vicinity(protein, packed, True, True)]
    of_residue, of_other = scope.interface.sides.of_residue, scope.interface.sides.of_other
    return [
        _vicinity(
            protein,
            packed[of_residue[packed] == side],
            np.isin(of_residue, (side, -1)),
            np.isin(of_other, (side, -1)),
        )
        for side in np.unique(of_residue[packed])
    ]


def _vicinity(
    protein: Protein, packed: np.ndarray, residues: np.ndarray | bool, others: np.ndarray | bool
) -> tuple[np.ndarray, Protein]:
    """Of the masked residues and other atoms, those near enough to bear on the packed residues."""
    tree = KDTree(protein.xyz[packed, CA])
    near_residues, near_others = (
        np.isfinite(tree.query(points, distance_upper_bound=VICINITY)[0])
        for points in (protein.xyz[:, CA], protein.other_xyz)
    )
    members = np.flatnonzero(residues & near_residues)
    return members, protein.part(members, others & near_others)


def _packed_model(
    index: int, scope: Scope, options: PackOptions, xyz: np.ndarray, described: dict[int, PackedResidue]
) -> PackedModel:
    waters = check_waters(scope, xyz, may_displace=options.waters == "avoid")
    new, in_input = rebuild(scope, xyz, waters.removed_atoms), np.append(scope.source, -1)
    row = np.full(len(xyz) + 1, -1)
    row[list(described)] = np.arange(len(described))
    return PackedModel(
        input_index=index,
        model=new.model,
        origin=in_input[new.origin],
        anchor=in_input[new.anchor],
        bonds=new.bonds,
        residue_of_atom=row[scope.layout.residue_of_atom[np.maximum(new.origin, new.anchor)]],
        residues=list(described.values()),
        left=scope.left,
        contacts=scope.interface.contacts if scope.interface else {},
        water_overlaps=waters.overlaps,
        displaced_waters=waters.displaced,
    )
