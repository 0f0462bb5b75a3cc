"""An SE(3)-Transformer over residues (Fuchs et al. 2020), with features of degree 0, 1 and 2.

    f_i ← f_i + Σ_j α_ij W(x_j − x_i) f_j
    W(x) = Σ_J φ_J(x) Σ_m Y_Jm(x / |x|) Q_Jm
    α_ij = softmax_j(q_i · k_j + b_ij)

With one radial function φ per head and J, the sum over neighbours can come first, and the
Clebsch-Gordan coefficients Q apply once per residue instead of once per edge. Channels are mixed in
the residue's own frame, where every component is invariant, and the result is turned back.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from packpose.rotamers.amino_acids import AMINO_ACIDS

from .graph import EDGE_FEATURES, NODE_FEATURES, OFFSETS, Graph
from .harmonics import HARMONICS_SIZE, PRODUCT_SIZE, TENSOR_SIZE, Harmonics
from .layers import DROPOUT, gather, mlp

SCALARS = 192
TENSORS = 8
WIDTH = SCALARS + TENSORS * TENSOR_SIZE
LAYERS = 4
HEADS = 4
HEAD_SCALARS = 24
HEAD_WIDTH = HEAD_SCALARS + TENSOR_SIZE
EDGE_WIDTH = 64
BLOCK = 256  # residues whose edges are worked on at a time: bounds the memory, and stays in the cache


class Features(NamedTuple):
    scalars: Tensor  # (residues, SCALARS), invariant
    tensors: Tensor  # (residues, TENSORS, 8), degrees 1 and 2: they turn with the protein


@dataclass(frozen=True)
class Frames:
    turns: Tensor  # (residues, 8, 8), from the world to the residue's frame

    def to_local(self, tensors: Tensor) -> Tensor:
        return tensors @ self.turns.mT

    def to_world(self, tensors: Tensor) -> Tensor:
        return tensors @ self.turns

    def read(self, features: Features) -> Tensor:
        """All degrees as invariants (residues, WIDTH)."""
        return torch.cat([features.scalars, self.to_local(features.tensors).flatten(1)], dim=-1)

    def add(self, features: Features, invariants: Tensor) -> Features:
        """The inverse of `read`, added to the features."""
        scalars, tensors = invariants.split([SCALARS, TENSORS * TENSOR_SIZE], dim=-1)
        turned = self.to_world(tensors.unflatten(1, (TENSORS, TENSOR_SIZE)))
        return Features(features.scalars + scalars, features.tensors + turned)


@dataclass(frozen=True)
class Edges:
    """What every layer needs to know of the edges that lead to one block of residues."""

    block: slice
    sources: Tensor  # (residues, HEADS, neighbours) rows of the keys and values
    absent: Tensor  # (residues, neighbours)
    features: Tensor  # (residues, neighbours, EDGE_WIDTH)
    harmonics: Tensor  # (residues, 1, 9, neighbours), in the residue's frame


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.scalars = nn.Linear(WIDTH, 3 * HEADS * HEAD_SCALARS)
        self.tensors = nn.Linear(WIDTH, 3 * HEADS * TENSOR_SIZE)
        self.bias_and_radial = nn.Linear(EDGE_WIDTH, HEADS * (1 + HARMONICS_SIZE))
        self.mix = nn.Linear(HEADS * (HARMONICS_SIZE * HEAD_SCALARS + PRODUCT_SIZE + EDGE_WIDTH), WIDTH)

    def forward(self, invariants: Tensor, frames: Frames, edges: list[Edges], harmonics: Harmonics) -> Tensor:
        queries, keys, values = self._project(self.norm(invariants), frames)
        keys, values, messages = keys.flatten(0, 1), values.flatten(0, 1), []
        for own in edges:
            summed, attended_edges = self._attend(queries[own.block], keys, values, own)
            from_scalars, outer = summed.split([HEAD_SCALARS, TENSOR_SIZE], dim=-1)
            local = Frames(frames.turns[own.block]).to_local(outer.flatten(1, 2)).view(outer.shape)
            parts = (from_scalars, harmonics.couple(local), attended_edges)
            messages.append(self.mix(torch.cat([part.flatten(1) for part in parts], dim=-1)))
        return torch.cat(messages)

    def _project(self, invariants: Tensor, frames: Frames) -> tuple[Tensor, ...]:
        """Queries, keys and values (residues, HEADS, HEAD_WIDTH)."""
        scalars = self.scalars(invariants).unflatten(1, (3 * HEADS, HEAD_SCALARS))
        tensors = frames.to_world(self.tensors(invariants).unflatten(1, (3 * HEADS, TENSOR_SIZE)))
        return torch.cat([scalars, tensors], dim=-1).chunk(3, dim=1)

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, edges: Edges) -> tuple[Tensor, Tensor]:
        """Per residue, Σ_j α φ Y ⊗ value (HEADS, 9, HEAD_WIDTH) and Σ_j α edge (HEADS, EDGE_WIDTH)."""
        from_edges = self.bias_and_radial(edges.features).mT.contiguous().unflatten(1, (HEADS, -1))
        bias, radial = from_edges.split([1, HARMONICS_SIZE], dim=2)
        logits = queries[:, :, None] @ gather(keys, edges.sources).mT * HEAD_WIDTH**-0.5 + bias
        attention = logits.masked_fill(edges.absent[:, None, None], -1e4).softmax(dim=-1)
        summed = (attention * (1 + radial) * edges.harmonics) @ gather(values, edges.sources)
        return summed, attention[:, :, 0] @ edges.features


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = Attention()
        self.feed_forward = nn.Sequential(nn.LayerNorm(WIDTH), mlp(WIDTH, 2 * WIDTH, WIDTH))
        self.dropout = nn.Dropout(DROPOUT)

    def forward(
        self, features: Features, frames: Frames, edges: list[Edges], harmonics: Harmonics
    ) -> Features:
        invariants = frames.read(features)
        message = self.dropout(self.attention(invariants, frames, edges, harmonics))
        return frames.add(features, message + self.dropout(self.feed_forward(invariants + message)))


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.harmonics = Harmonics()
        self.node_type = nn.Embedding(len(AMINO_ACIDS), SCALARS)
        self.node_shape = mlp(NODE_FEATURES, SCALARS, SCALARS)
        self.edge_shape = nn.Linear(EDGE_FEATURES, 2 * EDGE_WIDTH)
        self.edge_target = nn.Embedding(len(AMINO_ACIDS) * OFFSETS, 2 * EDGE_WIDTH)
        self.edge_source = nn.Linear(SCALARS, 2 * EDGE_WIDTH)
        self.edge_out = nn.Sequential(nn.ReLU(inplace=True), nn.Linear(2 * EDGE_WIDTH, EDGE_WIDTH))
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, graph: Graph) -> tuple[Features, Tensor]:
        """The equivariant features, and the same as normalised invariants (residues, WIDTH)."""
        scalars = self.node_type(graph.types) + self.node_shape(graph.nodes)
        edges = [self._edges(graph, scalars, slice(i, i + BLOCK)) for i in range(0, len(scalars), BLOCK)]
        with torch.autocast(scalars.device.type, enabled=False):
            frames = Frames(self.harmonics.wigner(graph.frames).to(edges[0].features.dtype))
        features = Features(scalars, scalars.new_zeros(len(scalars), TENSORS, TENSOR_SIZE))
        for layer in self.layers:
            features = layer(features, frames, edges, self.harmonics)
        return features, self.norm(frames.read(features))

    def _edges(self, whole: Graph, scalars: Tensor, block: slice) -> Edges:
        graph = whole[block]
        shape = self.edge_shape(graph.edge_features())
        target = gather(self.edge_target.weight.to(shape.dtype), graph.relations)
        features = self.edge_out(shape + target + self.edge_source(scalars[block])[:, None])
        with torch.autocast(shape.device.type, enabled=False):
            harmonics = self.harmonics.of(graph.directions).mT[:, None].contiguous().to(shape.dtype)
        sources = graph.neighbours[:, None] * HEADS + torch.arange(HEADS, device=shape.device)[:, None]
        return Edges(block, sources, graph.absent, features, harmonics)
