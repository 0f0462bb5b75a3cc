"""Drives the dialog in a real PyMOL window, on a virtual screen."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import simulate_ensemble

from packpose.engine.files import write_structure

FLOWS = [
    "the_menu_is_there_and_nothing_heavy_is_loaded",
    "abort_leaves_nothing_behind",
    "a_crashed_worker_is_reported",
    "one_click_packs_the_interface_outside_this_process",
    "the_logged_command_repeats_the_dialog",
    "an_input_deleted_during_the_run_is_reported",
    "the_other_tab_superposes_as_the_command_does",
]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, dimer_file, monomer):
    folder = tmp_path_factory.mktemp("window")
    shutil.copy(dimer_file, folder)
    write_structure(simulate_ensemble(monomer, 5, np.random.default_rng(0))[0], folder / "nmr.pdb")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1280x900x24"] if sys.platform == "linux" else []
    command = [
        *screen,
        Path(sys.executable).with_name("pymol"),
        "-q",
        Path(__file__).with_name("window_flows.py"),
    ]
    environment = os.environ | {"FLOW_FOLDER": str(folder), "FLOWS": " ".join(FLOWS), "HOME": str(folder)}
    subprocess.run(command, cwd=folder, env=environment, timeout=240, check=True)
    return json.loads((folder / "outcomes.json").read_text())


@pytest.mark.parametrize("flow", FLOWS)
def test_flow(outcomes, flow):
    assert outcomes[flow] == "passed", outcomes[flow]
