"""Drives the dialog in a real PyMOL window, on a virtual screen."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import simulate_ensemble

from packpose.engine.files import write_structure

SCRIPT = Path(__file__).with_name("window_flows.py")
FLOWS = re.findall(r"^def flow_(\w+)", SCRIPT.read_text(), re.MULTILINE)
# PACKPOSE_PYMOL names another PyMOL that has packpose, such as conda-forge's, to test on its own Qt.
OTHER_PYMOL = os.environ.get("PACKPOSE_PYMOL")


@pytest.fixture(scope="module", params=[""] if OTHER_PYMOL else ["pyqt5", "pyside6"])
def outcomes(request, tmp_path_factory, dimer_file, monomer):
    folder = tmp_path_factory.mktemp("window")
    shutil.copy(dimer_file, folder)
    write_structure(simulate_ensemble(monomer, 5, np.random.default_rng(0))[0], folder / "nmr.pdb")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1280x900x24"] if sys.platform == "linux" else []
    command = [*screen, OTHER_PYMOL or Path(sys.executable).with_name("pymol"), "-q", SCRIPT]
    own = {
        "FLOW_FOLDER": str(folder),
        "HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder),
        "QT_API": request.param,
    }
    subprocess.run(command, cwd=folder, env=os.environ | own, timeout=240, check=True)
    return json.loads((folder / "outcomes.json").read_text())


@pytest.mark.parametrize("flow", FLOWS)
def test_flow(outcomes, flow):
    assert outcomes[flow] == "passed", outcomes[flow]
