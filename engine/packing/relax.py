"""Snaps predicted side chains into the wells of library rotamers, and resolves clashes there."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from packpose.rotamers.amino_acids import CHI_PATH, MAX_CHI, MOVED_BY, TYPE
from packpose.rotamers.geometry import cross, dot, unit
from packpose.rotamers.library import Rotamers, nearest_to_chi
from packpose.rotamers.side_chains import build, chi_difference

from .clashes import Environment, Pairs
from .decode import Modes
from .protein import Protein

WELL_SIGMAS = 3
SPRING = np.radians(9)  # how far an angle may typically stray from the network's
LONGEST_STEP = np.radians(8)
STEPS = 5
SWITCH_ROUNDS = 4
MARGIN = 0.8  # Å that atoms may close in on each other during one relaxation
TOLERATED_OVERLAP = 0.14  # beyond the free overlap; more than this and other modes are tried


@dataclass(frozen=True)
class Wells:
    """For each mode its nearest rotamer, and the angles that it may relax between."""

    rotamers: Rotamers
    start: np.ndarray  # (modes, 4) the network's angles, brought into the well
    low: np.ndarray
    high: np.ndarray

    def __getitem__(self, modes: np.ndarray) -> Wells:
        return Wells(*(part[modes] for part in vars(self).values()))


def snap(protein: Protein, modes: Modes) -> Wells:
    """`modes` are of residues that have χ angles."""
    types, (phi, psi) = protein.types[modes.residue], protein.phi_psi
    rotamers = nearest_to_chi(types, phi[modes.residue], psi[modes.residue], modes.chi)
    # A little short of the edge, so that angles are still inside after a file has rounded the atoms.
    reach = np.maximum(WELL_SIGMAS * rotamers.sigma - np.radians(0.3), 0)
    start = rotamers.chi + chi_difference(types, modes.chi, rotamers.chi).clip(-reach, reach)
    # A proline's angles are tied to each other by its ring.
    rigid = types[:, None] == TYPE["PRO"]
    low, high = (np.where(rigid, start, rotamers.chi + side * reach) for side in (-1, 1))
    return Wells(rotamers, start, low, high)


class Relaxation:
    """Minimises: overlap² × stiffness + (χ − network's χ)² / 2 SPRING² − the mode's score."""

    def __init__(
        self, protein: Protein, water_xyz: np.ndarray, modes: Modes, wells: Wells, scores: np.ndarray
    ) -> None:
        """`scores` (modes,) are on the scale of log probabilities. Each residue starts in its best mode."""
        self.protein, self.modes, self.wells, self.scores = protein, modes, wells, scores
        self.chosen = modes.highest(scores)
        self.chi = wells.start.copy()
        residues, xyz = modes.residue[self.chosen], protein.xyz.copy()
        xyz[residues] = self._build(self.chosen)
        self.environment = Environment(protein, xyz, water_xyz)
        self._place_of = np.full(len(protein) + 1, -1)  # residue → index into `chosen`
        self._place_of[residues] = np.arange(len(residues))

    def run(self) -> tuple[np.ndarray, np.ndarray]:
        """The chosen modes, and their angles."""
        unsettled = np.arange(len(self.chosen))
        for _ in range(SWITCH_ROUNDS):
            clashing, pairs = self._settle(unsettled)
            if not len(clashing):
                break
            unsettled = self._switch(clashing, pairs)
        else:
            self._settle(unsettled)
        return self.chosen, self.chi[self.chosen]

    def _settle(self, places: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """Relax these residues together. Returns those that still clash, and who clashes with whom."""
        pairs, overlap = self._descend(self.chosen[places], together=True)
        bad = pairs[overlap > TOLERATED_OVERLAP]
        ours = places[bad.row]
        theirs = self._place_of[self.environment.owner[bad.atom]]
        return np.setdiff1d(np.union1d(ours, theirs), -1), (ours[theirs >= 0], theirs[theirs >= 0])

    def _switch(self, clashing: np.ndarray, rivals: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """Move residues to better modes; of two that clash, only the one that gains more.

        Returns the residues that should settle again.
        """
        rows = np.flatnonzero(np.isin(self._place_of[self.modes.residue], clashing))
        places = self._place_of[self.modes.residue[rows]]
        pairs, overlap = self._descend(rows, together=False)
        cost = np.bincount(pairs.row, pairs.stiffness * overlap**2, len(rows)) - self.scores[rows]
        cost += ((self.chi[rows] - self.wells.start[rows]) ** 2).sum(axis=1) / (2 * SPRING**2)

        ranked = np.lexsort((cost, places))
        cheapest = ranked[np.searchsorted(places[ranked], clashing)]
        gain, rival_gain = np.zeros((2, len(self.chosen)))
        gain[clashing] = cost[np.searchsorted(rows, self.chosen[clashing])] - cost[cheapest]
        for ours, theirs in (rivals, rivals[::-1]):
            np.maximum.at(rival_gain, ours, gain[theirs])
        wins = (gain > 0)[clashing] & (gain >= rival_gain)[clashing]
        self.chosen[clashing[wins]] = rows[cheapest[wins]]
        self._place(self.chosen[clashing], self._build(self.chosen[clashing]))

        touched = np.isin(pairs.row, cheapest[wins]) & (overlap > 0)
        neighbours = self._place_of[self.environment.owner[pairs.atom[touched]]]
        return np.setdiff1d(np.union1d(clashing, neighbours), -1)

    def _descend(self, rows: np.ndarray, together: bool) -> tuple[Pairs, np.ndarray]:
        """Damped Gauss-Newton steps on these modes, which move in the environment only if `together`."""
        xyz = self._build(rows)
        pairs = self.environment.pairs(self.modes.residue[rows], xyz, MARGIN)
        for _ in range(STEPS):
            overlap, apart = self.environment.overlaps(pairs, xyz)
            if not (pressed := overlap != 0).any():
                break
            moving, step = self._step(rows, xyz, pairs[pressed], overlap[pressed], apart[pressed], together)
            moved = rows[moving]
            self.chi[moved] = (self.chi[moved] + step).clip(self.wells.low[moved], self.wells.high[moved])
            xyz[moving] = self._build(moved)
            if together:
                self._place(moved, xyz[moving])
        pairs = self.environment.pairs(self.modes.residue[rows], xyz, 0.0)
        return pairs, self.environment.overlaps(pairs, xyz)[0]

    def _step(
        self,
        rows: np.ndarray,
        xyz: np.ndarray,
        pairs: Pairs,
        overlap: np.ndarray,
        apart: np.ndarray,
        together: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The side chains that are pressed, and a step for each."""
        moving, which = np.unique(pairs.row, return_inverse=True)
        path = xyz[moving][:, CHI_PATH[1:-1]]
        axes, pivots = unit(np.diff(path, axis=1))[which], path[which, 1:]
        levers = xyz[pairs.row, pairs.slot, None] - pivots
        types = self.protein.types[self.modes.residue[rows[pairs.row]]]
        turns_atom = MOVED_BY[types, pairs.slot, None] > np.arange(MAX_CHI)
        widening = np.where(turns_atom, dot(cross(axes, levers), unit(apart)[:, None]), 0)

        # When the other side gives way too, each needs to go only part of the distance.
        shared = together & (self._place_of[self.environment.owner[pairs.atom]] >= 0)
        force = (self.wells.start[rows[moving]] - self.chi[rows[moving]]) / SPRING**2
        curvature = np.tile(np.eye(MAX_CHI) / SPRING**2, (len(moving), 1, 1))
        np.add.at(force, which, (2 * pairs.stiffness * overlap)[:, None] * widening)
        stiffness = 2 * pairs.stiffness * np.where(shared, 1.6, 1.1)
        np.add.at(curvature, which, stiffness[:, None, None] * widening[:, :, None] * widening[:, None])
        return moving, np.linalg.solve(curvature, force[..., None])[..., 0].clip(-LONGEST_STEP, LONGEST_STEP)

    def _build(self, rows: np.ndarray) -> np.ndarray:
        residues = self.modes.residue[rows]
        return build(self.protein.types[residues], self.protein.xyz[residues], self.chi[rows])

    def _place(self, rows: np.ndarray, xyz: np.ndarray) -> None:
        self.environment.move(self.modes.residue[rows], xyz)
