"""The command that writes a result's table or plot."""

from typing import Any

from pymol import cmd

from packpose.plugin.host import Host

from .running import HERE, OBJECT, Number, run


@cmd.extendaa(None, OBJECT)
def packpose_save(
    filename: str, name: str = "", quiet: Number = 0, _self: Any = cmd, _host: Host = HERE
) -> str:
    """
    DESCRIPTION

        Writes the table of a result {default: the newest} as .csv, or the plot of a
        superposition as .png or .svg.

    EXAMPLE

        packpose_save residues.csv, 1avx_packed
    """
    return run("saving.save", **locals())
