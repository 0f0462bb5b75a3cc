"""Runs inside a PyMOL window, for interfaces.py: times a job as a command and from the dialog, warm."""

import json
import os
import sys
import time
from itertools import pairwise
from pathlib import Path

from pymol import cmd
from pymol.Qt import QtCore

from benchmarks.harness import warm_seconds
from packpose.plugin import pack_interface, theseus_pp
from packpose.plugin.dialog import open_dialog


def main(job: str, path: str, report: str) -> None:
    cmd.load(path)
    cmd.set("suspend_updates")  # a virtual screen draws in software, which is not what is measured
    name, dialog = cmd.get_names()[0], open_dialog(job)

    beats: list[float] = []
    heart = QtCore.QTimer(interval=5)
    heart.timeout.connect(lambda: beats.append(time.perf_counter()))

    def from_dialog() -> None:
        loop = QtCore.QEventLoop()
        dialog.runner.succeeded.connect(loop.quit)
        dialog.runner.failed.connect(lambda _: os._exit(1))
        dialog.tabs.setCurrentWidget(dialog.forms[job])
        dialog.run_button.click()
        loop.exec()
        beats.append(time.perf_counter())

    from_dialog()
    heart.start()
    beats.clear()
    in_dialog, stall = warm_seconds(from_dialog, 3), max(b - a for a, b in pairwise(beats))
    command = pack_interface if job == "pack" else theseus_pp
    Path(report).write_text(json.dumps([warm_seconds(lambda: command(name, quiet=1), 3), in_dialog, stall]))
    dialog.runner.stop_worker()
    os._exit(0)


QtCore.QTimer.singleShot(500, lambda: main(*sys.argv[-3:]))
