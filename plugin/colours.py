"""Stores values in `b`, colours by them, and shows a legend."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .reading import whole
from .results import LEGEND, add_to_group, is_result, unused_name

# It brightens from end to end, so it reads without colour vision, and shows on black and on white.
SEQUENTIAL = np.array(
    [(0.15, 0.35, 1.0), (0.6, 0.3, 0.9), (0.95, 0.35, 0.5), (1.0, 0.6, 0.15), (1.0, 0.9, 0.15)]
)
DIVERGING = np.array([(0.15, 0.35, 1.0), (0.95, 0.95, 0.95), (1.0, 0.45, 0.1)])
_RGB_COLOUR = 0x40000000  # PyMOL reads a colour index with this bit as 24-bit RGB


@dataclass(frozen=True)
class Scale:
    levels: np.ndarray
    palette: np.ndarray  # (levels, 3)

    def colour_indices(self, values: np.ndarray) -> np.ndarray:
        red, green, blue = (
            np.rint(255 * np.interp(values, self.levels, channel)).astype(int) for channel in self.palette.T
        )
        return _RGB_COLOUR | red << 16 | green << 8 | blue


def variance_scale(highest: float) -> Scale:
    """Even steps of the root, a distance, so that a few wild residues do not leave the rest one colour."""
    return Scale(np.linspace(0, 1, len(SEQUENTIAL)) ** 2 * highest, SEQUENTIAL)


def signed_scale() -> Scale:
    return Scale(np.array([-1.0, 0.0, 1.0]), DIVERGING)


def paint(pymol: Any, name: str, values: np.ndarray, scale: Scale) -> None:
    """`values` has one per atom, in PyMOL's order. NaN means none: b is 0 and the atom is grey."""
    b = np.nan_to_num(values)
    colours = np.where(np.isnan(values), pymol.get_color_index("grey70"), scale.colour_indices(b))
    pymol.alter(
        whole(name),
        "b, color = next(rows)",
        space={"rows": zip(b.tolist(), colours.tolist(), strict=True), "next": next},
    )
    # The copy came with any colours that the user had set for single representations.
    for setting in ("cartoon_color", "ribbon_color", "stick_color", "line_color"):
        pymol.unset(setting, f"({whole(name)})")
        pymol.set(setting, "default", name)
    pymol.recolor(whole(name))


def show_legend(pymol: Any, name: str, scale: Scale) -> str:
    """Returns its caption. Only the newest is on, since PyMOL draws no titles to tell them apart."""
    for earlier in pymol.get_names_of_type("object:ramp"):
        if earlier.endswith(LEGEND) and is_result(pymol, earlier.removesuffix(LEGEND)):
            pymol.disable(earlier)
    legend = unused_name(pymol, name + LEGEND)
    pymol.ramp_new(legend, "none", scale.levels.tolist(), scale.palette.tolist())
    add_to_group(pymol, legend)
    return f"coloured by variance, from blue at 0 to yellow at {scale.levels[-1]:g} Å² and over"
