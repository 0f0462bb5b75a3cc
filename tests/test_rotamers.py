from importlib.metadata import distribution

import numpy as np
import pytest
from biotite.structure import dihedral as reference_dihedral
from biotite.structure import info
from hypothesis import given
from samples import move_at_random, seeds

from packpose.engine.packing.protein import read_protein
from packpose.rotamers import library
from packpose.rotamers.amino_acids import AMINO_ACIDS, CB, CHI_COUNT, HAS_CHI, SLOTS, TYPE
from packpose.rotamers.backbone import peptide_links, phi_psi
from packpose.rotamers.geometry import dihedral, place_atom
from packpose.rotamers.rebuild_library import rebuild
from packpose.rotamers.side_chains import build, chi_difference, measure_chi, position_moments

TURNING = np.flatnonzero(CHI_COUNT)
BACKBONE = np.array(
    [[-0.53, 1.36, 0], [0, 0, 0], [1.53, 0, 0], [2.15, -1.06, 0], *[[np.nan] * 3] * (SLOTS - 4)]
)


def backbones(count, rng):
    return np.array([move_at_random(BACKBONE, rng) for _ in range(count)])


def random_rotamers(rng):
    phi, psi = rng.uniform(-np.pi, np.pi, (2, len(TURNING)))
    rotamers = library.look_up(TURNING, phi, psi)
    rows = [
        rng.choice(np.flatnonzero((rotamers.residue == i) & (rotamers.probability > 0.005)))
        for i in range(len(TURNING))
    ]
    return phi, psi, rotamers[np.array(rows)]


@given(seeds)
def test_dihedrals_agree_with_biotite_and_with_placement(seed):
    a, b, c = np.random.default_rng(seed).normal(size=(3, 8, 3))
    torsion = np.linspace(-3, 3, 8)
    d = place_atom(a, b, c, 1.5, 1.9, torsion)
    assert dihedral(a, b, c, d) == pytest.approx(torsion)
    assert reference_dihedral(a, b, c, d) == pytest.approx(torsion, abs=1e-3)


@given(seeds)
def test_built_side_chains_have_the_given_angles(seed):
    rng = np.random.default_rng(seed)
    _, _, rotamers = random_rotamers(rng)
    chi = rotamers.chi + rng.normal(0, 2, rotamers.chi.shape) * (TYPE["PRO"] != TURNING)[:, None]
    xyz = backbones(len(TURNING), rng)
    built = build(TURNING, xyz, chi)
    assert np.array_equal(built[:, :CB], xyz[:, :CB])
    assert chi_difference(TURNING, measure_chi(TURNING, built), chi) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("acid", [a for a in AMINO_ACIDS if a.side_chain], ids=lambda acid: acid.name)
def test_geometry_matches_the_chemical_component_dictionary(acid):
    """Built on the dictionary's own backbone and angles, so bonds, rings, names and chirality all count."""
    ideal = info.residue(acid.name)
    xyz = np.full((1, SLOTS, 3), np.nan)
    xyz[0, : len(acid.atoms)] = [ideal.coord[ideal.atom_name == name][0] for name in acid.atoms]
    types = np.array([TYPE[acid.name]])
    built = build(types, xyz, measure_chi(types, xyz))[0]
    for first, second, _ in acid.bonds:
        ends = [acid.atoms.index(first), acid.atoms.index(second)]
        assert np.linalg.norm(np.diff(built[ends], axis=0)) == pytest.approx(
            np.linalg.norm(np.diff(xyz[0, ends], axis=0)), abs=0.1
        )
    for centre in ("CA", "CB", "CG"):
        around = sorted({a for bond in acid.bonds for a in bond[:2] if centre in bond[:2]} - {centre})
        around += ["N", "C"] * (centre == "CA")
        if len(around) == 3:
            slots = [acid.atoms.index(name) for name in around]
            volumes = [np.linalg.det(x[slots] - x[acid.atoms.index(centre)]) for x in (built, xyz[0])]
            assert volumes[0] == pytest.approx(volumes[1], abs=0.6)


@given(seeds)
def test_rings_are_flat_and_proline_is_closed(seed):
    rng = np.random.default_rng(seed)
    built = dict(
        zip(TURNING, build(TURNING, backbones(len(TURNING), rng), random_rotamers(rng)[2].chi), strict=True)
    )
    for name in ("HIS", "PHE", "TRP", "TYR"):
        ring = built[TYPE[name]][CB : len(AMINO_ACIDS[TYPE[name]].atoms)]
        assert np.linalg.svd(ring - ring.mean(axis=0))[1][2] < 1e-6
    assert np.linalg.norm(built[TYPE["PRO"]][CB + 2] - built[TYPE["PRO"]][0]) == pytest.approx(
        1.474, abs=1e-3
    )


def test_closed_form_variance_matches_sampling():
    rng = np.random.default_rng(0)
    chi = rng.vonmises([1, -2, 3, 0], [3, 1, 8, 0.5], (20_000, 4))
    types = np.full(len(chi), TYPE["ARG"])
    sampled = build(types, np.tile(BACKBONE, (len(chi), 1, 1)), chi)[:, CB:11].var(axis=0).sum(axis=1)
    _, variance = position_moments(types[:1], np.exp(1j * chi).mean(axis=0, keepdims=True))
    assert variance[0, :7] == pytest.approx(sampled, rel=0.03, abs=1e-9)


def test_symmetric_angles_are_equal_at_half_a_turn():
    flipped = np.pi * (np.arange(4) == CHI_COUNT[TURNING, None] - 1)
    same = np.abs(chi_difference(TURNING, flipped, np.zeros_like(flipped))).max(axis=1) < 1e-9
    assert {AMINO_ACIDS[kind].name for kind in TURNING[same]} == {"ASP", "GLU", "PHE", "TYR"}


@given(seeds)
def test_probabilities_sum_to_one_everywhere(seed):
    angles = np.random.default_rng(seed).uniform(-4, 4, (2, len(TURNING)))
    angles[0, ::3] = angles[1, ::4] = np.nan
    rotamers = library.look_up(TURNING, *angles)
    assert np.bincount(rotamers.residue, rotamers.probability) == pytest.approx(1, abs=1e-4)
    assert ((rotamers.sigma > 0) == HAS_CHI[rotamers.types]).all()


def test_rotamers_depend_on_the_backbone():
    """Serine in a polyproline conformation is g+ far more often than in a left-handed helix."""
    rotamers = library.look_up(np.full(2, TYPE["SER"]), np.radians([-70, 60]), np.radians([170, 40]))
    names = rotamers.names()
    assert (names[0], names[3]) == ("g+", "g-")


@given(seeds)
def test_a_rotamer_is_its_own_nearest(seed):
    rng = np.random.default_rng(seed)
    phi, psi, rotamers = random_rotamers(rng)
    renamed = rotamers.chi + np.pi * (np.arange(4) == CHI_COUNT[TURNING, None] - 1) * [
        [AMINO_ACIDS[t].symmetric] for t in TURNING
    ]
    assert np.array_equal(library.nearest_to_chi(TURNING, phi, psi, renamed + 0.01).chi, rotamers.chi)
    atoms = build(TURNING, backbones(len(TURNING), rng), renamed)
    assert np.array_equal(library.nearest_to_atoms(TURNING, phi, psi, atoms).chi, rotamers.chi)


def test_torsions_are_undefined_at_ends_and_breaks(monomer):
    xyz = np.delete(read_protein(monomer.models[0])[0].xyz, 40, axis=0)
    phi, psi = phi_psi(xyz, *peptide_links(xyz))
    assert np.flatnonzero(np.isnan(phi)).tolist() == [0, 40]
    assert np.flatnonzero(np.isnan(psi)).tolist() == [39, len(xyz) - 1]


def test_the_script_rebuilds_the_shipped_library(tmp_path):
    rebuild(distribution("pyfaspr").locate_file("pyfaspr/bin/dun2010bbdep.bin"), tmp_path / "new.npz")
    with np.load(tmp_path / "new.npz") as new, np.load(library.LIBRARY_FILE) as shipped:
        assert all(np.array_equal(new[name], shipped[name]) for name in ("probability", "chi", "sigma"))
