"""Distributions over one χ angle at a time, given the earlier ones."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from packpose.rotamers.amino_acids import AMINO_ACIDS, CHI_PERIOD, MAX_CHI

from .layers import Residual, fourier, gather
from .surroundings import ATOM_FEATURES, ATOM_KINDS, AZIMUTH_TERMS, Surroundings, View, azimuth_basis
from .trunk import WIDTH

BINS = 72
BIN_CENTRES = torch.arange(BINS) * (2 * torch.pi / BINS) - torch.pi
CHI_ORDER = 4
ATOM_WIDTH = 64
TRUST_LEVELS = 8


class Sight(NamedTuple):
    """What an atom head looks at: every atom's embedding, and the view from each bond."""

    embeddings: Tensor
    view: View


class ChiHead(nn.Module):
    """Walks out along a side chain, carrying a state from one χ to the next.

    On its own it knows only the trunk's features, which is enough for a draft.
    """

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.start = nn.Linear(WIDTH, width)
        self.bond = nn.Embedding(len(AMINO_ACIDS) * MAX_CHI, width)
        self.earlier_chi = nn.Linear(MAX_CHI * 2 * CHI_ORDER, width)
        self.blocks = nn.Sequential(*(Residual(width) for _ in range(blocks)))
        self.norm = nn.LayerNorm(width)
        self.logits = nn.Linear(width, BINS)
        self.prior = nn.Embedding(len(AMINO_ACIDS) * MAX_CHI, BINS)

    def forward(
        self, state: Tensor, types: Tensor, chi: Tensor, k: int, sight: Sight | None = None
    ) -> tuple[Tensor, Tensor]:
        """The next state, and log probabilities (bonds, BINS) of χ(k+1). Later angles in `chi` are unread."""
        bonds = types * MAX_CHI + k
        earlier = chi.masked_fill(torch.arange(MAX_CHI, device=chi.device) >= k, torch.nan)
        state = state + self.bond(bonds) + self.earlier_chi(fourier(earlier, CHI_ORDER).flatten(1))
        state, logits = self._predict(state, sight)
        return state, _fold(logits.float() + self.prior(bonds), types, k)

    def _predict(self, state: Tensor, sight: Sight | None) -> tuple[Tensor, Tensor]:
        state = self.blocks(state)
        return state, self.logits(self.norm(state))


class AtomHead(ChiHead):
    """Also looks at the atoms around the bond, pooled as a Fourier series in their azimuth."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__(width, blocks)
        self.atom_kind = nn.Embedding(ATOM_KINDS, ATOM_WIDTH)
        self.atom_trust = nn.Embedding(TRUST_LEVELS + 1, ATOM_WIDTH)
        self.atom_owner = nn.Linear(WIDTH, ATOM_WIDTH, bias=False)
        self.atom_place = nn.Linear(ATOM_FEATURES, ATOM_WIDTH, bias=False)
        self.query = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, ATOM_WIDTH))
        self.atom_out = nn.Linear(ATOM_WIDTH, ATOM_WIDTH)
        self.read_series = nn.Linear(AZIMUTH_TERMS * ATOM_WIDTH, width)
        self.channel_weights = nn.Linear(width, ATOM_WIDTH)
        self.register_buffer("bin_waves", azimuth_basis(BIN_CENTRES), persistent=False)

    def embed(self, surroundings: Surroundings, residues: Tensor) -> Tensor:
        """Each atom's embedding (atoms, ATOM_WIDTH), from the trunk's features (residues, WIDTH)."""
        owners = nn.functional.pad(self.atom_owner(residues), (0, 0, 1, 0))
        levels = surroundings.trust * TRUST_LEVELS
        below = levels.long().clamp(max=TRUST_LEVELS - 1)
        trust = gather(self.atom_trust.weight, below).lerp(
            gather(self.atom_trust.weight, below + 1), (levels - below)[:, None]
        )
        own = gather(self.atom_kind.weight, surroundings.kinds) + trust
        return own.to(owners.dtype) + gather(owners, surroundings.owners)

    def _predict(self, state: Tensor, sight: Sight | None) -> tuple[Tensor, Tensor]:
        assert sight is not None
        embeddings, view = sight
        atoms = gather(embeddings, view.atoms) + self.query(state)[:, None]
        atoms = self.atom_out(atoms.add_(self.atom_place(view.features)).relu_()).relu()
        series = view.waves @ atoms / 4  # (bonds, AZIMUTH_TERMS, ATOM_WIDTH)

        state = self.blocks(state + self.read_series(series.flatten(1)))
        normed = self.norm(state)
        # The series is a function of χ already, so it also adds to the logits directly, like an energy.
        energy = (self.channel_weights(normed)[:, None] @ series.mT)[:, 0] / 8
        return state, self.logits(normed) + energy @ self.bin_waves


_IS_SYMMETRIC = torch.tensor(2 * torch.pi - 1e-3 > CHI_PERIOD)


def _fold(logits: Tensor, types: Tensor, k: int) -> Tensor:
    """Normalise, giving both names of a symmetric angle the same probability."""
    symmetric = _IS_SYMMETRIC.to(types.device)[types, k, None]
    return torch.where(symmetric, logits.logaddexp(logits.roll(BINS // 2, -1)), logits).log_softmax(-1)
