"""Everything that the dialog does is a command, which it also logs."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from pymol.Qt import QtCore

Signal = getattr(QtCore, "Signal", None) or QtCore.pyqtSignal

_NOT_FOR_THE_COMMAND_LINE = re.compile(r"[,;=#'\\\n]")


@dataclass(frozen=True)
class Request:
    command: Callable[..., str]
    arguments: dict[str, Any]

    def as_text(self) -> str:
        """The line of a script that does the same, without the arguments that are at their defaults."""
        parameters, command = inspect.signature(self.command).parameters, self.command.__name__
        given = {name: self.arguments[name] for name in parameters if name in self.arguments}
        given = {n: value for n, value in given.items() if value != parameters[n].default or n == "selection"}
        if any(_NOT_FOR_THE_COMMAND_LINE.search(str(value)) for value in given.values()):
            return f"/cmd.keyword[{command!r}][0](**{given!r})"
        leading = list(takewhile(given.__contains__, parameters))[:2]
        words = [str(value) if name in leading else f"{name}={value}" for name, value in given.items()]
        return f"{command} {', '.join(words)}"
