"""Bonds, waters, hydrogens and the names that other programs give residues."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from samples import PYMOL_DATA, backbone_of, positions, subset, with_ligand
from scipy.spatial import KDTree

from packpose.engine import Structure, pack, read_structure
from packpose.engine.structure import Model
from packpose.plugin import pack_mutation


@pytest.fixture(scope="module")
def protonated():
    return read_structure(PYMOL_DATA / "demo/il2.pdb")


def relabelled(structure, **labels):
    model = structure.models[0]
    return Structure(structure.name, [Model(replace(model.atoms, **labels), model.xyz)])


def hydrogens_by_parent(model, number):
    """How many each heavy atom of a residue has. Checks that each is bonded once, and to its own place."""
    own = model.atoms.number == number
    light, heavy = own & model.atoms.is_hydrogen, own & ~model.atoms.is_hydrogen
    distances, parents = KDTree(model.xyz[heavy]).query(model.xyz[light], 2)
    assert distances[:, 0] == pytest.approx(1.04, abs=0.1) and distances[:, 1].min() > 1.8
    assert KDTree(model.xyz[light]).query(model.xyz[light], 2)[0][:, 1].min() > 1.5
    assert len(set(model.atoms.name[own])) == own.sum()
    return dict(zip(*np.unique(model.atoms.name[heavy][parents[:, 0]], return_counts=True), strict=True))


def test_disulfides_are_held_or_formed(dimer, packed_dimer):
    before, held = positions(dimer.models[0]), positions(packed_dimer.models[0].model)
    formed = positions(pack(backbone_of(dimer)).models[0].model)
    assert {reason for _, reason in packed_dimer.models[0].left} == {"in a disulfide"}
    for chain in "DE":
        assert np.array_equal(held[chain, 10, "SG"], before[chain, 10, "SG"])
        assert np.linalg.norm(formed[chain, 10, "SG"] - formed[chain, 81, "SG"]) == pytest.approx(
            2.04, abs=0.15
        )


def lysine_tip(packing):
    number = next(one.residue.number for one in packing.models[0].residues if one.residue.name == "LYS")
    return number, positions(packing.models[0].model)["D", number, "NZ"]


@pytest.mark.parametrize("residue_name", ["LIG", "DA"])
def test_side_chains_avoid_other_molecules(monomer, residue_name):
    bare = backbone_of(monomer)
    number, tip = lysine_tip(pack(bare))
    after = positions(pack(with_ligand(bare, residue_name, ["C"], [tip])).models[0].model)
    assert min(np.linalg.norm(after["D", number, name] - tip) for name in ("CD", "CE", "NZ")) > 2.6
    assert np.array_equal(after["Z", 900, "C1"], tip)


def test_waters_count_unless_ignored(monomer):
    bare = backbone_of(monomer)
    _, tip = lysine_tip(pack(bare))
    wet = with_ligand(bare, "HOH", ["O"], [tip + 0.3])
    assert np.linalg.norm(lysine_tip(pack(wet))[1] - tip) > 0.5
    assert np.array_equal(lysine_tip(pack(wet, waters="ignore"))[1], tip)


@pytest.mark.parametrize(
    ("element", "bond", "reason"), [("ZN", 2.1, "binds a metal"), ("C", 1.4, "bonded to another residue")]
)
def test_a_bond_holds_its_side_chain(monomer, element, bond, reason):
    number, _ = lysine_tip(pack(monomer, effort=0))
    inner, tip = (positions(monomer.models[0])["D", number, name] for name in ("CE", "NZ"))
    packed = pack(
        with_ligand(monomer, "LIG", [element], [tip + bond * (tip - inner) / 1.49]), effort=0
    ).models[0]
    assert (number, reason) in [(residue.number, why) for residue, why in packed.left]
    assert np.array_equal(positions(packed.model)["D", number, "NZ"], tip)


def test_hydrogens_move_with_their_side_chains():
    structure = read_structure(PYMOL_DATA / "demo/il2.pdb")
    before, after = structure.models[0], pack(structure, effort=0).models[0].model
    assert np.array_equal(after.atoms.name, before.atoms.name)
    hydrogens, same_residue = (
        before.atoms.is_hydrogen,
        before.atoms.residue_index[:, None] == before.atoms.residue_index,
    )
    old, new = (
        np.where(same_residue, torch.cdist(*[torch.tensor(m.xyz)] * 2), 9)[hydrogens] for m in (before, after)
    )
    assert np.abs(after.xyz - before.xyz)[hydrogens].max() > 2
    assert new[old < 1.2] == pytest.approx(old[old < 1.2], abs=0.01)
    assert np.sort(new[:, ~hydrogens], axis=1)[:, 1].min() > 1.75


@pytest.mark.parametrize(
    ("number", "name", "expected"),
    [
        (21, "LYS", {"N": 1, "CA": 1, "CB": 2, "CG": 2, "CD": 2, "CE": 2, "NZ": 3}),
        (21, "ASP", {"N": 1, "CA": 1, "CB": 2}),
        (21, "GLY", {"N": 1, "CA": 2}),
        (21, "PRO", {"CA": 1, "CB": 2, "CG": 2, "CD": 2}),
        (34, "VAL", {"N": 1, "CA": 1, "CB": 1, "CG1": 3, "CG2": 3}),  # was a proline
        (27, "ALA", {"N": 1, "CA": 1, "CB": 3}),  # was a glycine
    ],
)
def test_a_mutated_residue_gets_its_hydrogens(protonated, pymol, tmp_path, number, name, expected):
    pack(protonated, mutations=[(str(number), name)], effort=0).write(tmp_path / "out.pdb")
    assert hydrogens_by_parent(read_structure(tmp_path / "out.pdb").models[0], number) == expected
    pymol.load(str(protonated.path), "input")
    site = f"{pack_mutation(f'input and resi {number}', name, effort=0)} and resi {number}"
    for parent, count in expected.items():
        assert pymol.count_atoms(f"hydro and neighbor ({site} and name {parent})") == count


def test_a_cut_off_side_chain_gets_its_hydrogens(protonated):
    atoms = protonated.models[0].atoms
    tip = (atoms.number == 21) & (np.char.count(atoms.name, "D") + np.char.count(atoms.name, "G") > 0)
    packed = pack(subset(protonated, ~tip), residues="21", effort=0).models[0]
    assert hydrogens_by_parent(packed.model, 21) == hydrogens_by_parent(protonated.models[0], 21)


def test_a_mutation_displaces_a_water_and_other_overlaps_are_reported(monomer):
    dry = pack(monomer, mutations=[("D/30", "TRP")]).models[0].model
    wet = with_ligand(monomer, "HOH", ["O"], [positions(dry)["D", 30, "CG"]])
    mutant = pack(wet, mutations=[("D/30", "TRP")])
    assert not mutant.models[0].model.atoms.is_water.any()
    assert "waters displaced by the mutation: Z/HOH 900" in mutant.summary()
    ignored = pack(wet, mutations=[("D/30", "TRP")], waters="ignore")
    assert "side chains that overlap a water: D/TRP 30 with Z/HOH 900" in ignored.summary()
    assert [row["residue"] for row in ignored.rows() if row["overlapped_waters"]] == ["30"]


def test_a_disulfide_to_a_symmetry_mate_is_held(dimer_file, tmp_path):
    header = "SSBOND   1 CYS D   10    CYS D   10                          1555   2555  2.03\n"
    lines = [line for line in dimer_file.read_text().splitlines(True) if line[17:26] != "CYS D  81"]
    (tmp_path / "in.pdb").write_text("".join([*lines[:1], header, *lines[1:]]))
    left = pack(tmp_path / "in.pdb", residues="D", effort=0).models[0].left
    assert [(str(residue), why) for residue, why in left] == [("D/CYS 10", "bonded to a symmetry mate")]


@pytest.mark.parametrize(
    ("standard", "alias"), [("CYS", "CYX"), ("GLU", "GLUP"), ("ASP", "ASH"), ("LYS", "LYN")]
)
def test_force_field_names_are_packed_and_kept(dimer, packed_dimer, standard, alias):
    names = dimer.models[0].atoms.residue_name
    renamed = np.where(names == standard, alias, names)
    packed = pack(relabelled(dimer, residue_name=renamed)).models[0].model
    assert alias in renamed and np.array_equal(packed.atoms.residue_name, renamed)
    assert np.array_equal(packed.xyz, packed_dimer.models[0].model.xyz)


@pytest.mark.parametrize(("label", "value"), [("chain", ""), ("number", -1)])
def test_blank_chains_and_repeated_numbers_change_nothing(dimer, label, value):
    changed = relabelled(dimer, **{label: np.full(len(dimer.models[0].atoms), value)})
    found, expected = (pack(one, interface=True, effort=0).models[0].model for one in (changed, dimer))
    assert np.array_equal(found.xyz, expected.xyz)
