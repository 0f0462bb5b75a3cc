"""Runs inside a real PyMOL window, for test_window.py. Each flow is a generator that yields to Qt."""

import csv
import importlib
import json
import os
import sys
import time
import traceback
from pathlib import Path

import numpy as np
from pmg_qt import pymol_qt_gui
from pymol import cmd
from pymol.Qt import PYQT_NAME, QtCore, QtWidgets

QTest = importlib.import_module(f"{PYQT_NAME}.QtTest").QTest
FOLDER = Path(os.environ["FLOW_FOLDER"])
Key, LEFT_BUTTON = QtCore.Qt.Key, QtCore.Qt.MouseButton.LeftButton


def open_from_menu(label="Pack interface side-chains"):
    next(
        action for action in pymol_qt_gui.window.menudict["PluginQt"].actions() if action.text() == label
    ).trigger()
    return the_dialog()


def the_dialog():
    return next(
        widget for widget in QtWidgets.QApplication.topLevelWidgets() if widget.windowTitle() == "packpose"
    )


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, the_dialog().status.text()
        yield


def idle():
    yield from until(lambda: not the_dialog().runner.is_busy)


def click(button):
    button.click()
    yield from idle()


def choose(box, value):
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())
    yield from idle()


def column(selection, expression):
    found = []
    cmd.iterate(selection, f"found.append({expression})", space={"found": found})
    return found


def cells(table, index):
    return [table.model().index(row, index).data() for row in range(table.model().rowCount())]


def save_as(button, name):
    QtWidgets.QFileDialog.getSaveFileName = lambda *_: (str(FOLDER / name), "")
    yield from click(button)
    return (FOLDER / name).read_text()


def button_named(panel, text):
    return next(button for button in panel.findChildren(QtWidgets.QPushButton) if button.text() == text)


def flow_the_menu_is_there_and_nothing_heavy_is_loaded():
    assert not {"torch", "scipy", "pyro", "e3nn", "gemmi"} & sys.modules.keys()
    dialog = open_from_menu()
    yield from click(dialog.run_button)
    assert dialog.isVisible() and "is empty" in dialog.status.text()


def flow_abort_leaves_nothing_behind():
    cmd.load(str(FOLDER / "dimer.pdb"))
    dialog = open_from_menu()
    worker = dialog.runner.warm_up()
    dialog.run_button.click()
    assert dialog.run_button.text() == "&Abort" and dialog.progress.isVisible()
    yield from click(dialog.run_button)
    assert (dialog.status.text(), cmd.get_names("public"), worker.is_alive) == ("Aborted.", ["dimer"], False)


def flow_a_crashed_worker_is_reported_and_replaced():
    dialog = open_from_menu()
    dialog.run_button.click()
    dialog.runner.stop_worker()
    yield from idle()
    assert "ended unexpectedly" in dialog.status.text() and cmd.get_names("public") == ["dimer"]


def flow_one_click_packs_the_residues_that_were_marked():
    dialog, shares = open_from_menu(), []
    yield from until(lambda: "side chains to pack" in dialog.forms["pack"].hint.text())
    assert "_packpose_preview" in cmd.get_names("all")
    count = int(dialog.forms["pack"].hint.text().split()[0])
    dialog.runner.progressed.connect(shares.append)
    yield from click(dialog.run_button)
    assert (
        cmd.count_atoms("dimer_packed and name CA and b > 0")
        == count
        == len(cells(dialog.results.packing.residues, 0))
    )
    assert "torch" not in sys.modules and "_packpose_preview" not in cmd.get_names("all")
    assert shares == sorted(shares) and len(shares) > 2


def flow_the_table_sorts_filters_zooms_and_follows_picks():
    panel = the_dialog().results.packing
    table = panel.residues
    table.sortByColumn(3, QtCore.Qt.SortOrder.AscendingOrder)
    assert cells(table, 3) == sorted(cells(table, 3))
    QTest.keyClicks(panel.search, "lys")
    assert cells(table, 0) and all("LYS" in text for text in cells(table, 0))
    QTest.mouseClick(table.viewport(), LEFT_BUTTON, pos=table.visualRect(table.model().index(0, 0)).center())
    chain, number = cells(table, 0)[0][0], cells(table, 0)[0].split()[1]
    centre = np.mean(cmd.get_extent(f"/dimer_packed//{chain}/{number}"), axis=0)
    yield from until(lambda: np.linalg.norm(cmd.get_position() - centre) < 1.5)

    residue = panel.record.packing.models[0].residues[5].residue
    cmd.select("sele", f"/dimer//{residue.chain}/{residue.number}/O", enable=1)
    yield from until(lambda: table.row == 5)
    cmd.delete("sele")
    rows = list(
        csv.DictReader((yield from save_as(button_named(panel, "E&xport…"), "a, b.csv")).splitlines())
    )
    assert len(rows) == len(cells(table, 0)) and float(rows[5]["change"]) > 0


def flow_alternatives_are_stepped_through_accepted_and_undone():
    dialog = the_dialog()
    panel, before = dialog.results.packing, cmd.get_coords("dimer_packed")
    residues = panel.record.packing.models[0].residues
    panel.residues.choose(
        row := max(range(len(residues)), key=lambda index: len(residues[index].alternatives))
    )
    dialog.activateWindow()
    panel.residues.setFocus()
    yield from until(dialog.isActiveWindow)
    for key in (Key.Key_Right, Key.Key_Right, Key.Key_Right, Key.Key_Left):
        QTest.keyClick(panel.residues, key)
    assert panel.alternatives.row == 1 and "_packpose_preview" in cmd.get_names("all")
    yield from click(panel.accept)
    assert np.allclose(panel.record.packing.models[0].residues[row].chi, residues[row].alternatives[1].chi)
    assert np.abs(cmd.get_coords("dimer_packed") - before).max() > 0.5
    yield from click(panel.undo)
    assert np.array_equal(cmd.get_coords("dimer_packed"), before)


def flow_one_key_flips_and_the_colouring_changes():
    panel, shown = the_dialog().results.packing, []
    for _ in range(2):
        QTest.keyClick(panel.residues, Key.Key_F)
        yield from idle()
        shown.append({"dimer_packed", "dimer_packed_before"} & set(cmd.get_names(enabled_only=1)))
    assert shown == [{"dimer_packed"}, {"dimer_packed_before"}]
    colours = column("dimer_packed", "color")
    yield from choose(panel.colouring, "probability")
    assert column("dimer_packed", "color") != colours and column("first dimer_packed", "label") == [
        "probability"
    ]


def flow_the_log_repeats_the_dialog():
    dialog = open_from_menu()
    form = dialog.forms["pack"]
    form.scope.setCurrentIndex(form.scope.findData("sides"))
    for box in (form.relax, form.binding, form.check_input):
        box.toggle()
    cmd.log_open(str(FOLDER / "log.pml"))
    yield from click(dialog.run_button)
    cmd.log_close()
    assert {"moved", "locked"} <= {note.split(",")[0] for note in cells(dialog.results.packing.residues, 7)}
    cmd.do((FOLDER / "log.pml").read_text())
    yield from until(lambda: "dimer_packed_3_legend" in cmd.get_names())
    for suffix in ("", "_alone"):
        assert np.allclose(
            cmd.get_coords(f"dimer_packed_2{suffix}"), cmd.get_coords(f"dimer_packed_3{suffix}"), atol=0.05
        )


def flow_settings_are_remembered():
    dialog = the_dialog()
    other = type(dialog)(cmd)
    other.setWindowTitle("")
    assert (other.forms["pack"].relax.isChecked(), other.forms["pack"].binding.isChecked()) == (False, True)
    yield


def flow_a_clicked_residue_is_mutated():
    cmd.select("sele", "/dimer//D/30", enable=1)
    dialog = open_from_menu()
    form = dialog.forms["pack"]
    form.input.setCurrentIndex(form.input.findText("sele"))
    yield from choose(form.scope, "mutation")
    yield from choose(form.mutant, "TRP")
    form.result_name.setText("mutant")
    yield from click(dialog.run_button)
    assert column("/mutant//D/30", "resn") == ["TRP"] * 14 and cmd.count_atoms("sele") == cmd.count_atoms(
        "/dimer//D/30"
    )


def flow_an_input_deleted_during_the_run_is_reported():
    dialog = open_from_menu()
    dialog.runner.stop_worker()  # a new one takes long enough to start
    dialog.run_button.click()
    yield from until(lambda: dialog.progress.maximum())
    cmd.delete("all")
    yield from idle()
    assert "changed or deleted" in dialog.status.text() and cmd.get_names("public") == []


def flow_the_other_tab_superposes_as_the_command_does():
    cmd.load(str(FOLDER / "nmr.pdb"))
    dialog = open_from_menu("Superpose states (THESEUS-PP)")
    yield from click(dialog.run_button)
    cmd.keyword["theseus_pp"][0]("nmr", name="typed")
    assert column("nmr_theseus", "b") == column("typed", "b")
    cmd.delete("typed*")


def flow_the_plot_selects_residues_and_saves():
    panel = the_dialog().results.superposition
    canvas = panel.canvas
    canvas.draw()
    assert len(cells(panel.models, 0)) == 5 and cells(panel.models, 3).count("most typical") == 1
    for first, last in ((20, 30), (50, 50)):
        ends = canvas.figure.axes[0].transData.transform([(first, 1), (last, 1)])
        press, release = (QtCore.QPoint(round(x), canvas.height() // 2) for x, _ in ends)
        QTest.mousePress(canvas, LEFT_BUTTON, pos=press)
        canvas.callbacks.process("motion_notify_event", motion_event(canvas, release))
        QTest.mouseRelease(canvas, LEFT_BUTTON, pos=release)
        assert column("nmr_theseus_picked and name CA", "resv") == list(range(first + 1, last + 2))
    assert "<svg" in (yield from save_as(button_named(panel, "Save &plot…"), "plot.svg"))


def motion_event(canvas, point):
    """QTest moves the real pointer, which a virtual screen does not always report."""
    from matplotlib.backend_bases import MouseEvent

    return MouseEvent("motion_notify_event", canvas, point.x(), point.y(), button=1)


def flow_views_and_extras_of_a_superposition():
    panel = the_dialog().results.superposition
    yield from choose(panel.view, "side_by_side")
    tight, loose = (np.median(column(name, "b")) for name in ("nmr_theseus", "nmr_theseus_least_squares"))
    assert tight < loose and cmd.get_setting_int("grid_mode") == 1
    yield from choose(panel.view, "putty")
    assert cmd.get_setting_int("grid_mode") == cmd.get_setting_int("all_states", "nmr_theseus") == 0
    panel.models.choose(3)
    assert cmd.get_object_state("nmr_theseus") == 4
    for button in panel.extras.values():
        yield from click(button)
    assert cmd.count_atoms("nmr_theseus_mean") == 98 and cmd.count_states("nmr_theseus_motion1") == 15
    assert 50 < cmd.count_atoms("nmr_theseus_core and name CA") < 80


def all_flows():
    outcomes = {}
    for name, flow in [item for item in globals().items() if item[0].startswith("flow_")]:
        try:
            yield from flow()
            outcomes[name.removeprefix("flow_")] = "passed"
        except Exception:
            outcomes[name.removeprefix("flow_")] = traceback.format_exc()
        (FOLDER / "outcomes.json").write_text(json.dumps(outcomes))
    os._exit(0)


def advance(steps):
    next(steps)
    QtCore.QTimer.singleShot(20, lambda: advance(steps))


QtCore.QTimer.singleShot(500, lambda: advance(all_flows()))
