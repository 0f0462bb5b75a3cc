"""Measure accuracy, time and peak memory beside FASPR and THESEUS, and print the tables of docs/."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from .harness import Workspace

PARTS = (
    "packing",
    "uncertainty",
    "robustness",
    "paper_packing",
    "superposition",
    "posterior",
    "paper_superposition",
    "interfaces",
    "scaling",
    "batches",
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("PACKPOSE_DATA"), help="default: $PACKPOSE_DATA"
    )
    parser.add_argument("--plots", type=Path, default="docs/images", help="default: %(default)s")
    parser.add_argument(
        "--ligandmpnn", type=Path, metavar="PYTHON", help="a Python that has LigandMPNN, to time it too"
    )
    arguments = parser.parse_args()
    if not arguments.data or not (arguments.data / "bench").is_dir():
        parser.error("--data must name the folder that docs/benchmarks.md describes")
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(arguments.data.resolve(), Path(scratch), arguments.plots, arguments.ligandmpnn)
        for part in arguments.parts or PARTS:
            import_module(f"benchmarks.{part}").run(workspace)


if __name__ == "__main__":
    main()
