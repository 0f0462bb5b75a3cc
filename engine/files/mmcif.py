"""mmCIF files, through gemmi."""

import io
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import gemmi
import numpy as np

from packpose.engine.errors import PackposeError
from packpose.engine.structure import Atoms, Model

_LONGEST_FLAT_NAME = 7


@dataclass(frozen=True)
class CifFile:
    document: gemmi.cif.Document
    parsed: gemmi.Structure


def read_cif(data: bytes) -> tuple[CifFile, list[Model]]:
    document = gemmi.cif.read_string(io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace").read())
    if not len(document):
        raise PackposeError("no atoms: it has no data block")
    parsed = gemmi.make_structure_from_block(document[0])
    return CifFile(document, parsed), _models(parsed)


def cif_text(output: gemmi.Structure, source: object) -> bytes:
    """Where the source is mmCIF too, all but its atoms stays as it was."""
    if isinstance(source, CifFile):
        document = gemmi.cif.Document()
        groups = gemmi.MmcifOutputGroups(False, atoms=True, group_pdb=True, auth_all=True)
        output.update_mmcif_block(document.add_copied_block(source.document[0]), groups)
    else:
        for chain in (chain for model in output for chain in model if not chain.name):
            chain.name = chain[0].segment  # mmCIF has no segments
        output.assign_label_seq_id()
        document = output.make_mmcif_document(gemmi.MmcifOutputGroups(True, auth_all=True))
    return document.as_string(gemmi.cif.WriteOptions(gemmi.cif.Style.Pdbx)).encode()


def _models(parsed: gemmi.Structure) -> list[Model]:
    sizes = [model.count_atom_sites() for model in parsed]
    if not sum(sizes):
        raise PackposeError("no atoms")
    flat = _flattened(parsed)
    xyz = np.array(flat.pos)
    labels: list[Any] = [flat.resnums, flat.icodes, flat.residue_names, flat.atom_names, flat.altlocs]
    labels += [flat.element_names, flat.occ]

    models: list[Model] = []
    previous: list[np.ndarray] = []
    for model, (start, end) in zip(parsed, pairwise(np.cumsum([0, *sizes])), strict=True):
        chains = np.repeat([chain.name for chain in model], [chain.count_atom_sites() for chain in model])
        own = [chains, *(label[start:end] for label in labels)]
        same = previous and all(map(np.array_equal, own, previous))
        models.append(Model(models[-1].atoms if same else _atoms(*own), xyz[start:end]))
        previous = own
    return models


def _flattened(parsed: gemmi.Structure) -> gemmi.FlatStructure:
    """The atoms as arrays, without the names of their chains, which may be too long for those."""
    unnamed = parsed.clone()
    for chain in (chain for model in unnamed for chain in model):
        chain.name = ""
        for part in chain.subchains():
            if max(len(part[0].subchain), len(part[0].entity_id)) > _LONGEST_FLAT_NAME:
                for residue in part:
                    residue.subchain = residue.entity_id = ""
    flat = gemmi.FlatStructure(unnamed)
    flat.strings_as_numbers = False
    return flat


def _atoms(
    chain: np.ndarray,
    number: np.ndarray,
    insertion: np.ndarray,
    residue_name: np.ndarray,
    name: np.ndarray,
    altloc: np.ndarray,
    element: np.ndarray,
    occupancy: np.ndarray,
) -> Atoms:
    return Atoms(
        segment=np.full(len(chain), ""),
        chain=chain,
        number=number.astype(int),
        insertion=np.where(insertion == ord(" "), 0, insertion).astype(np.uint32).view("U1"),
        residue_name=residue_name.astype(str),
        name=name.astype(str),
        altloc=altloc.astype(np.uint32).view("U1"),
        element=np.char.upper(element).astype(str),
        occupancy=occupancy.astype(float),
    )
