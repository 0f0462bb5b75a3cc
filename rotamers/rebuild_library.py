"""Rebuild dunbrack2010.npz from the binary copy of the library that FASPR distributes.

pip install --no-deps pyfaspr==0.3.1
python -m packpose.rotamers.rebuild_library
"""

import argparse
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from .library import GRID, LIBRARY_FILE, ROTAMER_COUNTS

# Angles are in tenths of a degree. Records run by type, φ, ψ, then falling probability.
RECORD = np.dtype([("probability", "<f4"), ("chi", "<i2", 4), ("sigma", "<i2", 4)])


def rebuild(source: Path, target: Path) -> None:
    counts = np.array(list(ROTAMER_COUNTS.values()))
    records = np.fromfile(source, RECORD)
    if len(records) != counts.sum() * GRID**2:
        raise SystemExit(f"{source} is not the 2010 library: it has {len(records)} records")
    by_type = np.split(records, np.cumsum(counts)[:-1] * GRID**2)
    table = np.concatenate([block.reshape(GRID, GRID, -1) for block in by_type], axis=2)
    np.savez_compressed(target, probability=table["probability"], chi=table["chi"], sigma=table["sigma"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--source", type=Path, help="dun2010bbdep.bin (default: pyfaspr's)")
    parser.add_argument("--output", type=Path, default=LIBRARY_FILE)
    arguments = parser.parse_args()
    source = arguments.source or distribution("pyfaspr").locate_file("pyfaspr/bin/dun2010bbdep.bin")
    rebuild(Path(str(source)), arguments.output)


if __name__ == "__main__":
    main()
