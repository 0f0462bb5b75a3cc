"""What the writers of both formats are given."""

from dataclasses import dataclass

import numpy as np

from packpose.engine.errors import PackposeError
from packpose.engine.structure import Model, Structure

LARGEST_B = 999.99  # the most that a PDB file's column holds


@dataclass(frozen=True)
class ModelEdit:
    """A model of a structure, and what became of it."""

    input: Structure
    index: int
    model: Model
    origin: np.ndarray | None = None  # as in `PackedModel`, if side chains were rebuilt
    anchor: np.ndarray | None = None
    transform: np.ndarray | None = None  # (4, 4), if the model moved as a whole
    values: np.ndarray | None = None  # (atoms,) to replace the B-factors

    @property
    def b_factors(self) -> np.ndarray | None:
        return None if self.values is None else np.nan_to_num(self.values).clip(max=LARGEST_B)


def require_room_in_pdb(problems: dict[str, bool]) -> None:
    for problem, found in problems.items():
        if found:
            raise PackposeError(f"PDB format cannot hold this structure ({problem}): write it as .cif")
