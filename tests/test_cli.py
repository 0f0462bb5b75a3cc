import csv
import gzip
import json
import subprocess
import sys
from pathlib import Path

import gemmi
import numpy as np
import pytest
from samples import simulate_ensemble

from packpose.engine import Structure, pack, read_structure, superpose
from packpose.engine.cli import main
from packpose.engine.files import write_structure

PACKPOSE = Path(sys.executable).with_name("packpose")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ensemble(monomer):
    return simulate_ensemble(monomer, 4, np.random.default_rng(0))[0]


def run(text, *more):
    return main([*text.split(), *map(str, more)])


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def b_factors(path):
    return np.array([site.atom.b_iso for site in gemmi.read_structure(path)[0].all()])


def test_pack_gives_what_the_api_gives(dimer_file, dimer, capsys):
    assert (
        run("pack -o out.pdb --between D:E --keep E/1-50 --table t.csv --b-column variance", dimer_file) == 0
    )
    expected = pack(dimer, between=("D", "E"), keep="E/1-50").models[0]
    assert read_structure("out.pdb").models[0].xyz == pytest.approx(expected.model.xyz, abs=6e-4)
    assert b_factors("out.pdb") == pytest.approx(np.nan_to_num(expected.atom_variance), abs=0.006)
    for row, one in zip(table("t.csv"), expected.residues, strict=True):
        assert [row[key] for key in ("structure", "model", "chain", "residue", "name")] == [
            "dimer", "1", one.residue.chain, str(one.residue.number), one.residue.name,
        ]  # fmt: skip
        assert (float(row["variance"]), float(row["probability"])) == pytest.approx(
            (one.variance, one.probability), rel=1e-3
        )
    assert "D and E:" in capsys.readouterr().out


def test_a_folder_goes_on_past_a_bad_file(dimer_file, monomer, packed_dimer):
    write_structure(monomer, "in/b.cif")
    Path("in/c.v2.pdb.gz").write_bytes(gzip.compress(dimer_file.read_bytes()))
    Path("in/a.pdb").touch()
    Path("in/notes.txt").touch()
    done = subprocess.run(
        [PACKPOSE, "pack", "in", "-o", "out", "--table", "t.csv", "-j2"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (
        1,
        "packpose: in/a.pdb: no atoms: it has no ATOM or HETATM record\n",
    )
    assert sorted(path.name for path in Path("out").iterdir()) == ["b.cif", "c.v2.pdb"]
    assert {row["structure"] for row in table("t.csv")} == {"b", "c.v2"}
    assert read_structure("out/c.v2.pdb").models[0].xyz == pytest.approx(
        packed_dimer.models[0].model.xyz, abs=0.02
    )


def test_files_and_folders_of_single_models_are_one_ensemble(ensemble):
    write_structure(ensemble, "all.pdb")
    for index, model in enumerate(ensemble.models):
        write_structure(Structure("one", [model]), f"frames/{index}.pdb")
    expected = superpose(ensemble)
    for inputs in ("all.pdb", "frames", "frames/0.pdb frames/1.pdb frames/2.pdb frames/3.pdb"):
        assert run(f"superpose {inputs} -o out.pdb --table t.csv") == 0
        assert read_structure("out.pdb").models[3].xyz == pytest.approx(
            expected.structure.models[3].xyz, abs=0.01
        )
        assert [float(row["variance"]) for row in table("t.csv")] == pytest.approx(
            expected.variance, rel=0.02
        )


def test_a_folder_of_ensembles_is_done_file_by_file(ensemble):
    write_structure(ensemble, "in/a.pdb.gz")
    write_structure(Structure("b", ensemble.models[:2]), "in/b.cif")
    assert run("superpose in -o out --report report -j1") == 0
    assert [len(read_structure(f"out/{name}").models) for name in ("a.pdb", "b.cif")] == [4, 2]
    assert json.loads(Path("report/a/summary.json").read_text())["rmsd"] == pytest.approx(
        superpose(ensemble).rmsd, abs=1e-3
    )
    assert read_structure("report/a/mean.pdb").models[0].xyz == pytest.approx(
        superpose(ensemble).mean.xyz, abs=0.01
    )
    assert len(table("report/a/correlation.csv")) == 98 and len(table("report/a/models.csv")) == 4
    assert Path("report/b/correlation.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("pack missing.pdb -o out.pdb", "missing.pdb: no such file"),
        ("pack a/x.pdb -o out.pdb --interface --table t.csv", "a/x.pdb: no interface"),
        ("pack a/x.pdb -o a/x.pdb", "would overwrite the input a/x.pdb"),
        ("pack a -o a", "would overwrite the input"),
        ("pack a b -o out", "would overwrite the output for a/x.pdb"),
        ("pack a/x.pdb -o out.pdb --table a/x.pdb", "the table would overwrite"),
        ("pack a b -o out.pdb", "must be a folder"),
        ("pack a/x.pdb -o out.xyz", "unknown format"),
        ("pack a/x.pdb -o a/x.pdb/out.pdb", "cannot write"),
        ("pack a/x.pdb -o out.pdb --table b", "not a regular file"),
        ("superpose a/x.pdb b/x.pdb -o a/mean.pdb --report a", "the report could overwrite"),
        ("superpose a/x.pdb -o out.pdb", "a/x.pdb: only one state"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(monomer, capsys, command, message):
    for folder in "ab":
        write_structure(monomer, f"{folder}/x.pdb")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert run(command) == 1
    errors = capsys.readouterr().err
    assert message in errors and errors.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before
