"""From the network's distributions to each residue's likely conformations."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np
import torch
from scipy.ndimage import convolve1d, maximum_filter1d
from torch import Tensor

from packpose.rotamers.amino_acids import CHI_COUNT, CHI_PERIOD, MAX_CHI
from packpose.rotamers.geometry import wrap

from .network.heads import BIN_CENTRES, BINS
from .predictor import Predictor, Scene

BLOCK = 512  # residues at a time: bounds the memory, and keeps a step's arrays in the cache
_ANGLES = BIN_CENTRES.double().numpy()
_WINDOW = np.array([0.5, 1, 1, 1, 1, 1, 1, 1, 0.5])  # ±20°
_WINDOW_OFFSETS = np.arange(len(_WINDOW)) - len(_WINDOW) // 2
_PEAK_SPACING = 15  # bins: peaks closer than 40° would share their windows
_BIN_DISTANCE = np.abs(wrap(_ANGLES[:, None] - _ANGLES))


@dataclass(frozen=True)
class Modes:
    """Peaks of residues' distributions over χ, one per row. A residue's modes share out all its mass."""

    residue: np.ndarray  # (modes,)
    chi: np.ndarray  # (modes, 4)
    confidence: np.ndarray  # (modes, 4) chance that every angle up to this one is within 20°
    weight: np.ndarray  # (modes,) the mass that is nearer to this mode than to the others
    resultant: np.ndarray  # (modes, 4) mean of exp(iχ) over that mass
    windows: np.ndarray  # (modes, 4, BINS) chance that χ is within 20° of each bin, given the earlier ones

    def __len__(self) -> int:
        return len(self.residue)

    def __getitem__(self, index: np.ndarray) -> Modes:
        return Modes(*(getattr(self, field.name)[index] for field in fields(self)))

    @classmethod
    def join(cls, parts: list[Modes]) -> Modes:
        """All rows, by residue and then by falling probability."""
        modes = cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))
        return modes[np.lexsort((-modes.probability, modes.residue))]

    @property
    def probability(self) -> np.ndarray:
        return self.confidence[:, -1]

    @property
    def first_rows(self) -> np.ndarray:
        """The row of each residue's likeliest mode."""
        return np.flatnonzero(np.diff(self.residue, prepend=-1))

    def highest(self, scores: np.ndarray) -> np.ndarray:
        """The row of each residue's highest score."""
        return np.lexsort((-scores, self.residue))[self.first_rows]


@torch.no_grad()
def decode(predictor: Predictor, residues: np.ndarray, scene: Scene | None, floor: float = 1.0) -> Modes:
    """Follow each χ's highest peak, and every other that leads to a probability above `floor`."""
    blocks = np.split(residues, range(BLOCK, len(residues), BLOCK))
    return Modes.join([modes for block in blocks for modes in _grow(predictor, block, scene, floor)])


@torch.no_grad()
def assess(predictor: Predictor, residues: np.ndarray, scene: Scene | None, chi: np.ndarray) -> np.ndarray:
    """The probability of given angles (residues, 4)."""
    types, windows = predictor.protein.types[residues], np.ones((len(residues), MAX_CHI, BINS))
    state = predictor.start(residues, scene)
    for k in range(CHI_COUNT[types].max(initial=0)):
        rows = predictor.tensor(live := np.flatnonzero(CHI_COUNT[types] > k))
        state[rows], log_density = predictor.step(state[rows], residues[live], chi[live], k, scene)
        _, windows[live, k] = _densities(log_density, CHI_PERIOD[types[live], k])
    return window_mass(windows, chi)


def window_mass(windows: np.ndarray, chi: np.ndarray) -> np.ndarray:
    """The chance that every angle (rows, 4) is within 20°, from `windows` as in `Modes`."""
    place = (chi + np.pi) * (BINS / (2 * np.pi))
    below = np.floor(place)
    ends = np.take_along_axis(windows, (below[..., None].astype(int) + np.arange(2)) % BINS, axis=2)
    return (ends[..., 0] + (place - below) * (ends[..., 1] - ends[..., 0])).prod(axis=1).clip(0, 1)


def _densities(log_density: Tensor, period: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mass in each bin, and in the window around it. A symmetric angle counts under both its names."""
    density = log_density.exp().cpu().numpy() * (2 * np.pi / period)[:, None]
    return density, convolve1d(density, _WINDOW, axis=1, mode="wrap")


def _grow(predictor: Predictor, residues: np.ndarray, scene: Scene | None, floor: float) -> list[Modes]:
    shape = (len(residues), MAX_CHI)
    growing = Modes(
        residue=residues,
        chi=np.zeros(shape),
        confidence=np.ones(shape),
        weight=np.ones(len(residues)),
        resultant=np.ones(shape, complex),
        windows=np.ones((*shape, BINS), np.float32),
    )
    state = predictor.start(residues, scene)
    done = []
    for k in range(MAX_CHI):
        goes_on = CHI_COUNT[predictor.protein.types[growing.residue]] > k
        done.append(growing[~goes_on])
        growing, state = growing[goes_on], state[predictor.tensor(goes_on)]
        if not len(growing):
            break
        state, log_density = predictor.step(state, growing.residue, growing.chi, k, scene)
        period = CHI_PERIOD[predictor.protein.types[growing.residue], k]
        parents, growing = _branch(growing, log_density, period, k, floor)
        state = state[predictor.tensor(parents)]
    return [*done, growing]


def _branch(
    modes: Modes, log_density: Tensor, period: np.ndarray, k: int, floor: float
) -> tuple[np.ndarray, Modes]:
    """Split each row at the peaks of its density (rows, BINS). Returns the parent rows and the children."""
    density, mass = _densities(log_density, period)
    # Rounding must not pick between the two names of a symmetric angle.
    highest = np.where(_ANGLES + np.pi < period[:, None] - 1e-3, mass, 0).argmax(axis=1)
    in_period = wrap(_ANGLES - _ANGLES[highest, None] + 1e-3)
    in_period = np.abs(in_period) < period[:, None] / 2
    peaks = (mass == maximum_filter1d(mass, _PEAK_SPACING, axis=1, mode="wrap")) & in_period
    peaks &= mass * modes.probability[:, None] > floor
    peaks[np.arange(len(peaks)), highest] = True
    parents, bins = np.nonzero(peaks)

    distance = _BIN_DISTANCE[bins] + 1e-6 * bins[:, None]  # ties go to one peak only
    nearest = np.minimum.reduceat(distance, np.flatnonzero(np.diff(parents, prepend=-1)))
    share = (density * in_period)[parents] * (distance == nearest[parents])
    window = density[parents[:, None], (bins[:, None] + _WINDOW_OFFSETS) % BINS] * _WINDOW

    children = modes[parents]
    children.chi[:, k] = wrap(_ANGLES[bins] + window @ _WINDOW_OFFSETS / window.sum(1) * (2 * np.pi / BINS))
    children.confidence[:, k:] *= np.minimum(mass[parents, bins, None], 1)
    children.windows[:, k] = mass[parents]
    children.weight[:] *= share.sum(axis=1)
    children.resultant[:, k] = (share @ np.cos(_ANGLES) + 1j * (share @ np.sin(_ANGLES))) / share.sum(axis=1)
    return parents, children
