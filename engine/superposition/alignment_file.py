"""The user's own sequence alignment: FASTA, A2M or Clustal."""

import gzip
from collections.abc import Hashable
from dataclasses import dataclass
from os import PathLike

from packpose.engine.errors import PackposeError, about

from .homologues import local_alignment
from .sequences import Chain, likeness

LEAST_IDENTITY = 0.8  # between a chain and its row, which may hold residues that the structure lacks


@dataclass(frozen=True)
class Row:
    sequence: str
    columns: list[int | None]  # None for A2M's insertions, which are aligned to nothing


def read_alignment(path: str | PathLike[str]) -> list[Row]:
    with about(path):
        with (gzip.open if str(path).endswith(".gz") else open)(
            path, "rt", encoding="utf-8-sig", errors="replace"
        ) as stream:
            lines = [line.rstrip() for line in stream if line.strip()]
        texts = _fasta(lines) if lines and lines[0].startswith(">") else _clustal(lines)
        # Lower case marks insertions only beside upper case.
        has_insertions = any(map(str.isupper, "".join(texts)))
        rows = [_row(text if has_insertions else text.upper()) for text in texts]
        if len({width for _, width in rows}) != 1 or len(rows) < 2:
            raise PackposeError(
                "not an alignment: it needs two or more rows of equal length, as FASTA, A2M or Clustal"
            )
    return [row for row, _ in rows]


def columns_in(rows: list[Row], chain: Chain) -> list[Hashable] | None:
    """The columns of the row that has this chain's sequence. Rows are found by sequence, not by name."""
    row = max(rows, key=lambda row: (chain.sequence == row.sequence, likeness(chain.sequence, row.sequence)))
    if chain.sequence == row.sequence:
        return list(row.columns)
    _, places = local_alignment(chain.sequence, row.sequence)
    identical = sum(chain.sequence[ours] == row.sequence[theirs] for ours, theirs in places.items())
    if identical < LEAST_IDENTITY * min(len(chain.sequence), len(row.sequence)):
        return None
    return [row.columns[places[i]] if i in places else None for i in range(len(chain.sequence))]


def _fasta(lines: list[str]) -> list[str]:
    records = "\n".join(["", *lines]).split("\n>")[1:]
    return ["".join(record.partition("\n")[2].split()) for record in records]


def _clustal(lines: list[str]) -> list[str]:
    texts: dict[str, str] = {}
    for name, *parts in (line.split() for line in lines[1:] if not line[0].isspace()):
        texts[name] = texts.get(name, "") + "".join(parts[:1])
    return list(texts.values())


def _row(text: str) -> tuple[Row, int]:
    letters, columns, width = "", list[int | None](), 0
    for symbol in text:
        if symbol.isalpha():
            letters += "X" if symbol in "JOjo" else symbol.upper().replace("U", "T")
            columns.append(width if symbol.isupper() else None)
        width += symbol.isupper() or symbol == "-"
    return Row(letters, columns), width
