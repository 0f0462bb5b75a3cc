"""The read-out of "Side-chain Packing Using SE(3)-Transformer", section 2.4, on packpose's trunk.

    p = Σ_j s_j (v_j + x_j)

Each residue j of a neighbourhood gives a scalar s and a vector v, and x is its CA. The scalars sum
to one, without which p would not shift with the protein.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

from .layers import gather, mlp, radial_basis
from .trunk import TENSORS, WIDTH

READOUT_WEIGHTS = Path(__file__).with_name("readout.safetensors")
KEY_ATOMS = 2  # the distal χ2 atom, and the end-group atom
HIDDEN = 128


class Readout(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.centre = mlp(WIDTH, 2 * WIDTH, HIDDEN)
        self.member = nn.Linear(WIDTH, HIDDEN)
        self.place = nn.Linear(3 + 12, HIDDEN)
        self.out = nn.Sequential(nn.SiLU(), mlp(HIDDEN, HIDDEN, KEY_ATOMS * (1 + 3 + TENSORS)))

    def forward(
        self, invariants: Tensor, vectors: Tensor, frames: Tensor, pairs: Tensor, offsets: Tensor
    ) -> Tensor:
        """The key atoms (residues, 2, 3), relative to each residue's CA.

        `vectors` (residues, TENSORS, 3) are the trunk's degree-1 features. `pairs` (pairs, 2) are a
        centre and a member of its neighbourhood, and `offsets` (pairs, 3) lead from one CA to the other.
        """
        centre, member = pairs.unbind(1)
        axes = gather(frames, centre)
        place = torch.cat(
            [(axes @ offsets[..., None])[..., 0] / 6, radial_basis(offsets.norm(dim=1), 0, 18, 12)], 1
        )
        hidden = (
            gather(self.centre(invariants), centre)
            + gather(self.member(invariants), member)
            + self.place(place)
        )
        logits, in_frame, gates = self.out(hidden).unflatten(1, (KEY_ATOMS, -1)).split([1, 3, TENSORS], dim=2)
        directions = nn.functional.normalize(gather(vectors, member), dim=-1)
        points = 3 * in_frame @ axes + gates @ directions + offsets[:, None]

        # A residue knows its own side chain best, so it starts with most of the weight.
        scalars = (logits + 4 * (centre == member)[:, None, None]).clamp(-30, 30).exp()
        sums = points.new_zeros(len(frames), KEY_ATOMS, 4).index_add(
            0, centre, torch.cat([scalars * points, scalars], 2)
        )
        return sums[..., :3] / sums[..., 3:]
