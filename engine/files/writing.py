"""From edited models to a file, by way of the files that they came from, so that nothing is lost."""

import gzip
from os import PathLike
from pathlib import Path

import gemmi
import numpy as np

from packpose.engine.atomic import replacing
from packpose.engine.errors import about
from packpose.engine.formats import parse_name
from packpose.engine.structure import Structure

from .edit import LARGEST_B, ModelEdit, require_room_in_pdb
from .hierarchy import edited_hierarchy
from .mmcif import cif_text
from .pdb import PdbFile, edited_pdb


def write_structure(
    structure: Structure, path: str | PathLike[str], values: np.ndarray | None = None
) -> None:
    """Write a structure as it is, but for the B-factors if `values` are given for them."""
    write_edited(
        [ModelEdit(structure, i, model, values=values) for i, model in enumerate(structure.models)], path
    )


def write_edited(edits: list[ModelEdit], path: str | PathLike[str]) -> None:
    """Write the models as one file, under the header of the first one's."""
    name = parse_name(Path(path))
    with about(path):
        data = cif_text(edited_hierarchy(edits), edits[0].input.source) if name.is_cif else _as_pdb(edits)
    with replacing(path) as partial:
        partial.write_bytes(gzip.compress(data, compresslevel=4, mtime=0) if name.is_gzipped else data)


def _as_pdb(edits: list[ModelEdit]) -> bytes:
    too_far = any(edit.model.xyz.min() <= -999.9995 or edit.model.xyz.max() >= 9999.9995 for edit in edits)
    require_room_in_pdb({"a coordinate is too large": too_far, "it has over 9,999 models": len(edits) > 9999})
    files = [edit.input.source for edit in edits if isinstance(edit.input.source, PdbFile)]
    if len(files) == len(edits):
        return edited_pdb(edits, files)

    for atoms in {edit.model.atoms for edit in edits}:
        require_room_in_pdb(
            {
                "a chain name is longer than 1 character": np.char.str_len(atoms.chain).max() > 1,
                "a residue name is longer than 3 characters": np.char.str_len(atoms.residue_name).max() > 3,
                "an atom name is longer than 4 characters": np.char.str_len(atoms.name).max() > 4,
                "a residue number is too long": atoms.number.min() < -999 or atoms.number.max() > 9999,
            }
        )
    output = edited_hierarchy(edits)
    highest_b = max(model.calculate_b_iso_range()[1] for model in output)
    require_room_in_pdb({"a B-factor is too large": round(highest_b, 2) > LARGEST_B})
    return output.make_pdb_string(gemmi.PdbWriteOptions()).encode()
