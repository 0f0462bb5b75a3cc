"""The Qt dialog. Qt comes through `pymol.Qt` only, so that it is the binding PyMOL itself runs on."""

from functools import cache

from pymol import cmd

from .window import Dialog


@cache
def _dialog() -> Dialog:
    return Dialog(cmd)


def open_dialog(tab: str) -> Dialog:
    """Show the one dialog, on the tab `pack` or `superpose`."""
    dialog = _dialog()
    dialog.open_on(tab)
    return dialog
