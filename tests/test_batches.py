import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from samples import subset

from benchmarks.cluster import local_cluster
from packpose.engine import PackposeError
from packpose.engine.cli import batch, main
from packpose.engine.cli.tasks import Task
from packpose.engine.files import write_structure

PACKPOSE = Path(sys.executable).with_name("packpose")
FILES = 40


def start(name, *options):
    command = [PACKPOSE, "pack", "in", "-o", name, "--table", f"{name}/table.csv", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def contents(name):
    return {path.name: path.read_bytes() for path in Path(name).glob("[!.]*")}


def wait_for_some(process, name):
    while len(list(Path(name).glob("[!.]*.pdb"))) < FILES // 4:
        assert process.poll() is None
        time.sleep(0.01)


@pytest.fixture(scope="module")
def expected(tmp_path_factory, dimer):
    """What one process makes of a folder of different files. Tests run beside that folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("batch"))
        for index in range(FILES):
            write_structure(subset(dimer, dimer.models[0].atoms.number > index), f"in/={index}.pdb")
        assert start("alone", "-qj1").wait() == 0
        yield contents("alone")


def test_an_interrupted_batch_goes_on_where_it_stopped(expected):
    process = start("resumed", "-qj2")
    wait_for_some(process, "resumed")
    children = psutil.Process(process.pid).children()
    process.terminate()
    assert (process.communicate()[1], process.returncode) == ("", 130)
    assert not any(child.is_running() for child in children)
    assert contents("resumed").items() < expected.items()

    first = Path("resumed/=0.pdb").stat().st_mtime_ns
    assert start("resumed", "--skip-done").communicate()[0].startswith("skipped")
    assert contents("resumed") == expected and Path("resumed/=0.pdb").stat().st_mtime_ns == first
    assert not list(Path("resumed").glob(".*"))

    Path("in/=3.pdb").touch()
    Path("resumed/=7.pdb").unlink()
    assert start("resumed", "--skip-done").communicate()[0].startswith(f"skipped {FILES - 2} of {FILES}")
    assert contents("resumed") == expected


def test_a_cluster_gives_the_same_though_a_worker_is_killed(expected):
    with local_cluster(Path("cluster").absolute(), workers=2) as client:
        workers = list(client.run(os.getpid).values())
        process = start("remote", "-q", "--scheduler", client.scheduler.address)
        wait_for_some(process, "remote")
        os.kill(workers[0], signal.SIGKILL)
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
    assert contents("remote") == expected


def test_a_missing_cluster_is_one_message(dimer_file, tmp_path, capsys):
    assert main(["pack", str(dimer_file), "-o", str(tmp_path / "out.pdb"), "--scheduler", "no-such://"]) == 1
    assert capsys.readouterr().err.startswith("packpose: the Dask cluster at no-such:// failed")


def treacherous_job(task, progress):
    if task.output.name == "2":
        os._exit(1)
    return [str(12 // (int(task.output.name) - 4))]


def test_a_crash_fails_only_its_own_file(monkeypatch):
    monkeypatch.setattr(batch, "AHEAD", 3)
    tasks = [Task([Path(f"{index}.pdb")], Path(str(index))) for index in range(7)]
    outcomes = list(batch.run(treacherous_job, tasks, 2, None, lambda share: None))
    assert [one for one in outcomes if not isinstance(one, PackposeError)] == [
        ["-3"],
        ["-4"],
        ["-12"],
        ["12"],
        ["6"],
    ]
    assert str(outcomes[2]).startswith("2.pdb: its process died")
    assert str(outcomes[4]).startswith("4.pdb: ZeroDivisionError")
