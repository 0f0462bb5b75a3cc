"""Joins structures that are to be packed together, such as a receptor and a ligand."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from .errors import PackposeError
from .structure import Atoms, Model, Structure

COINCIDING = 1.5  # Å
SMALL_LIGAND = 50  # atoms; one of these may lie in a side chain that is about to be moved
COPY_SHARE = 0.4  # of the smaller one's atoms; partners that collide as posed reach far less


def combine(structures: list[Structure]) -> Structure:
    """Model by model, with atoms in the order given. A structure with one model is in all of them."""
    if len(structures) == 1:
        return structures[0]
    counts = {len(structure.models) for structure in structures}
    if len(counts - {1}) > 1:
        listed = ", ".join(f"{structure.name} has {len(structure.models)}" for structure in structures)
        raise PackposeError(f"the numbers of states differ: {listed}")
    _refuse_copies(structures)
    models = []
    for index in range(max(counts)):
        parts = [
            (structure.name, structure.models[index % len(structure.models)]) for structure in structures
        ]
        atoms = Atoms.concatenate([_owned(part.atoms, name) for name, part in parts])
        models.append(Model(atoms, np.concatenate([part.xyz for _, part in parts])))
    return Structure(" + ".join(structure.name for structure in structures), models)


def _owned(atoms: Atoms, name: str) -> Atoms:
    """Each structure may have its own chain A, so its name goes into the segment."""
    return replace(atoms, segment=np.where(atoms.segment == "", name, np.char.add(f"{name}/", atoms.segment)))


def _refuse_copies(structures: list[Structure]) -> None:
    firsts = {structure: structure.models[0] for structure in structures}
    heavy = {s: model.xyz[~model.atoms.is_hydrogen & ~model.atoms.is_water] for s, model in firsts.items()}
    trees = {
        structure: KDTree(xyz, balanced_tree=False)
        for structure, xyz in heavy.items()
        if len(xyz) > SMALL_LIGAND
    }
    for pair in combinations(trees, 2):
        smaller, larger = sorted(pair, key=lambda structure: len(heavy[structure]))
        distances, _ = trees[larger].query(heavy[smaller], distance_upper_bound=COINCIDING)
        if np.isfinite(distances).mean() > COPY_SHARE:
            first, second = (structure.name for structure in pair)
            raise PackposeError(
                f"{first} and {second} are overlapping copies: select just one, as in '{first} and ...'"
            )
