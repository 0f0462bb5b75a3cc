"""One run of the engine, split where the dialog hands it to a worker."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from packpose.engine.errors import PackposeError

_TRUTH = {
    "1": True,
    "on": True,
    "yes": True,
    "true": True,
    "0": False,
    "off": False,
    "no": False,
    "false": False,
}


@dataclass(frozen=True)
class Job:
    """Jobs come from context managers, which undo what preparing did if the job fails."""

    function: str  # of packpose.engine
    arguments: dict[str, Any]
    finish: Callable[[Any], tuple[str, list[str]]]  # shows the result; gives its name and a summary


def typed_options(kind: type, given: dict[str, Any]) -> dict[str, Any]:
    """The fields of an options class, from the text that PyMOL passes."""
    types: dict[str, Any] = {field.name: type(field.default) for field in fields(kind)}
    options = {}
    for name, value in given.items():
        try:
            options[name] = _TRUTH[str(value).lower()] if types[name] is bool else types[name](value)
        except (KeyError, ValueError):
            wanted = "0 or 1" if types[name] is bool else "a whole number"
            raise PackposeError(f"{name} must be {wanted}, not {value!r}") from None
    return vars(kind(**options))
