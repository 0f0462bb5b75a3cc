"""Edits the lines of PDB files, and joins them into one."""

import re
from dataclasses import replace

import numpy as np

from packpose.engine.files.edit import ModelEdit, require_room_in_pdb

from . import columns
from .columns import BLANK, SPARE, cells, formatted, serial_cell, text
from .reading import PdbFile, Records

_TENSOR = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])  # places of U11, U22, U33, U12, U13 and U23
_NUMBERED_TER = re.compile(rb"TER   [ \w]{4}\w")

Serials = dict[bytes, bytes]
"""The new serial number of each atom that had one."""


def edited_pdb(edits: list[ModelEdit], files: list[PdbFile]) -> bytes:
    """The models, each from its own file, between the header and the footer of the first."""
    models = [file.models[edit.index] for edit, file in zip(edits, files, strict=True)]
    titles = [next((line for line in own.lead if line.startswith(b"MODEL")), None) for own in models]
    if len(models) > 1 and (None in titles or len(set(titles)) < len(titles)):
        titles = [b"MODEL     %4d" % (index + 1) for index in range(len(models))]

    count = b"NUMMDL    %d" % len(models)
    has_all = len(models) == len(files[0].models)
    lines = [line if has_all or not line.startswith(b"NUMMDL") else count for line in files[0].header]
    footer = [line for line in files[0].footer if not line.startswith(b"MASTER")]  # it counts the lines
    for index, (edit, records, title) in enumerate(zip(edits, models, titles, strict=True)):
        records, serials = _with_side_chains(records, edit)
        if index == 0:
            footer = _reconnected(footer, serials)
        lines += _framed(_reconnected(_lines(_moved(records, edit)), serials), records.lead, title)
    has_end = any(line.startswith(b"END") for line in footer)
    return b"\n".join([*lines, *footer, *([] if has_end else [b"END"]), b""])


def _framed(lines: list[bytes], lead: list[bytes], title: bytes | None) -> list[bytes]:
    if not title:
        return lead + lines
    place = next((i for i, line in enumerate(lead) if line.startswith(b"MODEL")), len(lead))
    return [*lead[:place], title, *lead[place + 1 :], *lines, b"ENDMDL"]


def _lines(records: Records) -> list[bytes]:
    lines = cells(np.vstack([records.atoms, records.followers])).tolist() + [
        line for _, line in records.others
    ]
    places = [
        np.arange(len(records.atoms)),
        records.followed,
        np.array([n - 1 for n, _ in records.others], int),
    ]
    return [lines[i] for i in np.argsort(np.concatenate(places), kind="stable").tolist()]


def _moved(records: Records, edit: ModelEdit) -> Records:
    """With the edit's coordinates and B-factors, and anisotropy to match."""
    atoms, followers = records.atoms.copy(), records.followers.copy()
    if edit.transform is not None:
        atoms[:, columns.XYZ] = formatted("%8.3f", edit.model.xyz, 3)
        turn, tensors = edit.transform[:3, :3], records.anisotropy()[1][:, _TENSOR]
        turned = (turn @ tensors @ turn.T)[:, [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]].round()
        require_room_in_pdb({"an ANISOU value is too large": (np.abs(turned) >= 1e6).any()})
        followers[records.is_anisou, columns.ANISOTROPY] = formatted("%7d", turned, 6)
    if edit.b_factors is None:
        return replace(records, atoms=atoms, followers=followers)
    atoms[:, columns.B_FACTOR] = formatted("%6.2f", edit.b_factors)
    return replace(records, atoms=atoms, followers=followers[:0], followed=records.followed[:0])


def _with_side_chains(records: Records, edit: ModelEdit) -> tuple[Records, Serials | None]:
    if edit.origin is None or edit.anchor is None:
        return records, None
    labels, rebuilt, is_new = edit.model.atoms, edit.anchor >= 0, edit.origin < 0
    source = np.where(is_new, edit.anchor, edit.origin)
    atoms = records.atoms[source]
    atoms[rebuilt, columns.XYZ] = formatted("%8.3f", edit.model.xyz[rebuilt], 3)
    atoms[rebuilt, columns.B_FACTOR] = records.atoms[edit.anchor[rebuilt], columns.B_FACTOR]
    atoms[rebuilt, columns.OCCUPANCY], atoms[rebuilt, columns.ALTLOC] = formatted("%6.2f", [1]), BLANK

    names, elements = labels.name[is_new], labels.element[is_new]
    is_indented = (np.char.str_len(names) < 4) & (np.char.str_len(elements) < 2)
    atoms[is_new, columns.NAME] = formatted("%-4s", np.char.add(np.where(is_indented, " ", ""), names))
    atoms[is_new, columns.ELEMENT], atoms[is_new, columns.CHARGE] = formatted("%2s", elements), BLANK
    old_names = edit.input.models[edit.index].atoms.residue_name[source]
    mutated = old_names != labels.residue_name
    atoms[mutated, 17:SPARE] = formatted("%3s", labels.residue_name[mutated])
    atoms[mutated, columns.RECORD] = formatted("%-6s", ["ATOM"])
    atoms[mutated & (np.char.str_len(old_names) > 3), SPARE] = BLANK

    place_of = np.full(len(records.atoms), -1)
    place_of[source[~rebuilt]] = np.flatnonzero(~rebuilt)
    followed = place_of[records.followed]
    passed = np.maximum.accumulate(source)
    others = [(int(np.searchsorted(passed, count)), line) for count, line in records.others]
    edited = Records(records.lead, atoms, records.followers[followed >= 0], followed[followed >= 0], others)
    if np.array_equal(edit.origin, np.arange(len(records.atoms))):
        return edited, None
    old_serials = np.char.strip(cells(atoms[~is_new], columns.SERIAL)).tolist()
    edited = _renumbered(edited)
    return edited, dict(zip(old_serials, cells(edited.atoms[~is_new], columns.SERIAL).tolist(), strict=True))


def _renumbered(records: Records) -> Records:
    """Serial numbers in order. A TER line that had one gets one too, and its residue's name."""
    atoms, followers = records.atoms, records.followers
    ends = [count for count, line in records.others if _NUMBERED_TER.match(line)]
    serials = 1 + np.arange(len(atoms)) + np.searchsorted(ends, np.arange(len(atoms)), side="right")
    atoms[:, columns.SERIAL] = formatted("%5s", list(map(serial_cell, serials.tolist())))
    atoms[text(atoms, slice(0, 4)) == "ATOM", 5] = BLANK  # where some programs put a sixth digit
    for place in (columns.SERIAL, columns.RESIDUE):
        followers[:, place] = atoms[records.followed, place]

    def chain_end(last: int) -> bytes:
        return (
            b"TER   %5s      " % serial_cell(serials[last] + 1).encode()
            + atoms[last, columns.RESIDUE].tobytes()
        )

    others = [(n, chain_end(n - 1) if _NUMBERED_TER.match(line) else line) for n, line in records.others]
    return replace(records, others=others)


def _reconnected(lines: list[bytes], serials: Serials | None) -> list[bytes]:
    """CONECT lines go on pointing at the same atoms, and lose those that are gone."""
    if serials is None:
        return lines
    kept = []
    for line in lines:
        if not line.startswith(b"CONECT"):
            kept.append(line)
            continue
        own, *partners = (serials.get(line[i : i + 5].strip() or b"?", b"") for i in range(6, 31, 5))
        if own and any(partners):
            kept.append(b"CONECT" + own + b"".join(partners))
    return kept
