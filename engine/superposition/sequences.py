"""Chains as sequences, and columns that line their residues up."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, lru_cache

import gemmi
import numpy as np

from packpose.engine.naming import standard_name

WORD = 4
SAME_PROTEIN = 0.9  # share of identical residues at which numbering can be trusted


@dataclass(frozen=True, eq=False)
class Chain:
    label: str
    sequence: str
    numbers: list[tuple[int, str]]  # with insertion codes
    sites: list[int]  # the caller's name for each residue
    is_nucleic: bool
    xyz: np.ndarray  # (3, residues) in one of the models


@cache
def letter(residue_name: str) -> str:
    known = gemmi.find_tabulated_residue(standard_name(residue_name))
    code = known.one_letter_code.upper() if known else "X"
    # BLOSUM62 has no U. Reading it as T lets RNA pair with DNA as well.
    return code.replace("U", "T") if code in "ACDEFGHIKLMNPQRSTUVWY" else "X"


@lru_cache(4096)  # a capsid has a thousand copies of one chain
def likeness(first: str, second: str) -> float:
    """The share of three-letter words that two sequences have in common: quick, and from 0 to 1."""
    ours, theirs = (Counter(s[i : i + 3] for i in range(max(len(s) - 2, 1))) for s in (first, second))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def columns_by_number(chains: list[Chain]) -> list[list[Hashable] | None] | None:
    """A sortable column for each residue of each chain, if they are all one protein."""
    longest = max(chains, key=lambda chain: (len(chain.sequence), chain.sequence))
    columns: list[list[Hashable] | None] = []
    for chain in chains:
        if (offset := _numbering_offset(chain, longest)) is None:
            return None
        columns.append([(number + offset, code) for number, code in chain.numbers])
    return columns


def _numbering_offset(chain: Chain, reference: Chain) -> int | None:
    """The shift that makes two copies of one protein agree. Unlike an alignment, it knows where gaps are."""
    size = min(WORD, len(chain.sequence))
    places = defaultdict(list)
    for i, (number, _) in enumerate(reference.numbers):
        places[reference.sequence[i : i + size]].append(number)
    words = ((chain.sequence[i : i + size], number) for i, (number, _) in enumerate(chain.numbers))
    votes = Counter(place - number for word, number in words if len(word) == size for place in places[word])
    offset = max(votes, key=lambda shift: (votes[shift], -abs(shift)), default=0)

    letters = dict(zip(reference.numbers, reference.sequence, strict=True))
    theirs = [letters.get((number + offset, code)) for number, code in chain.numbers]
    shared = len(theirs) - theirs.count(None)
    wrong = [
        i
        for i, (ours, other) in enumerate(zip(chain.sequence, theirs, strict=True))
        if other not in (ours, None)
    ]
    # Mutations are scattered; several in a row mean that the numbering slips there.
    slips = any(last - first < 6 for first, last in zip(wrong, wrong[2:], strict=False))
    unique = len(letters) == len(reference.numbers) and len(set(chain.numbers)) == len(chain.numbers)
    agrees = shared >= 0.8 * len(theirs) and len(wrong) <= (1 - SAME_PROTEIN) * shared
    return offset if unique and agrees and not slips else None
