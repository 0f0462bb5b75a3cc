"""Train the packer on a folder of structures. The same command resumes an interrupted run."""

import argparse
import os
from pathlib import Path

import torch
from safetensors.torch import save_file

from packpose.engine.packing.network import WEIGHTS, Network
from packpose.engine.packing.network.readout import READOUT_WEIGHTS
from packpose.engine.packing.options import DEVICES

from .corpus import Corpus, prepare
from .readout import train_readout
from .trainer import Settings, train
from .validate import calibrate

# Without these, each step pays again for fresh memory pages and for compiling matrix kernels.
TUNING = {
    "MALLOC_TOP_PAD_": str(2**29),
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "8192",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "OMP_NUM_THREADS": "1",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m training", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("structures", type=Path, help="folder of PDB, mmCIF or .bcif.gz files")
    parser.add_argument("run", type=Path, help="folder for the arrays, checkpoints and weights")
    parser.add_argument("--start-from", type=Path, metavar="WEIGHTS", help="train these further")
    parser.add_argument("--steps", type=int, default=9600, help="length of the schedule")
    parser.add_argument("--learning-rate", type=float, default=2.5e-3, help="at its peak")
    parser.add_argument("--batch", type=int, default=1152, help="residues per step and process")
    parser.add_argument("--processes", type=int, default=2, help="one per core")
    parser.add_argument("--seed", type=int, default=0, help="of the initial weights and the batches")
    parser.add_argument("--save-every", type=int, default=200, help="steps between checkpoints")
    parser.add_argument("--device", choices=DEVICES, default="auto", help="auto takes CUDA if present")
    arguments = vars(parser.parse_args())
    structures, settings = arguments.pop("structures"), Settings(**arguments)

    corpus = settings.run / "corpus"
    for split in ("train", "valid"):
        prepare(structures, split, corpus)
    (settings.run / "processes").unlink(missing_ok=True)
    os.environ.update(TUNING)
    torch.multiprocessing.spawn(train, (settings, corpus), nprocs=settings.processes)

    network = Network.load(settings.run / "average.safetensors").run_on(settings.device)
    if settings.start_from:
        _meet_halfway(network, Network.load(settings.start_from).to(network.device))
    calibrate(network, Corpus(corpus / "valid"))
    network.save(settings.run / WEIGHTS.name)
    readout = train_readout(network, Corpus(corpus / "train"), settings)
    save_file(readout.state_dict(), settings.run / READOUT_WEIGHTS.name)


@torch.no_grad()
def _meet_halfway(network: Network, start: Network) -> None:
    """Further training begins to memorise the corpus, and the midpoint does better than either end."""
    for ours, theirs in zip(network.parameters(), start.parameters(), strict=True):
        ours.lerp_(theirs, 0.5)


if __name__ == "__main__":
    main()
