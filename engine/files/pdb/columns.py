"""The fixed columns of coordinate records. A table is their bytes: (lines, 80)."""

import numpy as np

from packpose.engine.errors import PackposeError

WIDTH, BLANK = 80, ord(" ")
RECORD, SERIAL, NAME, ALTLOC = slice(0, 6), slice(6, 11), slice(12, 16), slice(16, 17)
RESIDUE, NUMBER, INSERTION = slice(17, 27), slice(22, 26), slice(26, 27)
XYZ, OCCUPANCY, B_FACTOR, ANISOTROPY = slice(30, 54), slice(54, 60), slice(60, 66), slice(28, 70)
SEGMENT, ELEMENT, CHARGE = slice(72, 76), slice(76, 78), slice(78, 80)
SPARE = 20  # the fourth letter of a residue's name, or the first of two in a chain's


def as_table(lines: list[bytes]) -> np.ndarray:
    table = np.array(lines, f"S{WIDTH}").view(np.uint8).reshape(-1, WIDTH)
    return np.maximum(table, BLANK, out=table)


def cells(table: np.ndarray, columns: slice = slice(0, WIDTH), count: int = 1) -> np.ndarray:
    """The columns as `count` byte strings per line, in one flat array."""
    block = np.ascontiguousarray(table[:, columns])
    return block.view(f"S{block.shape[1] // count}").ravel()


def text(table: np.ndarray, columns: slice) -> np.ndarray:
    block = table[:, columns].astype(np.uint32, order="C")
    return np.char.strip(block.view(f"U{block.shape[1]}").ravel())


def numbers(table: np.ndarray, columns: slice, what: str, count: int = 1) -> np.ndarray:
    try:
        return cells(table, columns, count).astype(float)
    except ValueError as error:
        raise PackposeError(
            f"some {what} are not numbers, such as {str(error).rpartition(': ')[2]}"
        ) from None


def formatted(layout: str, values: np.ndarray | list, count: int = 1) -> np.ndarray:
    """Cells for a table, `count` to a line. `layout` must give them all one width."""
    flat = np.ravel(values).tolist()
    written = (layout * len(flat) % tuple(flat)).encode("latin-1")
    return np.frombuffer(written, np.uint8).reshape(-1, len(layout % 0) * count)


def is_blank(table: np.ndarray, columns: slice) -> np.ndarray:
    return (table[:, columns] == BLANK).all(axis=1)


def residue_number(cell: str) -> int:
    """Past 9999 the format has hybrid-36: A000 is 10000."""
    if cell.isalnum() and not cell.isdigit():
        return int(cell, 36) - int("A000", 36) + 10_000
    return int(cell.strip("*") or 0)


def serial_cell(number: int) -> str:
    return str(number) if number < 100_000 else np.base_repr(number - 100_000 + int("A0000", 36), 36)
