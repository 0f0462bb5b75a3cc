"""packpose in PyMOL. Importing this registers the commands; it loads nothing heavy."""

from functools import cache

from .commands.packing import (
    pack_interface,
    pack_mutation,
    pack_rotamer,
    pack_sidechains,
    pack_undo,
    pack_view,
)
from .commands.saving import packpose_save
from .commands.superposing import theseus_pp, theseus_view
from .requirements import install_hint

__all__ = [
    "pack_interface",
    "pack_mutation",
    "pack_rotamer",
    "pack_sidechains",
    "pack_undo",
    "pack_view",
    "packpose_save",
    "theseus_pp",
    "theseus_view",
]


def __init_plugin__(app: object = None) -> None:
    _add_menu_items()


@cache  # once, even if both pip and the Plugin Manager have installed the plugin
def _add_menu_items() -> None:
    from pymol.plugins import addmenuitemqt

    addmenuitemqt("Pack interface side-chains", lambda: _open_dialog("pack"))
    addmenuitemqt("Superpose states (THESEUS-PP)", lambda: _open_dialog("superpose"))


def _open_dialog(tab: str) -> None:
    if hint := install_hint():
        from pymol.Qt import QtCore, QtWidgets

        box = QtWidgets.QMessageBox(QtWidgets.QMessageBox.Icon.Information, "packpose", hint)
        box.setTextInteractionFlags(QtCore.Qt.TextInteractionFlag.TextSelectableByMouse)
        box.exec()
        return
    from .dialog import open_dialog

    open_dialog(tab)
