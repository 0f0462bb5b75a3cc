"""On deposited structures, where PACKPOSE_DATA names a folder of them."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from samples import BACKBONE, move_at_random, with_xyz

from packpose.engine import PackposeError, Structure, pack, read_structure, superpose
from packpose.engine.cli import main
from packpose.plugin import pack_sidechains, theseus_pp

AWKWARD = "1A4W 1DZB 1GDU 1KX5 1P5E 1XDA 2IGD 3CDL 3JQH 4LZT_amber 4Y08 5GOB 7CMA-assembly1 adk_open_charmm"
ENSEMBLES = "1AAF 1ADZ 1AHL 1D3Z 1GRM 1LCD 1S40 2AXD 2BEG 2CPD 2K39_ca 2KHI 2KOC 2SDF 2YS9"


def entry(data, name):
    return next(path for folder in ("awkward", "nmr") for path in (data / folder).glob(f"{name}.*"))


def test_interface_accuracy_on_a_sample_of_the_benchmark(data, tmp_path):
    bench, (native, bare, packed) = data / "bench", (tmp_path / name for name in ("native", "bare", "packed"))
    native.mkdir()
    for path in sorted(bench.glob("db55-bound/*.pdb.gz"))[::6]:
        shutil.copy(path, native)
    subprocess.run([sys.executable, bench / "backbones.py", native, bare], check=True)
    assert main(["pack", str(bare), "-o", str(packed), "-j1", "-q"]) == 0
    command = [
        sys.executable,
        bench / "score.py",
        native,
        packed,
        "--residues",
        bench / "db55-bound/interface.tsv",
        "--json",
    ]
    scores = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert scores["recovery"] > 0.6 and scores["clashes"] < 60


@pytest.mark.parametrize("name", AWKWARD.split())
def test_awkward_files_lose_nothing(data, pymol, tmp_path, name):
    path = entry(data, name)
    packing = pack(path, effort=0)
    packing.write(output := tmp_path / path.stem)
    before, packed, after = packing.input.models[0], packing.models[0], read_structure(output).models[0]
    kept = packed.anchor < 0
    assert np.array_equal(after.xyz[kept], before.xyz[packed.origin[kept]])
    assert all(map(np.array_equal, after.atoms.columns, packed.model.atoms.columns))
    lost = np.setdiff1d(np.arange(len(before.atoms)), packed.origin)
    assert not np.isin(before.atoms.name[lost], BACKBONE).any()
    assert ((before.atoms.altloc[lost] != "") | before.atoms.is_hydrogen[lost]).all()

    pymol.load(str(path), "input")
    result = pack_sidechains("input", effort=0)
    assert pymol.count_atoms(result) == len(after.atoms)
    assert pymol.count_atoms(f"{result} and name CA and b > 0 and alt ''+A") == len(packed.residues)


def test_a_trace_cannot_be_packed(data):
    with pytest.raises(PackposeError, match="all of N, CA and C"):
        pack(entry(data, "1LZH"))


def test_2ys9_is_tight_in_its_core(data):
    ensemble = read_structure(entry(data, "2YS9"))
    assert np.median(superpose(ensemble).rmsf) < 0.4
    assert np.median(superpose(ensemble, method="least_squares").rmsf) == pytest.approx(2.71, abs=0.01)


@pytest.mark.parametrize("name", ENSEMBLES.split())
def test_real_ensembles_in_any_pose_order_and_interface(data, pymol, name):
    rng, ensemble = np.random.default_rng(0), read_structure(entry(data, name))
    for models in (ensemble.models[:2], ensemble.models[:10]):
        shuffled = [
            with_xyz(Structure("", [m]), [move_at_random(m.xyz, rng)]).models[0]
            for m in rng.permutation(models)
        ]
        first, second = (superpose(Structure(name, ones)) for ones in (models, shuffled))
        rmsf = dict(zip(second.residues, second.rmsf, strict=True))
        assert [rmsf[residue] for residue in first.residues] == pytest.approx(first.rmsf, abs=0.02)

    pymol.load(str(entry(data, name)), "input")
    found = []
    pymol.iterate(f"{theseus_pp('input')} and b > 0", "found.append(b)", space={"found": found})
    assert sorted(set(found)) == pytest.approx(sorted(superpose(ensemble).variance), rel=0.01, abs=1e-3)


def test_the_zinc_fingers_of_1aaf_are_two_domains(data):
    result = superpose(entry(data, "1AAF"))
    domain = {residue.number: number for residue, number in zip(result.residues, result.domain, strict=True)}
    assert {domain[n] for n in (15, 18, 23, 28)} == {1} and {domain[n] for n in (36, 39, 44, 49)} == {2}


def test_pdb_and_mmcif_agree(data):
    first, second = (superpose(data / f"nmr/1L2Y.{suffix}.gz") for suffix in ("pdb", "cif"))
    assert list(first.rows()) == list(second.rows())
