import subprocess
import sys

import numpy as np
import pytest
from pymol import CmdException, importing
from pymol.setting import get_name_list
from samples import PYMOL_DATA, positions, simulate_ensemble

from packpose import plugin
from packpose.engine import pack, superpose
from packpose.engine.files import write_structure
from packpose.plugin import pack_interface, pack_sidechains, theseus_pp


@pytest.fixture
def loaded(pymol, dimer_file):
    pymol.load(str(dimer_file), "dimer")
    return pymol


@pytest.fixture
def ensemble(pymol, monomer, tmp_path):
    structure = simulate_ensemble(monomer, 5, np.random.default_rng(0))[0]
    write_structure(structure, tmp_path / "9zzz.cif")
    pymol.load(str(tmp_path / "9zzz.cif"), "nmr")
    return structure


def values(pymol, selection, expression, state=1):
    found = []
    pymol.iterate_state(state, selection, f"found.append({expression})", space={"found": found})
    return found


def snapshot(pymol, name):
    atoms = values(pymol, name, "(segi, chain, resi, name, b, q, color, reps, custom, x, y, z)", state=0)
    return atoms, pymol.get_bonds(name), name in pymol.get_names(enabled_only=1)


def bonds(pymol, name):
    atoms = values(pymol, name, "(segi, chain, resi, name)")
    return sorted(sorted((atoms[a], atoms[b])) for a, b, _ in pymol.get_bonds(name, 1))


def assert_holds(pymol, name, model, state=1):
    found = dict(values(pymol, name, "((chain, resv, name), (x, y, z))", state))
    assert found.keys() == positions(model).keys()
    assert np.array([found[key] for key in positions(model)]) == pytest.approx(model.xyz, abs=0.02)


def test_pack_interface_makes_a_coloured_object_and_touches_nothing_else(loaded, dimer):
    before, view = snapshot(loaded, "dimer"), loaded.get_view()
    loaded.do("pack_interface chain D, chain E, name=site")
    expected = pack(dimer, interface=True).models[0]
    assert_holds(loaded, "site", expected.model)
    assert (snapshot(loaded, "dimer"), loaded.get_view()) == (before, view)
    assert sorted(loaded.get_names("all")) == ["dimer", "packpose", "site", "site_before", "site_legend"]

    variance = {(one.residue.chain, one.residue.number): one.variance for one in expected.residues}
    rows = values(loaded, "site", "(chain, resv, b, color)")
    assert [b for _, _, b, _ in rows] == pytest.approx([variance.get(row[:2], 0) for row in rows], rel=0.01)
    assert all((colour == loaded.get_color_index("grey70")) == (b == 0) for _, _, b, colour in rows)
    brightness = [
        np.dot(loaded.get_color_tuple(colour), [0.3, 0.6, 0.1])
        for *_, b, colour in sorted(rows, key=lambda r: r[2])
        if b
    ]
    assert np.diff(brightness).min() > -0.01 and brightness[-1] > brightness[0] + 0.3


def test_new_atoms_get_their_residues_labels_and_the_right_bonds(loaded):
    loaded.alter("dimer", "segi = 'S' + chain; resi = resi + 'A' if resv == 7 else resi")
    loaded.create("bare", "dimer and name N+CA+C+O+OXT")
    pack_sidechains("bare")
    assert bonds(loaded, "bare_packed") == bonds(loaded, "dimer")
    assert loaded.count_atoms("bare_packed and not polymer") == 0


def test_bonds_that_a_clash_made_up_are_dropped(loaded):
    expected = bonds(loaded, "dimer")
    loaded.bond("/dimer//D/7/CG", "/dimer//E/7/CA")
    assert bonds(loaded, pack_sidechains("dimer", effort=0)) == expected


def test_an_edited_and_moved_object_is_packed_where_it_is(loaded):
    loaded.alter("chain D", "chain = 'X'")  # leaves the atoms unsorted
    loaded.rotate("x", 70, object="dimer")
    loaded.transform_object("dimer", [1, 0, 0, 9, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1], homogenous=1)
    name = pack_sidechains("dimer and chain X", effort=0)
    for chain in "EX":
        backbone = f"chain {chain} and name N+CA+C+O"
        assert loaded.get_coords(f"{name} and {backbone}") == pytest.approx(
            loaded.get_coords(f"dimer and {backbone}"), abs=1e-3
        )
    assert loaded.count_atoms(
        f"({name} and name CB) within 1.6 of ({name} and name CA)"
    ) == loaded.count_atoms("dimer and name CB")


def test_several_objects_get_a_result_each(loaded, dimer):
    loaded.extract("other", "chain E")
    assert pack_interface("dimer", "other", name="both") == "both"
    assert_holds(loaded, "both", pack(dimer, interface=True).models[0].model)
    assert loaded.get_chains("both_dimer") == ["D"] and loaded.get_chains("both_other") == ["E"]


def test_context_is_seen_but_not_copied(loaded, dimer):
    loaded.extract("other", "chain E")
    name = pack_sidechains("dimer", context="other")
    loaded.create("joined", f"{name} or other")
    assert_holds(loaded, "joined", pack(dimer, residues="D").models[0].model)


def test_states_are_packed_each_with_its_own_variance(loaded):
    loaded.remove("chain E")
    loaded.create("dimer", "dimer", 1, 2)
    loaded.translate([0, 0, 1.5], "resi 20-30", state=2, camera=0)
    name = pack_sidechains("dimer", effort=0)
    assert loaded.count_states(name) == 2 and values(loaded, name, "b", 1) != values(loaded, name, "b", 2)
    assert loaded.count_states(theseus_pp(name, atoms="heavy")) == 2


def test_contacts_are_printed_for_each_pair_of_chains(pymol, capsys):
    pymol.load(str(PYMOL_DATA / "demo/1tii.pdb"))
    pack_interface("chain D+E+F", effort=0)
    printed = capsys.readouterr().out
    assert "D and E:" in printed and "E and F:" in printed and printed.count("interface residues") == 2


def test_a_name_replaces_only_an_earlier_result(loaded):
    for number in (7, 8):
        pack_sidechains(f"dimer and resi {number}", name="mine", effort=0)
    assert set(values(loaded, "mine and b > 0", "resv")) == {8}
    assert sorted(loaded.get_names("all")) == ["dimer", "mine", "mine_before", "mine_legend", "packpose"]
    loaded.create("keeper", "mine")
    for name in ("dimer", "DIMER", "keeper"):
        with pytest.raises(CmdException, match="is taken"):
            pack_sidechains("dimer", name=name)
    assert [pack_sidechains("dimer and resi 7", effort=0) for _ in range(2)] == [
        "dimer_packed",
        "dimer_packed_2",
    ]


def test_overlapping_copies_are_refused_by_name(loaded):
    pack_sidechains("resi 7", effort=0)
    with pytest.raises(CmdException, match="dimer and dimer_packed are overlapping copies"):
        pack_interface("chain D", "chain E")


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        (pack_interface, {"selection": "chain D"}, "no interface"),
        (pack_interface, {"selection": "chain Q"}, "is empty"),
        (pack_sidechains, {"selection": "nothing_here"}, "cannot read the selection"),
        (pack_sidechains, {"selection": "point"}, "no protein"),
        (pack_sidechains, {"selection": "dimer", "name": "a b"}, "cannot name an object"),
        (pack_sidechains, {"selection": "dimer", "relax": "maybe"}, "relax must be 0 or 1"),
        (theseus_pp, {"selection": "dimer"}, "only one state"),
        (theseus_pp, {"selection": "dimer", "extras": "all"}, "extras must be one of"),
    ],
)
def test_a_failure_names_its_cause_and_changes_nothing(loaded, command, arguments, message):
    loaded.pseudoatom("point", pos=[0, 0, 0])
    before = snapshot(loaded, "dimer")
    with pytest.raises(CmdException, match=message):
        command(**arguments)
    assert (loaded.get_names("all"), snapshot(loaded, "dimer")) == (["dimer", "point"], before)


def test_theseus_pp_moves_every_state_and_stores_the_variance(pymol, ensemble):
    before = snapshot(pymol, "nmr")
    name, expected = theseus_pp("nmr and resi 1-90"), superpose(ensemble, residues="1-90")
    for state, model in enumerate(expected.structure.models, 1):
        assert_holds(pymol, name, model, state)
    assert values(pymol, f"{name} and name O", "b") == pytest.approx([*expected.variance, *[0] * 8], rel=0.01)
    assert snapshot(pymol, "nmr") == before
    assert pymol.count_states(theseus_pp("chain D")) == 5  # the first result is not counted in


def test_several_objects_become_the_states_of_one(pymol, ensemble):
    pymol.split_states("nmr", prefix="model")
    pymol.delete("nmr")
    pymol.alter("model0002", "resv += 300")
    name, expected = theseus_pp("model*", reference="model0003"), superpose(ensemble, reference=3)
    assert_holds(pymol, name, expected.structure.models[4], 5)
    assert values(pymol, f"{name} and name CA", "b", 2) == pytest.approx(expected.variance, rel=0.01)
    assert pymol.get_title(name, 2) == "model0002"

    pymol.align("model0002 and resi 330-360 and name CA", "model0001", object="pairs", cycles=0, transform=0)
    assert (
        pymol.count_atoms(f"{theseus_pp('model0001 model0002', alignment='pairs')} and name CA and b > 0")
        == 2 * 31
    )


def test_two_states_by_the_published_method(pymol, ensemble):
    name = theseus_pp("nmr", method="paper", states="2+4")
    assert [pymol.get_title(name, state) for state in (1, 2)] == ["nmr_2", "nmr_4"] and pymol.count_states(
        name
    ) == 2
    assert_holds(pymol, name, ensemble.models[1])


def test_extras(pymol, ensemble):
    name, expected = theseus_pp("nmr", extras="mean+core+motion+domains"), superpose(ensemble)
    assert_holds(pymol, f"{name}_mean", expected.mean)
    assert values(pymol, f"{name}_core and name CA", "resv") == [
        r.number for r, c in zip(expected.residues, expected.core, strict=True) if c
    ]
    first = expected.components()[0]
    assert values(pymol, f"{name}_motion1", "b") == pytest.approx(first.loadings, abs=0.01)
    assert np.abs(pymol.get_coords(f"{name}_motion1", 15) - expected.mean.xyz) == pytest.approx(
        np.abs(2 * first.motion), abs=0.05
    )


def test_a_code_is_fetched_and_a_failed_fetch_leaves_nothing(pymol, ensemble, tmp_path, monkeypatch):
    pymol.delete("all")
    pymol.set("fetch_path", str(tmp_path))
    monkeypatch.setitem(importing.hostPaths, "cif", (tmp_path / "absent").as_uri() + "/{code}.cif")
    with pytest.raises(CmdException, match="9YYY is not loaded, and fetching it failed"):
        theseus_pp("9YYY")
    assert pymol.get_names("all") == []
    assert pymol.count_states(theseus_pp("9ZZZ")) == pymol.count_states("9ZZZ") == 5


@pytest.mark.parametrize("command", plugin.__all__)
def test_help_and_completion(loaded, capsys, command):
    loaded.help(command)
    assert "EXAMPLE" in capsys.readouterr().out
    typed = f"{command} x.csv, " if command == "packpose_save" else f"{command} "
    assert loaded._parser.complete(f"{typed}dim").startswith(f"{typed}dimer")


def test_mutations_of_several_sites(loaded):
    name = plugin.pack_mutation("chain D and resi 30+32", "W+GLY")
    assert values(loaded, f"{name} and chain D and resi 30+32 and name CA", "resn") == ["TRP", "GLY"]
    assert len(loaded.get_bonds(f"{name} and chain D and resi 30", 1)) == 15
    assert loaded.count_atoms(f"{name} and chain D and resi 32") == 4
    with pytest.raises(CmdException, match="2 residues are selected"):
        plugin.pack_mutation("dimer and chain D and resi 30+32", "W+A+A")


def test_the_grid_and_the_colours_go_back_to_what_they_were(loaded):
    def state():
        settings = {setting: loaded.get(setting, "dimer") for setting in get_name_list()}
        return settings, snapshot(loaded, name)

    name = pack_interface("dimer", effort=0)
    before, variance, colours = state(), values(loaded, name, "b"), values(loaded, name, "color")
    plugin.pack_view(show="side_by_side", color="change")
    assert loaded.get_setting_int("grid_mode") == 1
    assert values(loaded, name, "color") != colours and values(loaded, name, "b") == variance
    plugin.pack_view(show="both", color="variance")
    assert state() == before


def test_a_saved_session_shows_the_result_without_the_plugin(loaded, tmp_path):
    name = pack_interface("dimer", effort=0)
    loaded.save(str(tmp_path / "a.pse"))
    script = "import sys; from pymol import cmd; cmd.load(sys.argv[1])"
    script += f"; cmd.iterate('{name}', 'print(b, color, reps)')"
    script += "; assert 'packpose.plugin' not in sys.modules; print(*cmd.get_names(enabled_only=1))"
    *atoms, names = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "a.pse"], text=True
    ).splitlines()
    assert atoms == [" ".join(map(str, row)) for row in values(loaded, name, "(b, color, reps)")]
    assert names.split() == loaded.get_names(enabled_only=1)


def test_a_missing_package_gets_its_install_command(loaded, monkeypatch):
    monkeypatch.setitem(sys.modules, "gemmi", None)
    monkeypatch.delitem(sys.modules, "packpose.plugin.packing", raising=False)
    monkeypatch.setitem(sys.modules, "packpose.engine.combine", None)
    with pytest.raises(CmdException, match=f'"{sys.executable}" -m pip install "gemmi>='):
        pack_sidechains("dimer")
