"""The commands that superpose, and that show a superposition."""

from typing import Any

from pymol import cmd

from packpose.engine.superposition.options import ATOM_SETS, METHODS
from packpose.plugin.host import Host
from packpose.plugin.view_names import SUPERPOSITION_EXTRAS, SUPERPOSITION_VIEWS

from .running import HERE, OBJECT, SELECTION, Number, choices, run


@cmd.extendaa(SELECTION, OBJECT, choices(METHODS), choices(ATOM_SETS))
def theseus_pp(
    selection: str = "all",
    name: str = "",
    method: str = "map",
    atoms: str = "ca",
    states: str = "",
    reference: Number = 0,
    alignment: str = "",
    extras: str = "",
    seed: Number = 0,
    table: str = "",
    report: str = "",
    quiet: Number = 0,
    _self: Any = cmd,
    _host: Host = HERE,
) -> str:
    """
    DESCRIPTION

        Superposes the states of one or more objects with a Bayesian model that
        discounts floppy parts and bad models. The result is a new object, coloured
        by each residue's variance (in square angstroms, stored in b).

    USAGE

        theseus_pp [ selection [, name [, method [, atoms ]]]]

    ARGUMENTS

        selection = str: the residues to fit on; whole objects move. A PDB code is
        fetched if it is not loaded {default: all}

        name = str: the new object; it may replace only an earlier packpose result
        {default: the input's name and _theseus}

        method = map, posterior, least_squares or paper {default: map}

        atoms = ca, backbone, heavy or all: which of the selected atoms to fit.
        In nucleic acids ca means C1', or else P {default: ca}

        states = str: only these, such as 1+3+5-10, counted through all the objects

    reference = int or str: the state or object that stays in place {default: the first}

        alignment = str: an alignment object, or a FASTA, A2M or Clustal file, that
        pairs the residues of different objects {default: by their sequences}

        extras = str: any of mean, core, domains and motion, joined by +

        seed = int: for posterior {default: 0}

        table = str: a CSV file to write, with a row per residue

        report = str: a folder to write all statistics and plots into

    EXAMPLE

        theseus_pp 2YS9
        theseus_pp 1aaf, method=posterior, extras=core+domains
        theseus_pp kinase_*, reference=kinase_apo

    SEE ALSO

        theseus_view, intra_fit
    """
    return run("superposing.superpose", **locals())


@cmd.extendaa(OBJECT, choices(SUPERPOSITION_VIEWS + SUPERPOSITION_EXTRAS))
def theseus_view(
    name: str = "", show: str = "ensemble", quiet: Number = 0, _self: Any = cmd, _host: Host = HERE
) -> str:
    """
    DESCRIPTION

        Chooses how a superposition is shown, or adds to it.

    ARGUMENTS

        name = str: the superposition {default: the newest}

        show = ensemble; putty, on the most typical state; side_by_side with least
        squares; or one of theseus_pp's extras: mean, core, domains, motion

    EXAMPLE

        theseus_view show=side_by_side
    """
    return run("superposed_views.view", **locals())
