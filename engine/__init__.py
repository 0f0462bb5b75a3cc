"""packpose's Python API.

Names load on first use: torch takes seconds to import, and superposing or `--help` need none of it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import PackposeError as PackposeError
    from .files import read_structure as read_structure
    from .packing.pack import pack as pack
    from .packing.result import Packing as Packing
    from .structure import Structure as Structure
    from .superposition.result import Superposition as Superposition
    from .superposition.superpose import superpose as superpose
    from .tables import write_table as write_table

_HOMES = {
    "PackposeError": "errors",
    "Packing": "packing.result",
    "Structure": "structure",
    "Superposition": "superposition.result",
    "pack": "packing.pack",
    "read_structure": "files",
    "superpose": "superposition.superpose",
    "write_table": "tables",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
