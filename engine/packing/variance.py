"""How far a side chain's atoms are expected to lie from their mean positions."""

import numpy as np

from packpose.rotamers.amino_acids import CB, MOVED_BY, TWIN_SLOT
from packpose.rotamers.side_chains import position_moments

from .decode import Modes


def side_chain_variance(types: np.ndarray, modes: Modes) -> np.ndarray:
    """Per residue of `modes`, in Å² over the atoms that χ moves: within the modes plus between them."""
    kinds, first = types[modes.residue], modes.first_rows
    group = np.repeat(np.arange(len(first)), np.diff(first, append=len(modes)))
    moving = MOVED_BY[kinds, CB:] > 0
    means, within = position_moments(kinds, modes.resultant)
    means, within = np.nan_to_num(means), np.nan_to_num(within)

    # Equivalent atoms take the names that they have in the likeliest mode.
    swapped = np.take_along_axis(means, TWIN_SLOT[kinds, CB:, None] - CB, axis=1)
    kept_cost, swapped_cost = (((m - means[first][group]) ** 2).sum(axis=(1, 2)) for m in (means, swapped))
    means = np.where((swapped_cost < kept_cost)[:, None, None], swapped, means)

    weight = modes.weight / np.add.reduceat(modes.weight, first)[group]
    centre = np.add.reduceat(weight[:, None, None] * means, first)
    spread = (within + ((means - centre[group]) ** 2).sum(axis=2)) * moving
    return np.add.reduceat(weight * spread.sum(axis=1) / np.maximum(moving.sum(axis=1), 1), first)
