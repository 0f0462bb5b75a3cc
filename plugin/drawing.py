"""Marks in the viewer that are not molecules, so that no selection of the user's ever matches them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pymol import cgo

PREVIEW = "_packpose_preview"


def sticks(ends: np.ndarray, radius: float, colour: Sequence[float]) -> list[float]:
    """`ends` is (sticks, 2, 3)."""
    return [
        n for pair in ends.reshape(-1, 6).tolist() for n in (cgo.SAUSAGE, *pair, radius, *colour, *colour)
    ]


def dashes(ends: np.ndarray, colour: Sequence[float]) -> list[float]:
    points = ends[:, :1] + np.linspace(0, 1, 10)[:, None] * (ends[:, 1:] - ends[:, :1])
    return sticks(points, 0.05, colour)


def spheres(centres: np.ndarray, radius: float, colour: Sequence[float]) -> list[float]:
    return [cgo.COLOR, *colour, *(n for centre in centres.tolist() for n in (cgo.SPHERE, *centre, radius))]


def show_preview(pymol: Any, shapes: list[float]) -> None:
    """There is one preview at a time; no shapes clears it."""
    pymol.delete(PREVIEW)
    if shapes:
        pymol.load_cgo(shapes, PREVIEW, 1, zoom=0)
