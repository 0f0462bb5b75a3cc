from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from samples import move_at_random, pose_error, seeds, simulate_ensemble, subset, with_xyz
from scipy.spatial.transform import Rotation

from packpose.engine import PackposeError, Structure, pack, superpose
from packpose.engine.structure import Model


@pytest.fixture(scope="module")
def simulated(monomer):
    return simulate_ensemble(monomer, 10, np.random.default_rng(0))


def core_atoms(structure):
    atoms = structure.models[0].atoms
    return (atoms.name == "CA") & (np.abs(atoms.residue_index - 48.5) < 29)


def hinged(monomer, count, rng, pivot=60):
    xyz, swings = monomer.models[0].xyz, monomer.models[0].atoms.residue_index >= pivot
    frames = xyz + rng.normal(0, 0.1, (count, *xyz.shape))
    for frame in frames:
        frame[swings] = (
            Rotation.from_rotvec(rng.normal(0, 0.7, 3)).apply(frame[swings] - xyz[swings][0]) + xyz[swings][0]
        )
    return with_xyz(monomer, frames)


@given(seeds, strategies.sampled_from([2, 5, 20]))
def test_it_recovers_poses_far_better_than_least_squares(monomer, seed, count):
    ensemble, true, _ = simulate_ensemble(monomer, count, np.random.default_rng(seed))
    ours, classical = (
        pose_error(superpose(ensemble, method=m), true, core_atoms(monomer)) for m in ("map", "least_squares")
    )
    assert ours < 0.1 and ours < classical / 2


def test_least_squares_is_kabsch(simulated):
    pair = Structure("pair", simulated[0].models[:2])
    first, second = (model.xyz[model.atoms.name == "CA"] for model in pair.models)
    distance = Rotation.align_vectors(first - first.mean(axis=0), second - second.mean(axis=0))[1]
    assert superpose(pair, method="least_squares").rmsd == pytest.approx(distance / len(first) ** 0.5)


@given(seeds, strategies.sampled_from([2, 10]))
def test_turning_shifting_and_reordering_change_nothing(simulated, seed, count):
    rng, models = np.random.default_rng(seed), simulated[0].models[:count]
    other = with_xyz(simulated[0], [move_at_random(models[i].xyz, rng) for i in rng.permutation(count)])
    assert superpose(other).rmsf == pytest.approx(superpose(Structure("", models)).rmsf, abs=0.005)


def test_every_atom_moves_with_its_model_and_the_reference_stays(simulated):
    ensemble = simulated[0]
    result = superpose(ensemble, reference=3, residues="D/30-60")
    assert result.structure.models[2].xyz == pytest.approx(ensemble.models[2].xyz)
    for before, after in zip(ensemble.models, result.structure.models, strict=True):
        _, distance = Rotation.align_vectors(*(m.xyz - m.xyz.mean(axis=0) for m in (before, after)))
        assert distance < 1e-3
    fitted = np.array(
        [m.xyz[(m.atoms.name == "CA") & (np.abs(m.atoms.number - 45) <= 15)] for m in result.structure.models]
    )
    assert result.mean.xyz == pytest.approx(fitted.mean(axis=0))
    assert result.variance == pytest.approx(fitted.var(axis=0).sum(axis=1))


def test_models_can_be_left_out(simulated):
    models = simulated[0].models
    result = superpose(simulated[0], models="2,5-6", reference=5)
    expected = superpose(Structure("", [models[1], *models[4:6]]), reference=2)
    assert result.transforms == pytest.approx(expected.transforms)
    assert [row["model"] for row in result.model_rows()] == [2, 5, 6]


def test_a_displaced_loop_shows_in_the_variance_but_not_in_the_scale(monomer):
    ensemble, true, _ = simulate_ensemble(monomer, 20, np.random.default_rng(1), scatter=False)
    loop = np.abs(monomer.models[0].atoms.residue_index - 45) < 5
    true[7, loop] += 5
    clean, result = superpose(ensemble), superpose(with_xyz(monomer, true))
    assert result.variance[45] > 3 and result.scale[45] < 0.5
    assert result.outlier_scores.argmax() == 7 and result.outlier_scores[7] > 3 and result.typical_model != 7
    assert result.fit.nu < 10 < clean.fit.nu


@given(seeds)
@settings(max_examples=5)
def test_atoms_match_by_identity_and_missing_ones_are_missing_data(simulated, seed):
    rng, (ensemble, _, _) = np.random.default_rng(seed), simulated
    models = []
    for model in ensemble.models:
        keep = np.flatnonzero(rng.random(98)[model.atoms.residue_index] > 0.2)
        keep = keep[np.argsort(rng.permutation(98)[model.atoms.residue_index[keep]], kind="stable")]
        models.append(Model(model.atoms[keep], model.xyz[keep]))
    result, whole = superpose(Structure("gappy", models)), superpose(ensemble)
    assert sorted(result.residues) == whole.residues
    assert np.abs(result.transforms - whole.transforms)[:, :3, :3].max() < 0.02


def test_structures_pair_by_sequence_whatever_their_numbers_and_chains(dimer):
    ensemble = simulate_ensemble(dimer, 2, np.random.default_rng(0))[0]
    first, second = ensemble.models
    atoms = replace(second.atoms, number=second.atoms.number + 100, chain=np.char.lower(second.atoms.chain))
    kept = ~np.isin(second.atoms.number, range(40, 45))
    result = superpose([Structure("a", [first]), Structure("b", [Model(atoms[kept], second.xyz[kept])])])
    assert result.rmsf == pytest.approx(superpose(subset(ensemble, kept)).rmsf, abs=1e-3)


@pytest.fixture(scope="module")
def homologues(monomer):
    """A trace, and a renumbered copy with four residues cut out and half of the rest mutated."""
    rng, trace = np.random.default_rng(0), subset(monomer, monomer.models[0].atoms.name == "CA")
    model, kept = trace.models[0], ~np.isin(np.arange(98), range(50, 54))
    names = np.where(
        rng.random(98) < 0.5, rng.permutation(model.atoms.residue_name), model.atoms.residue_name
    )
    atoms = replace(model.atoms[kept], residue_name=names[kept], number=np.arange(94))
    return trace, Structure(
        "cousin", [Model(atoms, move_at_random(model.xyz[kept] + rng.normal(0, 0.2, (94, 3)), rng))]
    )


def test_homologues_are_aligned(homologues):
    result = superpose(homologues)
    assert len(result.residues) == 94 and result.rmsd < 0.4


@pytest.mark.parametrize(
    "layout", [">a\n{}\n>b\n{}\n", "\ufeffCLUSTAL W\r\n\r\na  {} 98\r\nb  {}\r\n   **\r\n"]
)
def test_the_users_alignment_is_followed(homologues, tmp_path, layout):
    from packpose.engine.superposition.sequences import letter

    first, second = ("".join(map(letter, s.models[0].atoms.residue_name)) for s in homologues)
    path = tmp_path / "alignment"
    path.write_text(layout.format(first, second[:50] + "----" + second[50:]), encoding="utf-8")
    assert superpose(homologues, alignment=path).rmsd < 0.4
    path.write_text(layout.format(first, second + "----"), encoding="utf-8")
    assert superpose(homologues, alignment=path).rmsd > 3


def test_a2m_insertions_pair_with_nothing(homologues, tmp_path):
    from packpose.engine.superposition.sequences import letter

    first, second = ("".join(map(letter, s.models[0].atoms.residue_name)) for s in homologues)
    (tmp_path / "a.a2m").write_text(f">a\n{first[:50]}{first[50:54].lower()}{first[54:]}\n>b\n{second}\n")
    assert superpose(homologues, alignment=tmp_path / "a.a2m").rmsd < 0.4


def test_equivalent_atoms_may_swap_names(monomer):
    model, xyz = monomer.models[0], monomer.models[0].xyz.copy()
    for residue, pair in [("PHE", "CD1 CD2"), ("PHE", "CE1 CE2"), ("ASP", "OD1 OD2"), ("ARG", "NH1 NH2")]:
        first, second = (
            (model.atoms.residue_name == residue) & (model.atoms.name == name) for name in pair.split()
        )
        xyz[first], xyz[second] = model.xyz[second], model.xyz[first]
    result = superpose(with_xyz(monomer, [model.xyz, xyz, xyz + 3]), atoms="heavy")
    assert result.variance.max() < 1e-8 and len(result.mean.xyz) == len(xyz)


def test_packed_samples_differ_only_in_their_side_chains(monomer):
    samples = pack(monomer, samples=3, effort=0).structure
    assert superpose(samples, atoms="backbone").rmsd < 1e-3 < 0.3 < superpose(samples, atoms="heavy").rmsd


@pytest.mark.parametrize("count", [2, 12])
def test_domains_of_a_hinge(monomer, count):
    result = superpose(hinged(monomer, count, np.random.default_rng(0)))
    assert (result.domain[:60] == 1).all() and (result.domain[63:] == 2).mean() > 0.9
    assert result.on_domain(2).rmsf.max() < 0.4


def test_the_core_leaves_out_the_tails(simulated):
    result = superpose(simulated[0])
    assert result.core[20:78].all() and not result.core[:15].any() and result.domain.max() == 1


def test_correlation_and_its_components_find_a_planted_motion(monomer):
    rng, model = np.random.default_rng(0), monomer.models[0]
    pattern = np.isin(model.atoms.residue_index, range(10, 20)) * 1.0 - np.isin(
        model.atoms.residue_index, range(70, 80)
    )
    frames = (
        model.xyz
        + rng.normal(0, 0.1, (40, *model.xyz.shape))
        + rng.normal(0, 2, (40, 1, 1)) * np.outer(pattern, [1, 0, 0])
    )
    result = superpose(with_xyz(monomer, frames))
    matrix, (first, *_) = result.correlation(), result.components()
    assert matrix[12, 17] > 0.95 and matrix[12, 75] < -0.95 and abs(matrix[12, 45]) < 0.4
    assert matrix @ first.loadings == pytest.approx(first.share * 98 * first.loadings)
    assert abs(np.corrcoef(first.motion[:, 0], pattern[model.atoms.name == "CA"])[0, 1]) > 0.99


@pytest.mark.parametrize("method", ["map", "least_squares", "posterior"])
@pytest.mark.parametrize("case", ["identical", "mirror", "three atoms", "noise"])
def test_degenerate_ensembles_give_finite_proper_results(monomer, case, method):
    trace, rng = subset(monomer, monomer.models[0].atoms.name == "CA"), np.random.default_rng(0)
    trace = subset(trace, np.arange(98) < (3 if case == "three atoms" else 30))
    xyz = trace.models[0].xyz
    other = {"identical": xyz, "mirror": -xyz, "noise": rng.normal(0, 9, xyz.shape)}.get(
        case, xyz + rng.normal(0, 0.2, xyz.shape)
    )
    result = superpose(with_xyz(trace, [xyz, other]), method=method)
    assert np.linalg.det(result.transforms) == pytest.approx(1)
    numbers = [
        value
        for row in (*result.rows(), *result.model_rows())
        for value in row.values()
        if isinstance(value, float)
    ]
    assert np.isfinite([*numbers, result.log_likelihood, *result.correlation().ravel()]).all()


def test_bad_input_names_its_cause(monomer, simulated, homologues):
    ensemble, model, trace = simulated[0], monomer.models[0], homologues[0].models[0]
    halves = [
        Model(model.atoms[half], model.xyz[half])
        for half in (model.atoms.number < 40, model.atoms.number > 50)
    ]
    stranger = Model(replace(trace.atoms, residue_name=np.full(98, "PRO")), trace.xyz)
    cases = [
        ("only one state", monomer, {}),
        ("needs 3 atoms", ensemble, {"residues": "D/5-6"}),
        ("needs 3 atoms", Structure("halves", halves), {}),
        ("model . of pairs has fewer than 3", Structure("pairs", halves * 2), {}),
        ("one line", with_xyz(monomer, [np.outer(np.arange(len(model.xyz)), [1.0, 2, 3])] * 2), {}),
        ("unrelated", [monomer, Structure("stranger", [stranger])], {}),
        ("exactly 2 models", ensemble, {"method": "paper"}),
        ("not one of the 10 models", ensemble, {"reference": 11}),
        ("from 1 to 10", ensemble, {"models": "9-11"}),
        ("method must be one of", ensemble, {"method": "best"}),
    ]
    for message, structures, options in cases:
        with pytest.raises(PackposeError, match=message):
            superpose(structures, **options)


@pytest.mark.parametrize("residues", [4, 8, 20])
def test_many_small_models_pin_no_atom(monomer, residues):
    rng, atoms = np.random.default_rng(0), monomer.models[0].atoms
    peptide = subset(monomer, (atoms.name == "CA") & (atoms.number <= residues))
    xyz, sigma = peptide.models[0].xyz, rng.permutation(np.geomspace(0.15, 0.6, residues))
    result = superpose(with_xyz(peptide, xyz + sigma[:, None] * rng.normal(size=(200, *xyz.shape))))
    assert (result.scale / sigma).min() > 0.5 and result.outlier_scores.max() < 3
