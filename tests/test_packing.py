from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from samples import (
    BACKBONE,
    backbone_of,
    chi_errors,
    clash_count,
    move_at_random,
    positions,
    seeds,
    subset,
    with_ligand,
    with_xyz,
)

from packpose.engine import PackposeError, Structure, pack, read_structure
from packpose.engine.packing.protein import read_protein
from packpose.engine.packing.review import Review
from packpose.engine.structure import Model
from packpose.rotamers.amino_acids import AMINO_ACIDS, CHI_COUNT, TYPE
from packpose.rotamers.library import look_up, nearest_to_chi
from packpose.rotamers.side_chains import chi_difference, measure_chi


def packed_names(packing):
    return {(one.residue.chain, one.residue.number) for one in packing.models[0].residues}


def library_offsets(packing):
    """For each packed residue, its distance from every library rotamer, in degrees and in σ."""
    protein, layout = read_protein(packing.models[0].model)
    packed = ~np.isnan(packing.models[0].atom_variance[layout.slot_atoms[:, 1]])
    rotamers = look_up(protein.types, *protein.phi_psi)
    offsets = np.abs(
        chi_difference(
            rotamers.types, measure_chi(protein.types, protein.xyz)[rotamers.residue], rotamers.chi
        )
    )
    starts = np.flatnonzero(np.diff(rotamers.residue, prepend=-1))
    scaled = (np.degrees(offsets), offsets / np.maximum(rotamers.sigma, 1e-9))
    return [np.minimum.reduceat(x.max(axis=1), starts)[packed[CHI_COUNT[protein.types] > 0]] for x in scaled]


def test_it_beats_the_likeliest_rotamers_and_leaves_few_clashes(dimer, packed_dimer):
    protein = read_protein(dimer.models[0])[0]
    rotamers = look_up(protein.types, *protein.phi_psi)
    likeliest = rotamers[np.flatnonzero(np.diff(rotamers.residue, prepend=-1))]
    errors = chi_difference(
        likeliest.types, likeliest.chi, measure_chi(protein.types, protein.xyz)[likeliest.residue]
    )
    baseline = (np.degrees(np.abs(errors)).max(axis=1) <= 20).mean()
    assert (chi_errors(packed_dimer.models[0].model, dimer.models[0]) <= 20).mean() > baseline + 0.1
    assert clash_count(packed_dimer.models[0].model) <= 2


def test_confidence_tells_right_from_wrong(dimer):
    packed = pack(backbone_of(dimer)).models[0]
    right = chi_errors(packed.model, dimer.models[0]) <= 20
    probability, variance = np.array([(one.probability, one.variance) for one in packed.residues]).T
    assert right[probability > np.median(probability)].mean() > right.mean() + 0.1
    assert np.median(variance[right]) < np.median(variance[~right])
    assert probability.mean() == pytest.approx(right.mean(), abs=0.12)


def test_old_side_chains_never_reach_the_result(dimer):
    atoms = dimer.models[0].atoms
    free = atoms.residue_name != "CYS"
    stripped = subset(dimer, ~free | np.isin(atoms.name, BACKBONE))
    shaken = dimer.models[0].xyz + 0.2 * (free & ~np.isin(atoms.name, BACKBONE))[:, None]
    expected, *others = (pack(s).models[0] for s in (dimer, stripped, with_xyz(dimer, [shaken])))
    for other in others:
        assert other.residues == expected.residues
        assert np.array_equal(other.model.xyz, expected.model.xyz)
        assert np.array_equal(other.model.atoms.name, expected.model.atoms.name)


def test_results_stay_in_their_wells_or_on_the_library(dimer, packed_dimer):
    assert library_offsets(packed_dimer)[1].max() <= 3
    assert library_offsets(pack(dimer, relax=False))[0].max() < 1e-3
    assert library_offsets(pack(dimer, method="paper"))[0].max() < 1e-3


def test_reported_angles_and_rotamers_are_those_of_the_atoms(packed_dimer):
    protein, layout = read_protein(packed_dimer.models[0].model)
    packed = ~np.isnan(packed_dimer.models[0].atom_variance[layout.slot_atoms[:, 1]])
    chi = measure_chi(protein.types, protein.xyz)[packed]
    for one, measured in zip(packed_dimer.models[0].residues, np.degrees(chi), strict=True):
        assert one.chi == pytest.approx(measured[: len(one.chi)], abs=1e-3)
        chances = [alternative.probability for alternative in one.alternatives]
        assert chances == sorted(chances, reverse=True) and sum(chances) <= 1.001
    nearest = nearest_to_chi(
        protein.types[packed], *(angle[packed] for angle in protein.phi_psi), chi
    ).names()
    assert (
        np.mean(
            [one.rotamer == name for one, name in zip(packed_dimer.models[0].residues, nearest, strict=True)]
        )
        > 0.95
    )


@given(seeds)
@settings(max_examples=4)
def test_what_is_not_selected_never_moves(monomer, seed):
    atoms = monomer.models[0].atoms
    chosen = np.isin(atoms.number, np.random.default_rng(seed).choice(atoms.number, 15))
    before, after = positions(monomer.models[0]), positions(pack(monomer, residues=chosen).models[0].model)
    moved = {key for key in before if not np.array_equal(before[key], after[key])}
    assert list(before) == list(after)
    assert moved and all(number in atoms.number[chosen] and name not in BACKBONE for _, number, name in moved)


@given(seeds)
@settings(max_examples=3)
def test_pose_names_and_order_do_not_matter(dimer, packed_dimer, seed):
    model = dimer.models[0]
    order = np.argsort(model.atoms.chain == "D", kind="stable")
    atoms = replace(model.atoms, chain=np.char.add(model.atoms.chain, "x"), number=model.atoms.number - 50)[
        order
    ]
    other = pack(
        Structure("other", [Model(atoms, move_at_random(model.xyz, np.random.default_rng(seed))[order])])
    )
    restored = Model(model.atoms, other.models[0].model.xyz[np.argsort(order)])
    # Rounding may tip a residue whose two best modes are tied.
    assert (chi_errors(restored, packed_dimer.models[0].model) < 3).mean() > 0.96


def test_the_interface_is_what_lies_within_five_angstroms(dimer):
    model = dimer.models[0]
    near = (torch.cdist(*[torch.tensor(model.xyz)] * 2).numpy() < 5) & (
        model.atoms.chain[:, None] != model.atoms.chain
    )
    touching = near.any(axis=1) & ~np.isin(model.atoms.residue_name, ("ALA", "GLY", "CYS"))
    expected = set(
        zip(model.atoms.chain[touching].tolist(), model.atoms.number[touching].tolist(), strict=True)
    )
    assert (
        packed_names(pack(dimer, interface=True)) == packed_names(pack(dimer, between=("D", "E"))) == expected
    )
    assert len(expected - packed_names(pack(backbone_of(dimer), interface=True, effort=0))) <= 1


def test_ranges_name_exactly_their_residues(dimer):
    assert packed_names(pack(dimer, residues="D/7,E:72-74", keep="73")) == {("D", 7), ("E", 72), ("E", 74)}


def test_without_the_partner_each_side_is_as_if_alone(dimer, monomer):
    apart = pack(dimer, interface=True, with_partner=False).models[0].residues
    ours = [one for one in apart if one.residue.chain == "D"]
    rebuilt = pack(dimer, interface=True).models[0].anchor >= 0
    assert ours == pack(monomer, residues=rebuilt[: len(monomer.models[0].atoms)]).models[0].residues
    assert apart != pack(dimer, interface=True).models[0].residues


def test_samples_differ_repeat_and_avoid_clashes(monomer):
    first, again, other = (pack(monomer, samples=4, seed=seed).models for seed in (1, 1, 2))
    assert all(np.array_equal(a.model.xyz, b.model.xyz) for a, b in zip(first, again, strict=True))
    assert (chi_errors(first[0].model, first[1].model) > 40).sum() > 5
    assert not np.array_equal(first[0].model.xyz, other[0].model.xyz)
    assert max(clash_count(packed.model) for packed in first + other) <= 1


@pytest.mark.parametrize("numbers", [[7], [7, 8, 9], [2]])
def test_tiny_inputs(monomer, numbers):
    tiny = backbone_of(subset(monomer, np.isin(monomer.models[0].atoms.number, numbers)))
    assert len(pack(tiny).models[0].model.atoms) > len(tiny.models[0].atoms)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interface": True}, "only one polymer chain"),
        ({"between": ("D/1-5", "D/3-9")}, "share atoms"),
        ({"between": ("D/1", "D/60")}, "no interface"),
        ({"residues": "Q"}, r"nothing matches 'Q' \(chains: D\)"),
        ({"residues": "D/10"}, "D/CYS 10 stays as it is"),
        ({"residues": np.ones(3, bool)}, "for each atom"),
        ({"with_partner": False}, "needs an interface"),
        ({"effort": 9}, "effort must be from 0 to 3"),
    ],
)
def test_bad_requests_name_their_cause(monomer, options, message):
    with pytest.raises(PackposeError, match=message):
        pack(monomer, **options)


def test_bad_structures_name_their_cause(monomer):
    atoms, xyz = monomer.models[0].atoms, monomer.models[0].xyz
    ligand = with_ligand(subset(monomer, atoms.number < 0), "LIG", ["C"], xyz[:1])
    cases = {
        "all of N, CA and C": subset(monomer, atoms.name == "CA"),
        "no protein": ligand,
        "piled up": with_xyz(monomer, [0 * xyz]),
    }
    for message, structure in cases.items():
        with pytest.raises(PackposeError, match=message):
            pack(structure)


def test_cuda_runs_or_says_why_not(monomer):
    if torch.cuda.is_available():
        on_gpu, on_cpu = (pack(monomer, device=device).models[0].model for device in ("cuda", "cpu"))
        assert (chi_errors(on_gpu, on_cpu) < 3).mean() > 0.95
    else:
        with pytest.raises(PackposeError, match="no CUDA device"):
            pack(monomer, device="cuda")


@pytest.mark.parametrize("name", ["TRP", "g", "PRO", "ALA"])
def test_a_mutation_builds_the_new_residue_and_repacks_only_around_it(dimer_file, dimer, tmp_path, name):
    pack(dimer_file, mutations=[("D/30,E/60", name)]).write(tmp_path / "out.pdb")
    model, before = read_structure(tmp_path / "out.pdb").models[0], positions(dimer.models[0])
    acid = AMINO_ACIDS[TYPE["GLY" if name == "g" else name]]
    site = (model.atoms.chain == "D") & (model.atoms.number == 30)
    assert set(model.atoms.residue_name[site]) == {acid.name} and set(model.atoms.name[site]) == set(
        acid.atoms
    )
    moved = {
        key[:2]
        for key, xyz in positions(model).items()
        if key in before and not np.array_equal(xyz, before[key])
    }
    assert 2 < len(moved) < 40
    for residue in moved:
        assert (
            min(np.linalg.norm(before[(*residue, "CA")] - before[(*s, "CA")]) for s in (("D", 30), ("E", 60)))
            < 17
        )


def test_a_pinned_side_chain_takes_its_angles_and_neighbours_make_room(dimer, packed_dimer):
    review, residues = Review(packed_dimer), packed_dimer.models[0].residues
    trials = [(row, other) for row, one in enumerate(residues) for other in one.alternatives[1:]]
    row, other = max(trials, key=lambda trial: len(review.trial(trial[0], trial[1].chi).clashes))
    pinned = pack(dimer, pins={residues[row].residue: other.chi})
    assert pinned.models[0].residues[row].chi == pytest.approx(other.chi)
    assert pinned.models[0].residues[row].alternatives
    assert Review(pinned).clashes[row] < len(review.trial(row, other.chi).clashes)


def test_checking_finds_a_planted_error_and_changes_nothing(dimer, packed_dimer):
    victim = max(
        (one for one in packed_dimer.models[0].residues if one.residue.name == "PHE"),
        key=lambda one: one.probability,
    )
    spoiled = pack(
        dimer,
        residues=f"{victim.residue.chain}/{victim.residue.number}",
        pins={victim.residue: (victim.chi[0] + 120, 90)},
    )
    checked = pack(spoiled.structure, check_input=True)
    doubted = [one.residue for one in checked.models[0].residues if one.is_doubted]
    assert victim.residue in doubted and len(doubted) < 20
    assert np.array_equal(checked.models[0].model.xyz, packed_dimer.models[0].model.xyz)
    assert (
        Review(checked).change[[one.residue for one in checked.models[0].residues].index(victim.residue)] > 3
    )
