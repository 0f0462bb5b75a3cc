"""Edited models as gemmi's chains, residues and atoms: the way to mmCIF, and from it to PDB."""

import gemmi
import numpy as np

from packpose.engine.structure import Model, Structure

from .edit import ModelEdit
from .mmcif import CifFile
from .pdb import PdbFile, columns
from .pdb.reading import Records

_NO_ANISOTROPY = gemmi.SMat33f(0, 0, 0, 0, 0, 0)


def edited_hierarchy(edits: list[ModelEdit]) -> gemmi.Structure:
    """The models under the header of the first one's file."""
    parsed = {structure: hierarchy_of(structure) for structure in {edit.input for edit in edits}}
    output = parsed[edits[0].input].clone()
    del output[:]
    for edit in edits:
        _apply(edit, output.add_model(parsed[edit.input][edit.index]))
    if len({model.num for model in output}) < len(output):
        output.renumber_models()
    return output


def hierarchy_of(structure: Structure) -> gemmi.Structure:
    source = structure.source
    if isinstance(source, CifFile):
        return source.parsed
    parsed = source.parsed_header() if isinstance(source, PdbFile) else gemmi.Structure()
    parsed.name = "_".join(structure.name.split())
    del parsed[:]
    for index, model in enumerate(structure.models):
        target = parsed.add_model(gemmi.Model(index + 1))
        _add_atoms(target, model)
        if isinstance(source, PdbFile):
            _add_details(target, source.models[index])
    parsed.setup_entities()
    return parsed


def _add_atoms(target: gemmi.Model, model: Model) -> None:
    atoms, previous = model.atoms, None
    own = (atoms.residue_index, atoms.name, atoms.element, atoms.altloc, atoms.occupancy, model.xyz)
    for label, site, name, element, altloc, occupancy, xyz in zip(
        atoms.residues(np.arange(len(atoms))), *(column.tolist() for column in own), strict=True
    ):
        if (site, label) != previous:
            if not previous or previous[1][:2] != label[:2]:
                chain = target.add_chain(gemmi.Chain(label.chain))
            residue, previous = chain.add_residue(gemmi.Residue()), (site, label)
            residue.name, residue.segment = label.name, label.segment
            residue.seqid = gemmi.SeqId(label.number, label.insertion or " ")
        atom = residue.add_atom(gemmi.Atom())
        atom.name, atom.element, atom.altloc = name, gemmi.Element(element), altloc or "\0"
        atom.pos, atom.occ, atom.b_iso = gemmi.Position(*xyz), occupancy, 0


def _add_details(target: gemmi.Model, records: Records) -> None:
    """What a PDB file says of its atoms beyond a `Model`."""
    sites, table = list(target.all()), records.atoms
    for site, record, b_factor, charge in zip(
        sites,
        columns.text(table, columns.RECORD).tolist(),
        columns.numbers(table, columns.B_FACTOR, "B-factors").tolist(),
        columns.text(table, columns.CHARGE).tolist(),
        strict=True,
    ):
        site.residue.het_flag, site.atom.b_iso = record[0], b_factor
        if charge.strip("+-").isdigit():
            site.atom.charge = int(charge.strip("+-")) * (-1 if "-" in charge else 1)
    for atom, tensor in zip(*records.anisotropy(), strict=True):
        sites[atom].atom.aniso = gemmi.SMat33f(*tensor / 1e4)


def _apply(edit: ModelEdit, model: gemmi.Model) -> None:
    if edit.origin is not None and edit.anchor is not None:
        _replace_side_chains(model, edit.model, edit.origin, edit.anchor)
    if edit.transform is not None:
        rotation, shift = gemmi.Mat33(edit.transform[:3, :3].tolist()), gemmi.Vec3(*edit.transform[:3, 3])
        model.transform_pos_and_adp(gemmi.Transform(rotation, shift))
    if edit.b_factors is not None:
        for site, value in zip(model.all(), edit.b_factors.tolist(), strict=True):
            site.atom.b_iso, site.atom.aniso = value, _NO_ANISOTROPY


def _replace_side_chains(target: gemmi.Model, model: Model, origin: np.ndarray, anchor: np.ndarray) -> None:
    residues = [residue for chain in target for residue in chain]
    starts = np.cumsum([0, *map(len, residues)])
    owner = np.searchsorted(starts, np.maximum(origin, anchor), side="right") - 1
    bounds = np.searchsorted(owner, np.arange(len(residues) + 1)).tolist()
    origins, anchors = (origin - starts[owner]).tolist(), (anchor - starts[owner]).tolist()
    names, elements, xyz = model.atoms.name.tolist(), model.atoms.element.tolist(), model.xyz.tolist()
    mutated = model.atoms.residue_name != np.array([residue.name for residue in residues])[owner]
    for index, name in zip(owner[mutated], model.atoms.residue_name[mutated], strict=True):
        residues[index].name, residues[index].het_flag = name, "A"
    for index in np.union1d(owner[anchor >= 0], np.flatnonzero(np.diff(bounds) != np.diff(starts))).tolist():
        residue, old = residues[index], [atom.clone() for atom in residues[index]]
        del residue[:]
        for i in range(bounds[index], bounds[index + 1]):
            atom = residue.add_atom(old[origins[i]] if origins[i] >= 0 else gemmi.Atom())
            if anchors[i] >= 0:
                atom.name, atom.element, atom.altloc = names[i], gemmi.Element(elements[i]), "\0"
                atom.pos, atom.occ = gemmi.Position(*xyz[i]), 1.0
                atom.b_iso, atom.aniso = old[anchors[i]].b_iso, _NO_ANISOTROPY
