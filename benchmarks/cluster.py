"""A Dask cluster on this machine, started as the manual says."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from distributed import Client

DASK = Path(sys.executable).with_name("dask")


@contextmanager
def local_cluster(folder: Path, workers: int) -> Iterator[Client]:
    """`folder` is its working folder."""
    folder.mkdir()
    shared = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    commands = (
        ["scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0"],
        ["worker", "--nworkers", str(workers), "--nthreads", "1"],
    )
    started = [psutil.Popen([DASK, *own, *shared], cwd=folder, stderr=subprocess.DEVNULL) for own in commands]
    try:
        with Client(scheduler_file=str(folder / "scheduler.json")) as client:
            client.wait_for_workers(workers, timeout=120)
            yield client
    finally:
        for parent in started:
            for process in (*parent.children(recursive=True), parent):
                process.kill()
            parent.wait()
