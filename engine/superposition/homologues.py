"""Aligns related chains with biotite: by sequence first, then by sequence and structure together."""

from collections import Counter
from collections.abc import Hashable
from itertools import groupby

import numpy as np
from biotite.sequence import PositionalSequence, ProteinSequence, align

from .rigid import robust_pose, squared_distances
from .sequences import Chain, likeness

GAPS = (-11, -1)
CHANCE_SCORE = 45  # a local score that unrelated chains of ordinary length seldom reach
CLOSE_RELATIVES = 0.7  # identity above which sequence alone is reliable
NEAR = 3.0  # Å at which a pair of residues gets half the bonus
NEARNESS_BONUS = 16
REFINEMENTS = 3

_BLOSUM = align.SubstitutionMatrix.std_protein_matrix()


def align_chains(chains: list[Chain]) -> list[list[Hashable] | None]:
    """Each against the most central one, which is found by content so that their order cannot matter."""
    counts = Counter(chain.sequence for chain in chains)
    closeness = {s: sum(n * likeness(s, other) for other, n in sorted(counts.items())) for s in counts}
    centre = max(
        chains, key=lambda chain: (round(closeness[chain.sequence], 9), len(chain.sequence), chain.sequence)
    )
    related = [chain is centre or are_related(chain.sequence, centre.sequence) for chain in chains]
    return [
        _columns(chain, _pairs(chain, centre)) if ok else None
        for chain, ok in zip(chains, related, strict=True)
    ]


def are_related(first: str, second: str) -> bool:
    return local_alignment(first, second)[0] >= min(CHANCE_SCORE, 3 * len(first), 3 * len(second))


def local_alignment(first: str, second: str) -> tuple[int, dict[int, int]]:
    """The score, and the position in `second` of each aligned position of `first`."""
    best = align.align_optimal(
        ProteinSequence(first), ProteinSequence(second), _BLOSUM, GAPS, local=True, max_number=1
    )[0]
    return best.score, dict(best.trace[(best.trace >= 0).all(axis=1)].tolist())


def _pairs(chain: Chain, centre: Chain) -> dict[int, int]:
    ours, theirs = ProteinSequence(chain.sequence), ProteinSequence(centre.sequence)
    by_sequence = _BLOSUM.score_matrix()[np.ix_(ours.code, theirs.code)]
    pairs = _best_path(ours, theirs, by_sequence)
    if len(pairs) >= 3 and (ours.code[pairs[:, 0]] == theirs.code[pairs[:, 1]]).mean() < CLOSE_RELATIVES:
        for _ in range(REFINEMENTS):
            pose = robust_pose(
                chain.xyz[None, :, pairs[:, 0]], centre.xyz[:, pairs[:, 1]], np.ones(len(pairs)), 1, 1e-2
            )
            squares = squared_distances(pose.apply(chain.xyz)[0].T[:, :, None], centre.xyz)
            pairs = _best_path(ours, theirs, by_sequence + np.rint(NEARNESS_BONUS / (1 + squares / NEAR**2)))
    return dict(pairs.tolist())


def _best_path(ours: ProteinSequence, theirs: ProteinSequence, scores: np.ndarray) -> np.ndarray:
    """The aligned positions (pairs, 2), given a score for every pair."""
    first, second = PositionalSequence(ours), PositionalSequence(theirs)
    matrix = align.SubstitutionMatrix(first.alphabet, second.alphabet, scores.astype(np.int32))
    trace = align.align_optimal(first, second, matrix, GAPS, terminal_penalty=False, max_number=1)[0].trace
    return trace[(trace >= 0).all(axis=1)]


def _columns(chain: Chain, pairs: dict[int, int]) -> list[Hashable]:
    """Residues that the centre lacks share columns with those of other chains that read the same."""
    columns: list[Hashable] = []
    last = -1
    for is_aligned, run in groupby(range(len(chain.sequence)), pairs.__contains__):
        places = list(run)
        if is_aligned:
            columns += [(pairs[place], "", 0) for place in places]
            last = pairs[places[-1]]
        else:
            columns += [(last, chain.sequence[places[0] : places[-1] + 1], i) for i in range(len(places))]
    return columns
