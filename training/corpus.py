"""Reads a folder of structures once, into arrays that are quick to sample from."""

import csv
import gzip
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from biotite.structure.io import pdbx
from tqdm import tqdm

from packpose.engine.files import read_structure
from packpose.engine.files.hierarchy import hierarchy_of
from packpose.engine.formats import is_structure_file
from packpose.engine.packing.protein import Protein, read_protein
from packpose.engine.structure import Atoms, Model
from packpose.rotamers.amino_acids import CB, HAS_ATOM, HAS_CHI, MAX_CHI
from packpose.rotamers.side_chains import measure_chi

CLUSTER_DAMPING = 0.6
_RESIDUE_ARRAYS = ("types", "xyz", "weights", "scored")
_OTHER_ARRAYS = ("other_xyz", "other_elements")


@dataclass(frozen=True)
class Entry:
    protein: Protein
    weights: np.ndarray  # (residues, 4) how much each χ counts in the loss; 0 outside the targets
    scored: np.ndarray  # (residues,) targets whose whole side chain is there at full occupancy


class Corpus:
    """One split, memory-mapped so that several processes share it."""

    def __init__(self, folder: Path) -> None:
        self._arrays = {path.stem: np.load(path, mmap_mode="r") for path in folder.glob("*.npy")}
        self.chances = np.array(self._arrays["chances"])

    def __len__(self) -> int:
        return len(self.chances)

    def __getitem__(self, index: int) -> Entry:
        residues, others = (slice(*bounds) for bounds in self._arrays["starts"][index : index + 2].T)
        types, xyz, weights, scored = (np.array(self._arrays[name][residues]) for name in _RESIDUE_ARRAYS)
        other_xyz, other_elements = (np.array(self._arrays[name][others]) for name in _OTHER_ARRAYS)
        return Entry(
            Protein(types, xyz.astype(float), other_xyz.astype(float), other_elements), weights, scored
        )


def prepare(source: Path, split: str, cache: Path) -> Corpus:
    """The split's corpus, read from `source` unless `cache` has it already."""
    folder = cache / split
    if not (folder / "chances.npy").exists():
        rows = [row for row in index(source) if row["split"] == split]
        if not rows:
            raise SystemExit(f"{source} has no structures in the {split} split")
        entries = [
            _entry(Path(row["path"]), row["target_chains"]) for row in tqdm(rows, desc=split, disable=None)
        ]
        sizes = Counter(row["cluster"] for row in rows)
        chances = [sizes[row["cluster"]] ** -CLUSTER_DAMPING for row in rows]
        _save(entries, np.array(chances) * [entry.weights.any() for entry in entries], folder)
    return Corpus(folder)


def index(source: Path) -> list[dict[str, str]]:
    """The rows of index.tsv. Without one, every chain is a target and one file in 20 is held out."""
    files = [path for path in sorted(source.rglob("*")) if is_structure_file(path) or path.match("*.bcif.gz")]
    paths = {path.name.split(".")[0]: str(path) for path in files}
    if (source / "index.tsv").exists():
        with (source / "index.tsv").open() as table:
            return [row | {"path": paths[row["id"]]} for row in csv.DictReader(table, delimiter="\t")]
    shuffled = sorted(paths, key=lambda name: zlib.crc32(name.encode()))
    return [
        {"path": paths[name], "cluster": name, "target_chains": "", "split": "train" if i % 20 else "valid"}
        for i, name in enumerate(shuffled)
    ]


def _entry(path: Path, target_chains: str) -> Entry:
    model, b_factors = read_model(path)
    occupied = model.atoms.occupancy > 0
    atoms, b_factors = model.atoms[occupied], b_factors[occupied]
    protein, layout = read_protein(Model(atoms, model.xyz[occupied]))

    # A blurred or partly occupied atom is a less certain label.
    ends = layout.slot_atoms[:, CB + 1 : CB + 1 + MAX_CHI]
    weights = np.clip(1.5 - b_factors[ends] / 80, 0.3, 1) * atoms.occupancy[ends].clip(max=1)
    weights *= np.cumprod(~np.isnan(measure_chi(protein.types, protein.xyz)), axis=1) * HAS_CHI[protein.types]
    if target_chains:
        weights *= np.isin(atoms.chain[layout.slot_atoms[:, :1]], target_chains.split(","))
    certain = (layout.slot_atoms >= 0) & (atoms.occupancy[layout.slot_atoms] >= 0.99)
    return Entry(protein, weights, (certain == HAS_ATOM[protein.types]).all(axis=1) & (weights[:, 0] > 0))


def read_model(path: Path) -> tuple[Model, np.ndarray]:
    """The first model and its B-factors."""
    if is_structure_file(path):
        structure = read_structure(path)
        return structure.models[0], np.array([site.atom.b_iso for site in hierarchy_of(structure)[0].all()])
    with gzip.open(path) as stream:
        array = pdbx.get_structure(
            pdbx.BinaryCIFFile.read(stream), model=1, extra_fields=["b_factor", "occupancy"]
        )
    blank = np.full(len(array), "")
    labels = (array.chain_id, array.res_id, array.ins_code, array.res_name, array.atom_name)
    return Model(Atoms(blank, *labels, blank, array.element, array.occupancy), array.coord), array.b_factor


def _save(entries: list[Entry], chances: np.ndarray, folder: Path) -> None:
    proteins = [entry.protein for entry in entries]
    arrays = {
        "types": np.concatenate([protein.types for protein in proteins]),
        "xyz": np.concatenate([protein.xyz for protein in proteins], dtype=np.float32),
        "weights": np.concatenate([entry.weights for entry in entries], dtype=np.float32),
        "scored": np.concatenate([entry.scored for entry in entries]),
        "other_xyz": np.concatenate([protein.other_xyz for protein in proteins], dtype=np.float32),
        "other_elements": np.concatenate([protein.other_elements for protein in proteins]),
        "starts": np.cumsum([(0, 0), *((len(p), len(p.other_xyz)) for p in proteins)], axis=0),
        "chances": chances / chances.sum(),  # last: it marks the folder as complete
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / name, array)
