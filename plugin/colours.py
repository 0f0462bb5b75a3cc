"""Colours results by a value per residue, and shows a legend.

An atom's `numeric_type` is its residue's row in the result, from 1; 0 for a residue that has none.
It stays with the atom through whatever the user does to the object.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .grid import EVERY_SLOT
from .reading import whole
from .results import LEGEND, add_to_group, companion_name, is_result

# It brightens from end to end, so it reads without colour vision, and shows on black and on white.
SEQUENTIAL = np.array(
    [(0.15, 0.35, 1.0), (0.6, 0.3, 0.9), (0.95, 0.35, 0.5), (1.0, 0.6, 0.15), (1.0, 0.9, 0.15)]
)
DIVERGING = np.array([(0.15, 0.35, 1.0), (0.95, 0.95, 0.95), (1.0, 0.45, 0.1)])
_RGB_COLOUR = 0x40000000  # PyMOL reads a colour index with this bit as 24-bit RGB


@dataclass(frozen=True)
class Scale:
    title: str
    levels: np.ndarray
    palette: np.ndarray  # (levels, 3)

    def colour_indices(self, values: np.ndarray) -> np.ndarray:
        red, green, blue = (
            np.rint(255 * np.interp(values, self.levels, own)).astype(int) for own in self.palette.T
        )
        return _RGB_COLOUR | red << 16 | green << 8 | blue


def variance_scale(highest: float) -> Scale:
    """Even steps of the root, a distance, so that a few wild residues do not leave the rest one colour."""
    return Scale("variance (Å²)", np.linspace(0, 1, len(SEQUENTIAL)) ** 2 * highest, SEQUENTIAL)


# Fixed, so that a colour means the same in every packing. Blue is always the calm end.
PACKING_SCALES = {
    "variance": variance_scale(4.0),
    "probability": Scale("probability", np.linspace(0, 1, len(SEQUENTIAL)), SEQUENTIAL[::-1]),
    "change": Scale("change from the input (Å)", np.linspace(0, 3, len(SEQUENTIAL)), SEQUENTIAL),
}
LOADING_SCALE = Scale("loading", np.array([-1.0, 0.0, 1.0]), DIVERGING)


def assign_rows(pymol: Any, name: str, rows: np.ndarray, values: Sequence[float] | np.ndarray) -> None:
    """Give each atom, in PyMOL's order, its index into `values` or -1; and that value, or 0, as `b`."""
    space = {"rows": (rows + 1).tolist(), "values": [0.0, *map(float, values)]}
    pymol.alter(whole(name), "numeric_type = rows[index - 1]; b = values[rows[index - 1]]", space=space)
    # The copy came with any colours that the user had set for single representations.
    for setting in ("cartoon_color", "ribbon_color", "stick_color", "line_color"):
        pymol.unset(setting, f"({whole(name)})")
        pymol.set(setting, "default", name)


def rows_selection(name: str, rows: Sequence[int] | np.ndarray) -> str:
    numbers = np.unique(rows) + 1
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []
    terms = [f"numeric_type {run[0]}" + (f"-{run[-1]}" if len(run) > 1 else "") for run in runs]
    return f"{whole(name)} and ({' or '.join(terms) or 'none'})"


def paint(pymol: Any, name: str, values_by_state: Sequence[np.ndarray], scale: Scale) -> None:
    """Residues without a row, or with NaN, are grey. One array serves all states."""
    grey = pymol.get_color_index("grey70")
    tables = [
        [grey, *np.where(np.isnan(values), grey, scale.colour_indices(np.nan_to_num(values))).tolist()]
        for values in values_by_state
    ]
    table = "tables[state - 1]" if len(tables) > 1 else "tables[0]"
    pymol.alter(
        whole(name), f"color = {table}[numeric_type if numeric_type > 0 else 0]", space={"tables": tables}
    )
    pymol.recolor(whole(name))


def show_legend(pymol: Any, name: str, scale: Scale) -> None:
    """Only the newest is on. A ramp has no title, so the result's first atom carries one."""
    for earlier in pymol.get_names_of_type("object:ramp"):
        if is_result(pymol, owner := earlier.removesuffix(LEGEND)):
            pymol.disable(earlier)
            pymol.hide("labels", f"first {whole(owner)}")
    legend = companion_name(pymol, name, LEGEND)
    pymol.ramp_new(legend, "none", scale.levels.tolist(), scale.palette.tolist())
    add_to_group(pymol, legend)
    pymol.set("grid_slot", EVERY_SLOT, legend)
    pymol.set("float_labels", 1, name)
    holder = f"(first {whole(name)})"
    pymol.label(holder, repr(scale.title))
    style = {"label_relative_mode": 1, "label_screen_point": (0, -0.7, -0.99), "label_color": "front"}
    for setting, value in style.items():
        pymol.set(setting, value, holder)
