"""What all commands share: completion, and the way from a command to its code."""

from importlib import import_module
from typing import Any

from pymol import CmdException, cmd

from packpose.engine.errors import PackposeError
from packpose.plugin.host import Host, typed
from packpose.plugin.requirements import install_hint

Number = int | str  # typed commands pass all arguments as text

HERE = Host()
SELECTION = cmd.auto_arg[0]["zoom"]
OBJECT = [cmd.object_sc, "name", ", "]


def choices(words: tuple[str, ...]) -> list:
    return [cmd.Shortcut(words), "choice", ", "]


def run(where: str, quiet: Number, _self: Any, _host: Host, **arguments: Any) -> str:
    """Call `module.function` of the plugin, which loads only now. Returns the name of the result."""
    module, function = where.split(".")
    try:
        is_quiet = typed("quiet", quiet, bool)
        name, lines = getattr(import_module(f"packpose.plugin.{module}"), function)(_self, _host, **arguments)
    except PackposeError as error:
        raise CmdException(str(error)) from None
    except ModuleNotFoundError as error:
        raise CmdException(install_hint() or str(error)) from None
    if not is_quiet:
        _host.say(lines)
    return name
