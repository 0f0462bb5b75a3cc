import os
from pathlib import Path

import pytest
from hypothesis import settings
from samples import PYMOL_DATA, subset

from packpose.engine import pack, read_structure

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real structures and peers, where there is one."""
    if "PACKPOSE_DATA" not in os.environ:
        pytest.skip("PACKPOSE_DATA is not set")
    return Path(os.environ["PACKPOSE_DATA"])


@pytest.fixture(scope="session")
def dimer_file(tmp_path_factory):
    """Chains D and E of 1TII: 98 residues and a disulfide each."""
    lines = (PYMOL_DATA / "demo/1tii.pdb").read_text().splitlines(keepends=True)
    path = tmp_path_factory.mktemp("samples") / "dimer.pdb"
    header = [line for line in lines if line.startswith(("HEADER", "COMPND", "AUTHOR", "CRYST1"))]
    path.write_text(
        "".join(header + [line for line in lines if line[:4] == "ATOM" and line[21] in "DE"]) + "END\n"
    )
    return path


@pytest.fixture(scope="session")
def dimer(dimer_file):
    return read_structure(dimer_file)


@pytest.fixture(scope="session")
def monomer(dimer):
    return subset(dimer, dimer.models[0].atoms.chain == "D")


@pytest.fixture(scope="session")
def packed_dimer(dimer):
    return pack(dimer)


@pytest.fixture
def pymol():
    from pymol import cmd

    import packpose.plugin  # noqa: F401

    cmd.reinitialize()
    return cmd
