"""The packing network: a trunk that sees backbones, and two heads that place side chains."""

from __future__ import annotations

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from packpose.engine.errors import PackposeError

from .heads import AtomHead, ChiHead
from .trunk import Trunk

WEIGHTS = Path(__file__).with_name("weights.safetensors")


class Network(nn.Module):
    calibration: Tensor  # for the draft head and the atom head, the power that makes probabilities honest

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk()
        self.draft_head = ChiHead(width=192, blocks=1)
        self.atom_head = AtomHead(width=256, blocks=2)
        self.register_buffer("calibration", torch.ones(2))
        self.uses_bfloat16 = False

    @classmethod
    def untrained(cls) -> Network:
        network = cls()
        network.trunk.harmonics.fill_from_e3nn()
        for module in network.modules():
            if isinstance(module, nn.Embedding):
                nn.init.normal_(module.weight, std=0.3)
        return network

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> Network:
        network = cls()
        network.load_state_dict(load_file(path))
        return network.eval()

    def save(self, path: Path) -> None:
        """Parameters are stored in half precision; e3nn's coefficients stay exact."""
        halved = {name: value.detach().half() for name, value in self.named_parameters()}
        save_file(self.state_dict() | halved, path)

    def run_on(self, device: str) -> Network:
        """Move to `cpu`, `cuda` or `auto`, and choose the precision that is fastest there."""
        has_cuda = device != "cpu" and torch.cuda.is_available()
        if device == "cuda" and not has_cuda:
            raise PackposeError("device cuda was asked for, but this torch finds no CUDA device")
        # Where the processor has to emulate bfloat16, it is slower than float32.
        self.uses_bfloat16 = not has_cuda and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        return self.to("cuda" if has_cuda else "cpu")

    def frozen(self) -> Network:
        """For prediction alone: matrices are cast once, and not anew in every call."""
        for module in self.modules():
            if self.uses_bfloat16 and isinstance(module, nn.Linear):
                module.bfloat16()
        return self.requires_grad_(False)

    @property
    def device(self) -> torch.device:
        return self.trunk.norm.weight.device

    def precision(self) -> torch.autocast:
        """Wraps the layers only: geometry needs more digits than bfloat16 has."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.uses_bfloat16)
