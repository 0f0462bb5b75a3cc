"""Shows objects side by side with PyMOL's grid, and puts the user's settings back afterwards."""

from typing import Any

EVERY_SLOT = -2
_undo: list[tuple[str, str, int]] = []  # setting, object (empty for the global one), earlier value


def enter_grid(pymol: Any, slots: dict[str, int]) -> None:
    leave_grid(pymol)
    changes = [("grid_slot", name, slot) for name, slot in slots.items()]
    for setting, name, value in [*changes, ("grid_max", "", 2), ("grid_mode", "", 1)]:
        _undo.append((setting, name, pymol.get_setting_int(setting, name)))
        pymol.set(setting, value, name)


def leave_grid(pymol: Any) -> None:
    while _undo:
        setting, name, value = _undo.pop()
        if not name or name in pymol.get_names("objects"):
            pymol.set(setting, value, name)
