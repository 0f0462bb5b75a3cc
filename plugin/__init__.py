"""packpose in PyMOL. Importing this registers the commands; it loads nothing heavy."""

from .commands import pack_interface, pack_sidechains, theseus_pp

__all__ = ["pack_interface", "pack_sidechains", "theseus_pp"]


def __init_plugin__(app: object = None) -> None:
    from pymol.plugins import addmenuitemqt

    addmenuitemqt("Pack interface side-chains", lambda: _open_dialog("pack"))
    addmenuitemqt("Superpose states (THESEUS-PP)", lambda: _open_dialog("superpose"))


def _open_dialog(tab: str) -> None:
    from .dialog import open_dialog

    open_dialog(tab)
