"""From edited models to a file, by way of the files that they came from, so that nothing is lost."""

import gzip
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import gemmi
import numpy as np

from packpose.engine.atomic import replacing
from packpose.engine.errors import PackposeError, about
from packpose.engine.formats import parse_name
from packpose.engine.structure import Model, Structure

from .reading import Source

LARGEST_B = 999.99  # the most that a PDB file's column holds
_NO_ANISOTROPY = gemmi.SMat33f(0, 0, 0, 0, 0, 0)


@dataclass(frozen=True)
class ModelEdit:
    """A model of a structure that was read from a file, and what became of it."""

    input: Structure
    index: int
    model: Model
    origin: np.ndarray | None = None  # as in `PackedModel`, if side chains were rebuilt
    anchor: np.ndarray | None = None
    transform: np.ndarray | None = None  # (4, 4), if the model moved as a whole
    b_factors: np.ndarray | None = None  # (atoms,) to replace the file's; NaN gives 0


def write_structure(
    structure: Structure, path: str | PathLike[str], b_factors: np.ndarray | None = None
) -> None:
    """Write a structure as it is, but for the B-factors if they are given."""
    edits = [
        ModelEdit(structure, index, model, b_factors=b_factors)
        for index, model in enumerate(structure.models)
    ]
    write_edited(edits, path)


def write_edited(edits: list[ModelEdit], path: str | PathLike[str]) -> None:
    """Write the models as one file, under the header of the first one's."""
    sources = {
        structure: structure.source or _source_of(structure) for structure in {edit.input for edit in edits}
    }
    name, source = parse_name(Path(path)), sources[edits[0].input]
    output = source.parsed.clone()
    del output[:]
    for edit in edits:
        model = output.add_model(sources[edit.input].parsed[edit.index])
        _apply(edit, model)
    if len({model.num for model in output}) < len(output):
        output.renumber_models()
    with about(path):
        text = _as_cif(output, source) if name.is_cif else _as_pdb(output, source, edits)
    with replacing(path) as partial:
        partial.write_bytes(gzip.compress(text, compresslevel=4, mtime=0) if name.is_gzipped else text)


def _source_of(structure: Structure) -> Source:
    """Stands in for the file of a structure that was made in memory."""
    parsed = gemmi.Structure()
    parsed.name = "_".join(structure.name.split())
    for number, model in enumerate(structure.models, 1):
        target, atoms = parsed.add_model(gemmi.Model(number)), model.atoms
        starts = atoms.residue_starts
        for label, members in zip(
            atoms.residues(starts), np.split(np.arange(len(atoms)), starts[1:]), strict=True
        ):
            if not len(target) or target[-1].name != label.chain:
                target.add_chain(gemmi.Chain(label.chain))
            residue = target[-1].add_residue(gemmi.Residue())
            residue.name, residue.segment = label.name, label.segment
            residue.seqid = gemmi.SeqId(label.number, label.insertion or " ")
            for i in members:
                atom = residue.add_atom(gemmi.Atom())
                atom.name, atom.element, atom.altloc = (
                    atoms.name[i],
                    gemmi.Element(atoms.element[i]),
                    atoms.altloc[i] or "\0",
                )
                atom.pos, atom.occ, atom.b_iso = gemmi.Position(*model.xyz[i]), atoms.occupancy[i], 0
    parsed.setup_entities()
    return Source(parsed)


def _apply(edit: ModelEdit, model: gemmi.Model) -> None:
    if edit.origin is not None and edit.anchor is not None:
        _replace_side_chains(model, edit.model, edit.origin, edit.anchor)
    if edit.transform is not None:
        rotation, shift = gemmi.Mat33(edit.transform[:3, :3].tolist()), gemmi.Vec3(*edit.transform[:3, 3])
        model.transform_pos_and_adp(gemmi.Transform(rotation, shift))
    if edit.b_factors is not None:
        values = np.nan_to_num(edit.b_factors).clip(max=LARGEST_B).tolist()
        for site, value in zip(model.all(), values, strict=True):
            site.atom.b_iso, site.atom.aniso = value, _NO_ANISOTROPY


def _replace_side_chains(target: gemmi.Model, model: Model, origin: np.ndarray, anchor: np.ndarray) -> None:
    residues = [residue for chain in target for residue in chain]
    starts = np.cumsum([0, *map(len, residues)])
    owner = np.searchsorted(starts, np.maximum(origin, anchor), side="right") - 1
    bounds = np.searchsorted(owner, np.arange(len(residues) + 1)).tolist()
    origins, anchors = (origin - starts[owner]).tolist(), (anchor - starts[owner]).tolist()
    names, elements, xyz = model.atoms.name.tolist(), model.atoms.element.tolist(), model.xyz.tolist()
    new_names = model.atoms.residue_name[bounds[:-1]]
    renamed = new_names != [residue.name for residue in residues]
    for index in np.flatnonzero(renamed):
        residues[index].name, residues[index].het_flag = new_names[index], "A"
    for index in np.union1d(owner[anchor >= 0], np.flatnonzero(np.diff(bounds) != np.diff(starts))).tolist():
        residue, old = residues[index], [atom.clone() for atom in residues[index]]
        del residue[:]
        for i in range(bounds[index], bounds[index + 1]):
            atom = residue.add_atom(old[origins[i]] if origins[i] >= 0 else gemmi.Atom())
            if anchors[i] >= 0:
                atom.name, atom.element, atom.pos = (
                    names[i],
                    gemmi.Element(elements[i]),
                    gemmi.Position(*xyz[i]),
                )
                atom.b_iso, atom.occ, atom.altloc, atom.aniso = (
                    old[anchors[i]].b_iso,
                    1.0,
                    "\0",
                    _NO_ANISOTROPY,
                )


def _as_pdb(output: gemmi.Structure, source: Source, edits: list[ModelEdit]) -> bytes:
    _require_room_in_pdb([edit.model for edit in edits])
    _renumber_atoms(output)
    if source.pdb_header is None:
        options = gemmi.PdbWriteOptions(preserve_serial=True, conect_records=True)
        return output.make_pdb_string(options).encode()
    options = gemmi.PdbWriteOptions(minimal=True, cryst1_record=False, end_record=True)
    options.preserve_serial = options.conect_records = options.numbered_ter = True
    return source.pdb_header + output.make_pdb_string(options).encode()


def _renumber_atoms(output: gemmi.Structure) -> None:
    """Give the atoms serial numbers in order, and keep the CONECT records pointing at the same atoms."""
    bonds = output.conect_map
    old = [site.atom.serial for site in output[0].all()] if bonds else []
    output.assign_serial_numbers(numbered_ter=True)
    if bonds:
        new = dict(zip(old, (site.atom.serial for site in output[0].all()), strict=True))
        output.clear_conect()
        for first, others in bonds.items():
            for second in dict.fromkeys(others):
                is_repeat = second < first and first in bonds.get(second, ())
                if first in new and second in new and not is_repeat:
                    output.add_conect(new[first], new[second], others.count(second))


def _require_room_in_pdb(models: list[Model]) -> None:
    tables = {model.atoms for model in models}
    limits = {
        "a chain name is longer than 2 characters": any(np.char.str_len(a.chain).max() > 2 for a in tables),
        "a residue name is longer than 3 characters": any(
            np.char.str_len(a.residue_name).max() > 3 for a in tables
        ),
        "an atom name is longer than 4 characters": any(np.char.str_len(a.name).max() > 4 for a in tables),
        "a residue number is below -999": any(a.number.min() < -999 for a in tables),
        "a coordinate is too large": any(
            m.xyz.min() <= -999.9995 or m.xyz.max() >= 9999.9995 for m in models
        ),
        "it has more than 9,999 models": len(models) > 9999,
    }
    for problem, found in limits.items():
        if found:
            raise PackposeError(f"PDB format cannot hold this structure ({problem}): write it as .cif")


def _as_cif(output: gemmi.Structure, source: Source) -> bytes:
    if source.document is None:
        output.setup_entities()
        output.assign_label_seq_id()
        document = output.make_mmcif_document(gemmi.MmcifOutputGroups(True, auth_all=True))
    else:
        document = gemmi.cif.Document()
        block = document.add_copied_block(source.document[0])
        output.update_mmcif_block(
            block, gemmi.MmcifOutputGroups(False, atoms=True, group_pdb=True, auth_all=True)
        )
    return document.as_string(gemmi.cif.WriteOptions(gemmi.cif.Style.Pdbx)).encode()
