"""Names, marks and groups the objects that packpose makes, and never touches any others."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any
from uuid import uuid4

from packpose.engine.errors import PackposeError

from .reading import whole

GROUP = "packpose"
_SCRATCH_NUMBERS = count()
LEGEND, BEFORE, CORE, PICKED = "_legend", "_before", "_core", "_picked"
_COMPANION_TYPES = {LEGEND: "object:ramp", BEFORE: "object:cgo", CORE: "selection", PICKED: "selection"}


def mark_of(pymol: Any, name: str) -> str | None:
    """The mark holds the object's own name, so a copy that the user has made or renamed is theirs."""
    marks: list[str] = []
    if name in pymol.get_names_of_type("object:molecule"):
        pymol.iterate(f"first {whole(name)}", "marks.append(custom)", space={"marks": marks})
    return next((mark for mark in marks if mark.startswith(f"packpose:{name}:")), None)


def is_result(pymol: Any, name: str) -> bool:
    return mark_of(pymol, name) is not None


def existing(pymol: Any, name: str) -> str | None:
    """The name as PyMOL has it, if it is taken; PyMOL ignores case."""
    return next((other for other in pymol.get_names("all") if other.lower() == name.lower()), None)


def unused_name(pymol: Any, stem: str) -> str:
    stem = stem[:200]
    candidates = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    return next(name for name in candidates if not existing(pymol, name))


def claim_name(pymol: Any, wanted: str, default: str, group_allowed: bool = False) -> str:
    if not wanted:
        return unused_name(pymol, default)
    if pymol.get_legal_name(wanted) != wanted or len(wanted) > 200 or wanted.lower() == GROUP:
        raise PackposeError(
            f"{wanted!r} cannot name an object: use letters, digits and _, and no reserved word"
        )
    taken = existing(pymol, wanted)
    if taken and not (pymol.get_type(taken) == "object:group" if group_allowed else is_result(pymol, taken)):
        raise PackposeError(f"the name {taken} is taken by something that is not a packpose result")
    return wanted


def companion_name(pymol: Any, name: str, suffix: str) -> str:
    """A free name for a result's legend or the like, after deleting the one that it had."""
    if (earlier := existing(pymol, name + suffix)) and pymol.get_type(earlier) == _COMPANION_TYPES[suffix]:
        pymol.delete(earlier)
    return unused_name(pymol, name + suffix)


def extra_name(pymol: Any, wanted: str) -> str:
    """For an object that goes with a result: it replaces its earlier self, and gives way to anything else."""
    return wanted if is_result(pymol, wanted) else unused_name(pymol, wanted)


@contextmanager
def new_result(pymol: Any, name: str) -> Iterator[str]:
    """Yield a scratch name to build an object under. It takes the place of `name` only once it is whole."""
    with scratch_name(pymol) as draft:
        yield draft
        if earlier := existing(pymol, name):
            claim_name(pymol, name, name)
            pymol.delete(earlier)
            for suffix in _COMPANION_TYPES:
                companion_name(pymol, name, suffix)
        pymol.alter(whole(draft), "custom = mark", space={"mark": f"packpose:{name}:{uuid4().hex[:8]}"})
        pymol.set_name(draft, name)
    add_to_group(pymol, name)
    pymol.enable(name)


@contextmanager
def scratch_name(pymol: Any) -> Iterator[str]:
    name = f"_packpose_{next(_SCRATCH_NUMBERS)}"
    try:
        yield name
    finally:
        pymol.delete(name)


def copy_object(pymol: Any, target: str, source: str) -> None:
    """Unlike `create` it keeps the atoms' order. It has no `quiet`, and would print the scratch name."""
    pymol.feedback("push")
    try:
        pymol.feedback("disable", "executive", "actions")
        pymol.copy(target, source, zoom=0)
    finally:
        pymol.feedback("pop")


def add_to_group(pymol: Any, name: str, group: str = GROUP) -> None:
    if not existing(pymol, group) or pymol.get_type(group) == "object:group":
        pymol.group(group, name, "add")
        pymol.group(group, action="open")
        pymol.enable(group)
