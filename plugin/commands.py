"""The PyMOL commands. Their docstrings are their `help` text."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from pymol import CmdException, cmd

from packpose import engine
from packpose.engine.errors import PackposeError
from packpose.engine.superposition.options import ATOM_SETS, METHODS

if TYPE_CHECKING:
    from .job import Job

Number = int | str  # typed commands pass all arguments as text

_SELECTION = cmd.auto_arg[0]["zoom"]
_OBJECT = [cmd.object_sc, "name", ", "]


@cmd.extendaa(_SELECTION, _SELECTION, _OBJECT, _SELECTION)
def pack_interface(
    selection: str = "all",
    partner: str = "",
    name: str = "",
    context: str = "",
    relax: Number = 1,
    effort: Number = 2,
    with_partner: Number = 1,
    samples: Number = 0,
    seed: Number = 0,
    waters: str = "avoid",
    method: str = "distribution",
    device: str = "auto",
    table: str = "",
    quiet: Number = 0,
    _self: Any = cmd,
) -> str:
    """
    DESCRIPTION

        Rebuilds the side chains on both sides of an interface, in a new object
        that is coloured by their variance (in square angstroms, stored in b).
        An interface residue has a heavy atom within 5 angstroms of the partner.

    USAGE

        pack_interface [ selection [, partner [, name ]]]

    ARGUMENTS

        selection = str: one side; without a partner, the chains whose interfaces
        are packed {default: all}

        partner = str: the other side

        name = str: the new object; it may replace only an earlier packpose result
        {default: the input's name and _packed}

        with_partner = 0/1: 0 packs each side as if it were alone {default: 1}

        The other arguments are those of pack_sidechains.

    EXAMPLE

        pack_interface 1avx
        pack_interface chain H+L, chain A, name=epitope

    SEE ALSO

        pack_sidechains, theseus_pp
    """
    arguments = dict(locals())
    from .packing import interface_job

    return _run(interface_job, **arguments)


@cmd.extendaa(_SELECTION, _OBJECT, _SELECTION)
def pack_sidechains(
    selection: str = "all",
    name: str = "",
    context: str = "",
    relax: Number = 1,
    effort: Number = 2,
    samples: Number = 0,
    seed: Number = 0,
    waters: str = "avoid",
    method: str = "distribution",
    device: str = "auto",
    table: str = "",
    quiet: Number = 0,
    _self: Any = cmd,
) -> str:
    """
    DESCRIPTION

        Rebuilds the side chains of the selected residues in every state, in a new
        object that is coloured by their variance (in square angstroms, stored in b).
        The rest of each selected object stays fixed, and the packer sees it.

    USAGE

        pack_sidechains [ selection [, name ]]

    ARGUMENTS

        selection = str: the residues to pack {default: all}

        name = str: the new object; it may replace only an earlier packpose result
        {default: the input's name and _packed}

        context = str: atoms of other objects to see, such as a ligand

        relax = 0/1: 0 gives the Dunbrack library's exact angles {default: 1}

        effort = 0 to 3: passes of the network; 0 is a quick draft {default: 2}

        samples = int: draw this many packings, as states {default: 0, the likeliest}

        seed = int: for samples {default: 0}

        waters = avoid or ignore {default: avoid}

        method = distribution, or paper for the published read-out {default: distribution}

        device = auto, cpu or cuda {default: auto}

        table = str: a CSV file to write, with a row per residue

    EXAMPLE

        pack_sidechains byres 1hpv within 6 of organic
        pack_sidechains model_1, context=ligand, samples=10

    SEE ALSO

        pack_interface, theseus_pp
    """
    arguments = dict(locals())
    from .packing import sidechains_job

    return _run(sidechains_job, **arguments)


@cmd.extendaa(
    _SELECTION, _OBJECT, [cmd.Shortcut(METHODS), "method", ", "], [cmd.Shortcut(ATOM_SETS), "atoms", ", "]
)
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

        intra_fit, pack_interface
    """
    arguments = dict(locals())
    from .superposing import superposition_job

    return _run(superposition_job, **arguments)


def _run(
    prepare: Callable[..., AbstractContextManager["Job"]], quiet: Number, _self: Any, **arguments: Any
) -> str:
    """Returns the name of the new object, or of their group."""
    try:
        with prepare(_self, **arguments) as job:
            name, summary = job.finish(getattr(engine, job.function)(**job.arguments))
    except PackposeError as error:
        raise CmdException(str(error)) from None
    if str(quiet) in ("0", "False"):
        print("\n".join(f" {line}" for line in summary))
    return name
