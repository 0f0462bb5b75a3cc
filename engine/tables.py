"""Per-residue tables as CSV."""

import csv
import re
from collections.abc import Iterable
from os import PathLike

from .atomic import replacing
from .structure import Residue

Row = dict[str, str | int | float]

# A spreadsheet would run text that starts like this. Residue numbers such as -3A are harmless.
_FORMULA = re.compile(r"[=+@\t\r]|-(?!\d+[A-Za-z]?$)")


def residue_columns(residue: Residue) -> Row:
    return {
        "segment": residue.segment,
        "chain": residue.chain,
        "residue": f"{residue.number}{residue.insertion}",
        "name": residue.name,
    }


def write_table(rows: Iterable[Row], path: str | PathLike[str]) -> None:
    """Write rows that share their keys, as they come, with four significant digits."""
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        for index, row in enumerate(rows):
            if index == 0:
                writer.writerow(row)
            writer.writerow(map(cell, row.values()))


def cell(value: str | int | float) -> str | int:
    if isinstance(value, float):
        return f"{value:.4g}"
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
