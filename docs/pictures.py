"""Takes the manual's screenshots in a real PyMOL window. `make pictures` runs it, given PACKPOSE_DATA."""

import os
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gemmi
from pmg_qt import pymol_qt_gui
from pymol import cmd
from pymol.Qt import QtCore, QtWidgets

DATA, IMAGES = Path(os.environ["PACKPOSE_DATA"]), Path(os.environ.get("PACKPOSE_IMAGES", "docs/images"))
Steps = Iterator[float]  # each is a pause in seconds


def open_from_menu(label: str) -> Any:
    next(
        action for action in pymol_qt_gui.window.menudict["PluginQt"].actions() if action.text() == label
    ).trigger()
    dialog = next(w for w in QtWidgets.QApplication.topLevelWidgets() if w.windowTitle() == "packpose")
    dialog.setGeometry(900, 0, 700, 860)
    return dialog


def screenshot(name: str, dialog: Any) -> Steps:
    while dialog.runner.is_busy:
        yield 0.1
    yield 2
    QtWidgets.QApplication.primaryScreen().grabWindow(0).save(str(IMAGES / f"{name}.png"))


def choose(box: Any, value: str) -> None:
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())


def packing() -> Steps:
    cmd.load(str(DATA / "bench/db55-bound/1AVX.pdb.gz"))
    cmd.color("grey50", "chain A")
    cmd.color("palegreen", "chain B")
    cmd.orient()
    dialog = open_from_menu("Pack interface side-chains")
    form, panel = dialog.forms["pack"], dialog.results.packing
    form.more.setChecked(True)
    form.binding.setChecked(True)
    form.check_input.setChecked(True)
    yield 3
    yield from screenshot("pack_dialog", dialog)
    dialog.run_button.click()
    cmd.set("cartoon_transparency", 0.65, "1AVX")
    yield from screenshot("interface", dialog)
    names = [str(one.residue) for one in panel.record.packing.models[0].residues]
    panel.residues.choose(names.index("B/ARG 565"))
    panel.alternatives.choose(1)
    yield from screenshot("alternatives", dialog)
    panel.residues.choose(-1)
    cmd.zoom("1AVX_packed and rep sticks")
    choose(panel.view, "side_by_side")
    yield from screenshot("before_after", dialog)
    cmd.do("pack_view show=both")
    yield 1


def superposing() -> Steps:
    cmd.delete("all")
    # PyMOL looks here before it goes to the network.
    cmd.set("fetch_path", folder := tempfile.mkdtemp())
    entry = gemmi.read_structure(str(DATA / "nmr/2YS9.pdb.gz"))
    entry.setup_entities()
    entry.make_mmcif_document().write_file(f"{folder}/2ys9.cif")
    cmd.do("theseus_pp 2YS9")
    yield 2
    cmd.orient("2YS9_theseus")
    dialog = open_from_menu("Superpose states (THESEUS-PP)")
    dialog.tabs.setCurrentWidget(dialog.results)
    yield 1
    choose(dialog.results.superposition.view, "side_by_side")
    yield from screenshot("least_squares", dialog)
    cmd.disable("2YS9")
    choose(dialog.results.superposition.view, "putty")
    yield from screenshot("putty", dialog)


def all_pictures() -> Steps:
    pymol_qt_gui.window.setGeometry(0, 0, 900, 860)
    yield from packing()
    yield from superposing()
    os._exit(0)


def advance(steps: Steps) -> None:
    try:
        QtCore.QTimer.singleShot(int(1000 * next(steps)), lambda: advance(steps))
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(1)


QtCore.QTimer.singleShot(500, lambda: advance(all_pictures()))
