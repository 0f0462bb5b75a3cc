"""Runs inside a real PyMOL window, for test_window.py. Each flow is a generator that yields to Qt."""

import json
import os
import sys
import traceback
from pathlib import Path

from pmg_qt import pymol_qt_gui
from pymol import cmd
from pymol.Qt import QtCore, QtWidgets

FOLDER = Path(os.environ["FLOW_FOLDER"])


def open_from_menu(label):
    next(
        action for action in pymol_qt_gui.window.menudict["PluginQt"].actions() if action.text() == label
    ).trigger()
    return next(
        widget for widget in QtWidgets.QApplication.topLevelWidgets() if widget.windowTitle() == "packpose"
    )


def run(dialog):
    dialog.run_button.click()
    while dialog.runner.is_busy:
        yield


def b_column(name):
    found = []
    cmd.iterate(name, "found.append(round(b, 2))", space={"found": found})
    return found


def the_menu_is_there_and_nothing_heavy_is_loaded():
    assert not {"torch", "scipy", "pyro", "e3nn", "gemmi"} & sys.modules.keys()
    dialog = open_from_menu("Pack interface side-chains")
    yield from run(dialog)
    assert dialog.isVisible() and "is empty" in dialog.status.text()


def abort_leaves_nothing_behind():
    cmd.load(str(FOLDER / "dimer.pdb"))
    dialog = open_from_menu("Pack interface side-chains")
    worker = dialog.runner.warm_up()
    dialog.run_button.click()
    assert dialog.run_button.text() == "&Abort" and dialog.progress.isVisible()
    yield from run(dialog)
    assert (dialog.status.text(), cmd.get_names("all"), worker.is_alive) == ("Aborted.", ["dimer"], False)


def a_crashed_worker_is_reported():
    dialog = open_from_menu("Pack interface side-chains")
    dialog.run_button.click()
    dialog.runner.stop_worker()
    while dialog.runner.is_busy:
        yield
    assert "ended unexpectedly" in dialog.status.text() and cmd.get_names("all") == ["dimer"]


def one_click_packs_the_interface_outside_this_process():
    dialog, shares = open_from_menu("Pack interface side-chains"), []
    dialog.runner.progressed.connect(shares.append)
    yield from run(dialog)
    assert max(b_column("dimer_packed")) > 0.5 and "torch" not in sys.modules
    assert shares == sorted(shares) and len(shares) > 2


def the_logged_command_repeats_the_dialog():
    dialog = open_from_menu("Pack interface side-chains")
    form = dialog.forms["pack"]
    form.scope.setCurrentIndex(form.scope.findData("sides"))
    form.relax.setChecked(False)
    cmd.log_open(str(FOLDER / "log.pml"))
    yield from run(dialog)
    cmd.log_close()
    cmd.do((FOLDER / "log.pml").read_text())
    while "dimer_packed_3_variance" not in cmd.get_names():
        yield
    assert (
        cmd.rms_cur("dimer_packed_2", "dimer_packed_3")
        < 1e-3
        < 0.02
        < cmd.rms_cur("dimer_packed_2", "dimer_packed")
    )


def an_input_deleted_during_the_run_is_reported():
    dialog = open_from_menu("Pack interface side-chains")
    dialog.run_button.click()
    cmd.delete("all")
    while dialog.runner.is_busy:
        yield
    assert "dimer was changed during the run" in dialog.status.text() and cmd.get_names("all") == []


def the_other_tab_superposes_as_the_command_does():
    cmd.load(str(FOLDER / "nmr.pdb"))
    dialog = open_from_menu("Superpose states (THESEUS-PP)")
    dialog.forms["superpose"].extras["mean"].setChecked(True)
    yield from run(dialog)
    cmd.keyword["theseus_pp"][0]("nmr", name="typed")
    assert b_column("nmr_theseus") == b_column("typed") and cmd.count_atoms("nmr_theseus_mean") == 98


def all_flows():
    outcomes = {}
    for name in os.environ["FLOWS"].split():
        try:
            yield from globals()[name]()
            outcomes[name] = "passed"
        except Exception:
            outcomes[name] = traceback.format_exc()
        (FOLDER / "outcomes.json").write_text(json.dumps(outcomes))
    os._exit(0)


def advance(steps):
    next(steps)
    QtCore.QTimer.singleShot(20, lambda: advance(steps))


QtCore.QTimer.singleShot(500, lambda: advance(all_flows()))
