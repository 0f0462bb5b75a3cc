import csv
import gzip
import re
import subprocess
import sys
from pathlib import Path

import gemmi
import numpy as np
import pytest
from samples import BACKBONE, PYMOL_DATA, simulate_ensemble

from packpose.engine import PackposeError, Structure, pack, read_structure, superpose, write_table
from packpose.engine.files import write_structure


def on_atoms(change):
    return lambda text: re.sub(rb"(?m)^ATOM.*$", lambda line: change(line[0]), text)


AS_SAVED = {
    "crlf.pdb": lambda text: text.replace(b"\n", b"\r\n"),
    "bom.pdb": lambda text: b"\xef\xbb\xbf" + text[text.index(b"ATOM  ") :],
    "UPPER.PDB.GZ": gzip.compress,
    "a protéin.ent": lambda text: text,
    "blank lines.pdb": lambda text: text.replace(b"\n", b"\n\n"),
    "latin.pdb": lambda text: b"REMARK   1 M\xdcLLER, 2 \xc5\n" + text,
    "no end.pdb": lambda text: text.removesuffix(b"\nEND\n"),
    "short.pdb": on_atoms(lambda line: line[:54]),
    "old columns.pdb": on_atoms(lambda line: line[:72] + b"1TII" + line[7:11]),
    "left names.pdb": on_atoms(lambda line: line[:12] + line[12:16].strip().ljust(4) + line[16:66]),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_files_as_users_save_them(dimer_file, dimer, tmp_path, name):
    (tmp_path / name).write_bytes(AS_SAVED[name](dimer_file.read_bytes()))
    structure = read_structure(tmp_path / name)
    write_structure(structure, tmp_path / "out.cif")
    for model in (structure.models[0], read_structure(tmp_path / "out.cif").models[0]):
        assert np.array_equal(model.xyz, dimer.models[0].xyz)
        assert all(map(np.array_equal, model.atoms.columns, dimer.models[0].atoms.columns))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("empty.pdb", lambda text: b"", "no atoms"),
        ("empty.cif", lambda text: b"", "no atoms"),
        ("page.pdb", lambda text: b"<html>Not found</html>", "no atoms"),
        ("page.cif", lambda text: b"<html>Not found</html>", "cannot read it"),
        ("cut.pdb.gz", lambda text: gzip.compress(text)[:2000], "cut off"),
        ("plain.pdb.gz", lambda text: text, "Not a gzipped file"),
        ("nan.pdb", on_atoms(lambda line: line[:30] + b"     nan" + line[38:]), "not numbers"),
        ("stars.pdb", on_atoms(lambda line: line[:30] + b"********" + line[38:]), "not numbers"),
        ("notes.txt", lambda text: text, "unknown format"),
    ],
)
def test_bad_files_are_named_with_the_cause(dimer_file, tmp_path, name, change, message):
    (tmp_path / name).write_bytes(change(dimer_file.read_bytes()))
    with pytest.raises(PackposeError, match=f"{name}: .*{message}"):
        read_structure(tmp_path / name)


def test_a_packed_file_keeps_all_but_the_side_chains(dimer_file, packed_dimer, tmp_path):
    packed_dimer.write(tmp_path / "out.pdb")
    before, after = (
        [line.rstrip() for line in p.read_text().splitlines()] for p in (dimer_file, tmp_path / "out.pdb")
    )
    assert [line for line in after if line[:3] not in ("ATO", "TER")] == [
        line for line in before if line[:4] != "ATOM"
    ]
    atoms = zip(
        *([line[11:] for line in lines if line[:4] == "ATOM"] for lines in (before, after)), strict=True
    )
    b_factors = {line[21:27]: line[60:66] for line in before if line[12:16] == " CA "}
    for old, new in atoms:
        if old[1:5].strip() in BACKBONE or old[6:9] == "CYS":
            assert new == old
        else:
            assert (new[:19], new[49:55]) == (old[:19], b_factors[old[10:16]])
    assert read_structure(tmp_path / "out.pdb").models[0].xyz == pytest.approx(
        packed_dimer.models[0].model.xyz, abs=6e-4
    )


def test_conect_records_follow_their_atoms(tmp_path):
    def bonds(path):
        parsed = gemmi.read_pdb(str(path), max_line_length=72)
        names = {site.atom.serial: str(site) for site in parsed[0].all()}
        return {(names[a], names[b]) for a, others in parsed.conect_map.items() for b in others}

    lines = (PYMOL_DATA / "tut/1hpv.pdb").read_text().splitlines(keepends=True)
    (tmp_path / "in.pdb").write_text(
        "".join(line for line in lines if line[:4] != "ATOM" or line[12:16].strip() in BACKBONE)
    )
    pack(tmp_path / "in.pdb", effort=0).write(tmp_path / "out.pdb")
    assert bonds(tmp_path / "out.pdb") == bonds(tmp_path / "in.pdb") != set()


def test_mmcif_keeps_its_other_categories_and_long_names(dimer_file, tmp_path):
    parsed = gemmi.read_structure(str(dimer_file))
    parsed.rename_chain("D", "D-2_receptor")
    parsed.setup_entities()
    document = parsed.make_mmcif_document()
    document[0].set_pair("_my_lab.note", "kept")
    document.write_file(str(tmp_path / "in.cif"))
    packing = pack(tmp_path / "in.cif", residues="D-2_receptor/5-9")
    packing.write(tmp_path / "out.cif")
    assert gemmi.cif.read(str(tmp_path / "out.cif"))[0].find_value("_my_lab.note") == "kept"
    assert read_structure(tmp_path / "out.cif").models[0].xyz == pytest.approx(
        packing.models[0].model.xyz, abs=6e-4
    )
    with pytest.raises(PackposeError, match=r"chain name.*write it as \.cif"):
        packing.write(tmp_path / "out.pdb")
    assert not (tmp_path / "out.pdb").exists()


def test_anisotropy_turns_with_a_model_and_leaves_rebuilt_atoms(dimer, tmp_path):
    write_structure(simulate_ensemble(dimer, 2, np.random.default_rng(0))[0], tmp_path / "in.pdb")
    parsed = gemmi.read_structure(str(tmp_path / "in.pdb"))
    for site in parsed[1].all():
        site.atom.aniso = gemmi.SMat33f(0.9, 0.2, 0.1, 0, 0, 0)
    parsed.write_pdb(str(tmp_path / "in.pdb"))
    result = superpose(tmp_path / "in.pdb")
    result.write(tmp_path / "out.pdb")
    turn, found = (
        result.transforms[1, :3, :3],
        gemmi.read_structure(str(tmp_path / "out.pdb"))[1][0][0][0].aniso,
    )
    assert np.array(found.as_mat33().tolist()) == pytest.approx(
        turn @ np.diag([0.9, 0.2, 0.1]) @ turn.T, abs=2e-4
    )
    pack(tmp_path / "in.pdb", residues="D/7", effort=0).write(tmp_path / "out.pdb")
    assert all(
        atom.aniso.nonzero() == (atom.name in BACKBONE)
        for atom in gemmi.read_structure(str(tmp_path / "out.pdb"))[1][0][6]
    )


def test_tables_keep_four_digits_and_run_no_formulas(tmp_path):
    write_table([{"structure": "=cmd()", "residue": "-3A", "variance": 0.000123456}], tmp_path / "t.csv")
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))[1] == [
        "'=cmd()",
        "-3A",
        "0.0001235",
    ]


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    def rows():
        yield {"a": 1}
        raise OSError(28, "No space left on device")

    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(PackposeError, match=r"t\.csv: cannot write: No space left"):
        write_table(rows(), tmp_path / "t.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("t.csv", "old")]


def test_a_pdb_file_comes_out_as_it_went_in(dimer_file, tmp_path):
    atoms = [line.ljust(80) for line in dimer_file.read_text().splitlines() if line[:4] == "ATOM"][:60]
    water = "HETATM99999  OH2 TIP3WA000      10.000  10.000  10.000  1.00  0.00      SOLV O  "
    frame = ["REMARK score -7.5", *atoms, "TER", water, water[:30] + "  20.000" + water[38:], "ENDMDL"]
    text = "\n".join(
        ["USER  MOD kept", "MODEL        3", *frame, "MODEL        8", *frame, "END", "total -12.3", ""]
    )
    (tmp_path / "in.pdb").write_text(text)
    structure = read_structure(tmp_path / "in.pdb")
    assert str(structure.models[1].atoms.residues([-1])[0]) == "W/TIP3 10000"
    write_structure(structure, tmp_path / "out.pdb")
    assert (tmp_path / "out.pdb").read_text() == text


def test_frames_may_have_only_end_between_them(dimer_file, dimer, tmp_path):
    (tmp_path / "in.pdb").write_text(3 * dimer_file.read_text())
    superpose(tmp_path / "in.pdb").write(tmp_path / "out.pdb")
    assert [model.count_atom_sites() for model in gemmi.read_structure(str(tmp_path / "out.pdb"))] == 3 * [
        len(dimer.models[0].xyz)
    ]


def test_a_huge_variance_does_not_overflow_the_b_column(dimer, tmp_path):
    write_structure(dimer, tmp_path / "out.pdb", np.full(len(dimer.models[0].xyz), 1e5))
    assert gemmi.read_structure(str(tmp_path / "out.pdb"))[0].calculate_b_iso_range() == pytest.approx(
        (999.99, 999.99)
    )


@pytest.mark.parametrize("name", ["sparse.pdb", "bomb.pdb.gz"])
def test_a_file_past_the_limit_is_refused_in_little_memory(tmp_path, name):
    with (tmp_path / name).open("wb") as stream:
        if name.endswith(".gz"):
            stream.write(gzip.compress(bytes(2**24)) * 130)
        else:
            stream.truncate(2**32)
    capped = 'ulimit -v 1000000; OPENBLAS_NUM_THREADS=1 "$0" pack "$1" -o "$1.cif"'
    command = ["bash", "-c", capped, Path(sys.executable).with_name("packpose"), tmp_path / name]
    assert subprocess.run(command, capture_output=True, text=True).stderr.endswith("the limit of 2 GB\n")


def test_too_many_samples_of_a_large_structure_are_refused(dimer):
    with pytest.raises(PackposeError, match="5,880,000 residues in all models and samples"):
        pack(Structure("many", dimer.models * 30), samples=1000)
