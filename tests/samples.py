"""Structures for the tests: from PyMOL's own examples, or generated."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from hypothesis import strategies
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from packpose.engine import Structure
from packpose.engine.packing.protein import read_protein
from packpose.engine.structure import Atoms, Model
from packpose.rotamers.side_chains import chi_difference, measure_chi

PYMOL_DATA = Path(find_spec("pymol").origin).parent / "pymol_path/data"
BACKBONE = ("N", "CA", "C", "O", "OXT")
seeds = strategies.integers(0, 2**31 - 1)


def subset(structure, mask):
    return Structure(
        structure.name, [Model(model.atoms[mask], model.xyz[mask]) for model in structure.models]
    )


def with_xyz(structure, frames, name=None):
    return Structure(name or structure.name, [Model(structure.models[0].atoms, xyz) for xyz in frames])


def move_at_random(xyz, rng):
    return Rotation.random(random_state=rng).apply(xyz) + rng.normal(0, 20, 3)


def with_ligand(structure, residue_name, elements, xyz):
    model, count = structure.models[0], len(xyz)
    same = [np.full(count, label) for label in ("", "Z", 900, "", residue_name)]
    names = np.array([f"{element}{i + 1}" for i, element in enumerate(elements)])
    ligand = Atoms(*same, names, np.full(count, ""), np.array(elements), np.ones(count))
    return Structure(
        structure.name, [Model(Atoms.concatenate([model.atoms, ligand]), np.concatenate([model.xyz, xyz]))]
    )


def positions(model):
    """By (chain, number, atom name)."""
    atoms = model.atoms
    return dict(
        zip(
            zip(atoms.chain.tolist(), atoms.number.tolist(), atoms.name.tolist(), strict=True),
            model.xyz,
            strict=True,
        )
    )


def chi_errors(first, second):
    """Each residue's largest difference in degrees, for the residues that have χ angles in both."""
    ours, theirs = (read_protein(model)[0] for model in (first, second))
    chi = [measure_chi(protein.types, protein.xyz) for protein in (ours, theirs)]
    errors = np.degrees(np.abs(chi_difference(ours.types, *chi))).max(axis=1)
    return errors[~np.isnan(chi[0][:, 0]) & ~np.isnan(errors)]


def clash_count(model):
    """Overlaps of more than 0.6 Å (0.8 between N and O) that side chains have with residues further along."""
    atoms = model.atoms
    first, second = KDTree(model.xyz).query_pairs(3.0, output_type="ndarray").T
    radii = np.array(
        [{"C": 1.7, "N": 1.55, "O": 1.52, "S": 1.8}.get(element, 0) for element in atoms.element]
    )
    polar, moving = np.isin(atoms.element, ("N", "O")), ~np.isin(atoms.name, (*BACKBONE, "CB"))
    overlap = radii[first] + radii[second] - np.linalg.norm(model.xyz[first] - model.xyz[second], axis=1)
    apart = np.abs(atoms.residue_index[first] - atoms.residue_index[second]) > 1
    bridge = (atoms.name[first] == "SG") & (atoms.name[second] == "SG")
    too_close = overlap > np.where(polar[first] & polar[second], 0.8, 0.6)
    return int((too_close & apart & ~bridge & (moving[first] | moving[second])).sum())


def simulate_ensemble(structure, count, rng, scatter=True):
    """Residues shake by 0.15 Å, and by ever more towards both ends.

    Returns the ensemble, its true coordinates, and each residue's σ.
    """
    model = structure.models[0]
    residue = model.atoms.residue_index
    place = np.arange(residue[-1] + 1)
    sigma = 0.15 * rng.lognormal(0, 0.3, len(place)) + 0.3 * np.maximum(
        0, np.abs(place - place.mean()) - 0.3 * len(place)
    )
    true = model.xyz + (rng.normal(size=(count, len(place), 3)) * sigma[:, None])[:, residue]
    return (
        with_xyz(structure, [move_at_random(xyz, rng) if scatter else xyz.copy() for xyz in true]),
        true,
        sigma,
    )


def pose_error(result, true, mask):
    """RMSD to the true ensemble over the masked atoms, after one rigid fit of the whole."""
    found = np.array([model.xyz for model in result.structure.models])
    ours, theirs = (xyz[:, mask].reshape(-1, 3) - xyz[:, mask].mean(axis=(0, 1)) for xyz in (found, true))
    return Rotation.align_vectors(theirs, ours)[1] / len(ours) ** 0.5


def backbone_of(structure):
    return subset(structure, np.isin(structure.models[0].atoms.name, BACKBONE))
