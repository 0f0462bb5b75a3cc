"""Selections of atoms: masks, or chains and residue ranges written as text."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from .errors import PackposeError
from .structure import Atoms, Residue, Structure

Selection = str | bool | np.ndarray | Sequence[np.ndarray]
"""Ranges such as `H,L/1-107,A/52A`; True for all atoms; a mask over the atoms; or one mask per model."""

_RESIDUES = re.compile(r"(-?\d+)([A-Za-z]?)(?:-(-?\d+)([A-Za-z]?))?")


def select(structure: Structure, selection: Selection) -> list[np.ndarray]:
    """One mask of atoms per model. A range that matches nothing is an error, since it is likely a slip."""
    if isinstance(selection, bool):
        return [np.broadcast_to(selection, len(model.atoms)) for model in structure.models]
    if not isinstance(selection, str):
        shared = isinstance(selection, np.ndarray) and selection.ndim == 1
        masks = [np.asarray(selection)] * len(structure.models) if shared else list(selection)
        if [(m.dtype, len(m)) for m in masks] != [(bool, len(model.atoms)) for model in structure.models]:
            raise PackposeError("a selection needs one True or False for each atom of each model")
        return masks

    tables = {model.atoms for model in structure.models}
    chosen = {atoms: np.zeros(len(atoms), dtype=bool) for atoms in tables}
    for item in selection.split(","):
        matches = {atoms: _match(atoms, item.strip()) for atoms in tables}
        if not any(mask.any() for mask in matches.values()):
            chains = ", ".join(dict.fromkeys(structure.models[0].atoms.chain_label.tolist()))
            raise PackposeError(f"nothing matches {item.strip()!r} (chains: {chains or 'unnamed'})")
        for atoms, mask in matches.items():
            chosen[atoms] |= mask
    return [chosen[model.atoms] for model in structure.models]


def numbers(text: str, highest: int) -> list[int]:
    """The numbers that text such as `1,3,5-10` or `1+3` lists, in order."""
    listed: set[int] = set()
    for item in re.split("[,+]", text):
        found = re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", item)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= highest:
            raise PackposeError(f"{item!r} is not a model or a range of models from 1 to {highest}")
        listed.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sorted(listed)


def as_ranges(residues: list[Residue], chosen: np.ndarray) -> str:
    """The chosen residues as text that `select` reads."""
    runs = groupby(
        zip(residues, chosen.tolist(), strict=True), lambda pair: (pair[0].chain or pair[0].segment, pair[1])
    )
    items = []
    for (chain, is_chosen), run in runs:
        labels = [f"{residue.number}{residue.insertion}" for residue, _ in run]
        if is_chosen:
            items.append(f"{chain}/{labels[0]}" + (f"-{labels[-1]}" if len(labels) > 1 else ""))
    return ",".join(items)


def _match(atoms: Atoms, item: str) -> np.ndarray:
    """`A` is a chain, `A/10-20` or `A:10-20` is a range in it, and `10-20` is one in every chain."""
    chain, slash, residues = item.replace(":", "/").rpartition("/")
    if not slash and item and item in atoms.chain_label:
        return atoms.chain_label == item
    found = _RESIDUES.fullmatch(residues)
    if not found:
        if slash:
            raise PackposeError(f"cannot read the range {item!r}: write it like A/10-20")
        return np.zeros(len(atoms), dtype=bool)
    first, first_code, last, last_code = found.groups()
    if last is None:
        inside = (atoms.number == int(first)) & (atoms.insertion == first_code)
    else:
        inside = (atoms.number >= int(first)) & (atoms.number <= int(last))
        inside &= (atoms.number != int(first)) | (atoms.insertion >= first_code)
        inside &= (atoms.number != int(last)) | (atoms.insertion <= (last_code or "~"))
    return inside & (atoms.chain_label == chain) if slash else inside
