"""Where a command runs the engine and says what it did. The dialog puts its own in place of this one."""

from dataclasses import fields
from typing import Any

from packpose import engine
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


class Host:
    def call(self, function: str, **arguments: Any) -> Any:
        return getattr(engine, function)(**arguments)

    def say(self, lines: list[str]) -> None:
        for line in lines:
            print(f" {line}")


def typed(name: str, value: object, kind: Any) -> Any:
    """An argument as `bool`, `int` or `str`, from the text that PyMOL passes."""
    try:
        return _TRUTH[str(value).lower()] if kind is bool else kind(value)
    except (KeyError, ValueError):
        raise PackposeError(
            f"{name} must be {'0 or 1' if kind is bool else 'a whole number'}, not {value!r}"
        ) from None


def typed_options(options: type, given: dict[str, Any]) -> dict[str, Any]:
    """The checked fields of an options class."""
    kinds = {field.name: type(field.default) for field in fields(options)}
    return vars(options(**{name: typed(name, value, kinds[name]) for name, value in given.items()}))
