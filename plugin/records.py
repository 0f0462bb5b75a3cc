"""What lies behind the result objects of this PyMOL run. A saved session keeps the objects, but not this."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from packpose.engine.errors import PackposeError

from .reading import LoadedObject
from .results import existing, mark_of

if TYPE_CHECKING:
    from packpose.engine.packing.result import Packing
    from packpose.engine.packing.review import Review
    from packpose.engine.superposition.result import Superposition


@dataclass(eq=False)
class PackingRecord:
    inputs: list[LoadedObject]
    names: list[str]  # of the result for each input
    history: list[tuple[dict[str, Any], "Packing"]]  # `pack`'s arguments and result; the last is shown
    alone: "Packing | None" = None  # the same without the partner
    colouring: str = "variance"
    view: str = "both"
    reviews: dict[int, "Review"] = field(default_factory=dict)

    @property
    def packing(self) -> "Packing":
        return self.history[-1][1]

    def review(self, index: int) -> "Review":
        from packpose.engine.packing.review import Review

        if index not in self.reviews or self.reviews[index].packed is not self.packing.models[index]:
            self.reviews[index] = Review(self.packing, index)
        return self.reviews[index]


@dataclass(eq=False)
class SuperpositionRecord:
    inputs: list[LoadedObject]
    result: "Superposition"


Record = PackingRecord | SuperpositionRecord
Kind = TypeVar("Kind", bound=Record)
_RECORDS: dict[str, tuple[str | None, Record]] = {}


def remember(pymol: Any, name: str, record: Record) -> None:
    """Also lets go of the records of deleted objects."""
    current = all_records(pymol)
    for stale in [other for other in _RECORDS if other not in current or other == name]:
        del _RECORDS[stale]
    _RECORDS[name] = mark_of(pymol, name), record


def all_records(pymol: Any) -> dict[str, Record]:
    """By object, oldest first."""
    return {name: record for name, (mark, record) in list(_RECORDS.items()) if mark_of(pymol, name) == mark}


def record_of(pymol: Any, name: str, kind: type[Kind]) -> tuple[str, Kind]:
    """An empty name means the newest of its kind."""
    records = {own: record for own, record in all_records(pymol).items() if isinstance(record, kind)}
    found = existing(pymol, name) if name else next(reversed(records), None)
    if found not in records:
        what = "packing" if kind is PackingRecord else "superposition"
        raise PackposeError(f"{name or 'there'} is no {what} that was made since PyMOL started")
    return found, records[found]
