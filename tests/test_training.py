import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from samples import PYMOL_DATA

from packpose.engine.packing.network import Network


def train(structures, run, steps):
    command = [
        sys.executable,
        "-m",
        "training",
        structures,
        run,
        f"--steps={steps}",
        "--batch=200",
        "--save-every=10",
    ]
    return subprocess.Popen(
        command, cwd=Path(__file__).parent.parent, stdout=subprocess.PIPE, text=True, start_new_session=True
    )


def test_training_learns_and_resumes_exactly(dimer_file, tmp_path):
    structures = tmp_path / "structures"
    structures.mkdir()
    for path in (dimer_file, PYMOL_DATA / "demo/il2.pdb", PYMOL_DATA / "tut/1hpv.pdb"):
        shutil.copy(path, structures)

    with train(structures, tmp_path / "whole", 20) as whole:
        first, second = map(json.loads, whole.stdout)
    with train(structures, tmp_path / "resumed", 20) as interrupted:
        interrupted.stdout.readline()
        os.killpg(interrupted.pid, signal.SIGKILL)
    with train(structures, tmp_path / "resumed", 20) as resumed:
        reports = list(map(json.loads, resumed.stdout))

    assert (whole.returncode, resumed.returncode) == (0, 0)
    assert second["atom_loss"] < first["atom_loss"] - 0.1
    assert [report["step"] for report in reports] == [20]
    for name in ("weights", "readout"):
        ours, theirs = (load_file(tmp_path / run / f"{name}.safetensors") for run in ("whole", "resumed"))
        torch.testing.assert_close(ours, theirs, atol=0, rtol=0)
    assert (Network.load(tmp_path / "whole/weights.safetensors").calibration != 1).all()
