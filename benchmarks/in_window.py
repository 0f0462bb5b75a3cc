"""Runs inside a PyMOL window, for interfaces.py: times a job as a command and from the dialog, warm."""

import json
import os
import sys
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

    def from_dialog() -> None:
        loop = QtCore.QEventLoop()
        dialog.runner.succeeded.connect(loop.quit)
        dialog.runner.failed.connect(lambda _: os._exit(1))
        dialog.run_button.click()
        loop.exec()

    command = pack_interface if job == "pack" else theseus_pp
    seconds = [warm_seconds(from_dialog, 3), warm_seconds(lambda: command(name, quiet=1), 3)]
    Path(report).write_text(json.dumps(seconds[::-1]))
    dialog.runner.stop_worker()
    os._exit(0)


QtCore.QTimer.singleShot(500, lambda: main(*sys.argv[-3:]))
