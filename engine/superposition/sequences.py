"""Chains as sequences, and columns that line their residues up."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache

import gemmi
import numpy as np

from packpose.engine.naming import standard_name

WORD = 4
SAME_PROTEIN = 0.9  # share of identical residues at which numbering can be trusted
CHANCE_SCORE = 45  # a local BLOSUM62 score that unrelated chains of ordinary length seldom reach
GAPS = (-11, -1)


@dataclass(frozen=True)
class Chain:
    label: str
    sequence: str
    numbers: list[tuple[int, str]]  # with insertion codes
    sites: list[int]  # the caller's name for each residue
    is_nucleic: bool


@cache
def letter(residue_name: str) -> str:
    known = gemmi.find_tabulated_residue(standard_name(residue_name))
    code = known.one_letter_code.upper() if known else "X"
    # BLOSUM62 has no U. Reading it as T lets RNA pair with DNA as well.
    return code.replace("U", "T") if code in "ACDEFGHIKLMNPQRSTUVWY" else "X"


def likeness(first: str, second: str) -> float:
    """The share of three-letter words that two sequences have in common: quick, and from 0 to 1."""
    ours, theirs = (Counter(s[i : i + 3] for i in range(max(len(s) - 2, 1))) for s in (first, second))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def line_up(chains: list[Chain]) -> list[list[Hashable] | None]:
    """A sortable column for each residue of each chain; None for a chain that is not related to any other."""
    longest = max(chains, key=lambda chain: (len(chain.sequence), chain.sequence))
    offsets = [_numbering_offset(chain, longest) for chain in chains]
    if None in offsets:
        return _align(chains)
    return [[(n + (o or 0), code) for n, code in chain.numbers] for chain, o in zip(chains, offsets, strict=True)]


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
    wrong = [i for i, (ours, other) in enumerate(zip(chain.sequence, theirs, strict=True)) if other not in (ours, None)]
    # Mutations are scattered; several in a row mean that the numbering slips there.
    slips = any(last - first < 6 for first, last in zip(wrong, wrong[2:], strict=False))
    unique = len(letters) == len(reference.numbers) and len(set(chain.numbers)) == len(chain.numbers)
    agrees = shared >= 0.8 * len(theirs) and len(wrong) <= (1 - SAME_PROTEIN) * shared
    return offset if unique and agrees and not slips else None


def _align(chains: list[Chain]) -> list[list[Hashable] | None]:
    # Sorted, so that the order of the inputs cannot matter.
    sequences = sorted({chain.sequence for chain in chains})
    related = [s for s in sequences if any(are_related(s, other) for other in sequences if other != s)]
    related = related or [max(sequences, key=[chain.sequence for chain in chains].count)]
    columns = dict(zip(related, _multiple_alignment(related), strict=True))
    return [columns.get(chain.sequence) for chain in chains]


def _multiple_alignment(sequences: list[str]) -> list[list[Hashable]]:
    from biotite.sequence import ProteinSequence, align

    if len(sequences) == 1:
        return [list(range(len(sequences[0])))]
    matrix, proteins = align.SubstitutionMatrix.std_protein_matrix(), list(map(ProteinSequence, sequences))
    distances = [[1 - likeness(a, b) for b in sequences] for a in sequences]
    trace = align.align_multiple(proteins, matrix, GAPS, terminal_penalty=False, distances=np.array(distances))[0].trace
    return [np.flatnonzero(column >= 0).tolist() for column in trace.T]


def are_related(first: str, second: str) -> bool:
    shorter = min(first, second, key=len)
    return local_alignment(first, second)[0] >= min(CHANCE_SCORE, 3 * len(shorter))


def local_alignment(first: str, second: str) -> tuple[int, dict[int, int]]:
    """The score, and the position in `second` of each aligned position of `first`."""
    from biotite.sequence import ProteinSequence, align

    matrix = align.SubstitutionMatrix.std_protein_matrix()
    best = align.align_optimal(ProteinSequence(first), ProteinSequence(second), matrix, GAPS, local=True, max_number=1)[0]
    return best.score, dict(best.trace[(best.trace >= 0).all(axis=1)].tolist())
