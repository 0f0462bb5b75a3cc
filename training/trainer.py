"""The training loop. Each process takes its own batches, and the gradients are averaged."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import distributed, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from packpose.engine.packing.network import Network

from .batches import draw_batch
from .corpus import Corpus
from .loss import losses
from .validate import recovery_by_effort

WEIGHT_DECAY = 0.1
WARM_UP_STEPS = 60
DECAYING_SHARE = 0.7
DRAFT_WEIGHT = 0.5
REFINED_SHARE = 0.2
DROPOUT_FROM = 0.4  # share of a fresh run; until then the network is too short of training to memorise
AVERAGE_DECAY = 0.995
VALID_ENTRIES = 64


@dataclass(frozen=True)
class Settings:
    run: Path
    start_from: Path | None
    steps: int
    learning_rate: float
    batch: int
    processes: int
    seed: int
    save_every: int
    device: str


class Trainer:
    def __init__(self, rank: int, settings: Settings) -> None:
        self.rank, self.settings = rank, settings
        torch.manual_seed(settings.seed)
        network = Network.load(settings.start_from) if settings.start_from else Network.untrained()
        self.network = network.run_on(settings.device)
        self.average = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(AVERAGE_DECAY))

        # Muon's step is costly, so each process updates a share of the matrices and sends it round.
        matrices = [module.weight for module in self.network.modules() if isinstance(module, nn.Linear)]
        matrices.sort(key=torch.numel)
        self.shares = [matrices[owner :: settings.processes] for owner in range(settings.processes)]
        rest = [p for p in self.network.parameters() if not any(p is matrix for matrix in matrices)]
        self.optimizers = [
            torch.optim.Muon(self.shares[rank], weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01),
        ]
        self._saved: list[Any] = [self.network, self.average, *self.optimizers]
        self.step = 0
        self.checkpoint = settings.run / f"checkpoint-{rank + 1}-of-{settings.processes}.pt"
        if self.checkpoint.exists():
            self._resume()

    def run(self, train: Corpus, valid: Corpus) -> None:
        recent, started = [], time.perf_counter()
        while self.step < self.settings.steps:
            recent.append(self._take_step(train))
            if self.step % self.settings.save_every == 0 or self.step == self.settings.steps:
                self._save()
                if self.rank == 0:
                    self._report(np.mean(recent, axis=0), time.perf_counter() - started, valid)
                recent, started = [], time.perf_counter()

    def _take_step(self, corpus: Corpus) -> tuple[float, float]:
        # Seeded by the step, so that a resumed run draws the batches that an unbroken one would.
        rng = np.random.default_rng([self.settings.seed, self.step, self.rank + 1])
        # All processes refine in the same steps, or they would wait for each other.
        refine = np.random.default_rng([self.settings.seed, self.step]).random() < REFINED_SHARE
        torch.manual_seed(rng.spawn(1)[0].integers(2**31))
        self.network.train(bool(self.settings.start_from) or self.step >= DROPOUT_FROM * self.settings.steps)
        batch = draw_batch(corpus, self.settings.batch, rng)
        draft_loss, atom_loss = losses(self.network, batch, refine, rng)
        ((DRAFT_WEIGHT * draft_loss + atom_loss) / self.settings.batch).backward()
        self._update()
        self.step += 1
        total = max(float(batch.weights.sum()), 1.0)
        return draft_loss.item() / total, atom_loss.item() / total

    def _update(self) -> None:
        gradients = [p.grad for p in self.network.parameters() if p.grad is not None]
        summed = nn.utils.parameters_to_vector(gradients)
        distributed.all_reduce(summed)
        nn.utils.vector_to_parameters(summed / summed.norm().clamp(min=self.settings.processes), gradients)
        remaining = 1 - self.step / self.settings.steps
        share_of_peak = min((self.step + 1) / WARM_UP_STEPS, 1, remaining / DECAYING_SHARE)
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = self.settings.learning_rate * share_of_peak
            optimizer.step()
        with torch.no_grad():
            for owner, share in enumerate(self.shares):
                flat = nn.utils.parameters_to_vector(share)
                distributed.broadcast(flat, owner)
                nn.utils.vector_to_parameters(flat, share)
        self.network.zero_grad()
        self.average.update_parameters(self.network)

    def _save(self) -> None:
        states = [part.state_dict() for part in self._saved]
        partial = self.checkpoint.with_suffix(".partial")
        torch.save({"step": self.step, "states": states}, partial)
        distributed.barrier()
        partial.replace(self.checkpoint)

    def _resume(self) -> None:
        saved = torch.load(self.checkpoint, map_location="cpu")
        self.step = saved["step"]
        for part, state in zip(self._saved, saved["states"], strict=True):
            part.load_state_dict(state)

    def _report(self, loss: np.ndarray, seconds: float, valid: Corpus) -> None:
        network = cast(Network, self.average.module).eval()
        network.save(self.settings.run / "average.safetensors")
        entries = [valid[i] for i in range(0, len(valid), max(1, len(valid) // VALID_ENTRIES))]
        row = {"step": self.step, "seconds": seconds, "draft_loss": loss[0], "atom_loss": loss[1]}
        row |= recovery_by_effort(network, entries)
        print(json.dumps({name: round(value, 4) for name, value in row.items()}), flush=True)


def train(rank: int, settings: Settings, corpus: Path) -> None:
    """The work of one process."""
    torch.set_num_threads(1)
    meeting_point = (settings.run / "processes").resolve().as_uri()
    distributed.init_process_group("gloo", meeting_point, rank=rank, world_size=settings.processes)
    Trainer(rank, settings).run(Corpus(corpus / "train"), Corpus(corpus / "valid"))
    distributed.destroy_process_group()
