"""The commands that pack, and that work on a packing."""

from typing import Any

from pymol import cmd

from packpose.plugin.host import Host
from packpose.plugin.view_names import PACKING_COLOURS, PACKING_VIEWS

from .running import HERE, OBJECT, SELECTION, Number, choices, run


@cmd.extendaa(SELECTION, SELECTION, OBJECT, SELECTION)
def pack_interface(
    selection: str = "all",
    partner: str = "",
    name: str = "",
    context: str = "",
    relax: Number = 1,
    effort: Number = 2,
    with_partner: Number = 1,
    binding: Number = 0,
    samples: Number = 0,
    seed: Number = 0,
    check_input: Number = 0,
    waters: str = "avoid",
    method: str = "distribution",
    device: str = "auto",
    table: str = "",
    quiet: Number = 0,
    _self: Any = cmd,
    _host: Host = HERE,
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

        binding = 0/1: also pack without the partner, and name the side chains that
    binding moves or locks {default: 0}

    The other arguments are those of pack_sidechains.

    EXAMPLE

        pack_interface 1avx
        pack_interface chain H+L, chain A, name=epitope

    SEE ALSO

        pack_sidechains, pack_view, pack_rotamer
    """
    return run("packing.interface", **locals())


@cmd.extendaa(SELECTION, OBJECT, SELECTION)
def pack_sidechains(
    selection: str = "all",
    name: str = "",
    context: str = "",
    relax: Number = 1,
    effort: Number = 2,
    samples: Number = 0,
    seed: Number = 0,
    check_input: Number = 0,
    waters: str = "avoid",
    method: str = "distribution",
    device: str = "auto",
    table: str = "",
    quiet: Number = 0,
    _self: Any = cmd,
    _host: Host = HERE,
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

        check_input = 0/1: also name the input's side chains that the network finds
    unlikely, as candidates for modelling errors {default: 0}

    waters = avoid or ignore {default: avoid}

        method = distribution, or paper for the published read-out {default: distribution}

        device = auto, cpu or cuda {default: auto}

        table = str: a CSV file to write, with a row per residue

    EXAMPLE

        pack_sidechains byres 1hpv within 6 of organic
        pack_sidechains model_1, context=ligand, samples=10

    SEE ALSO

        pack_interface, pack_mutation, pack_view
    """
    return run("packing.sidechains", **locals())


@cmd.extendaa(SELECTION, cmd.auto_arg[0]["fragment"], OBJECT, SELECTION)
def pack_mutation(
    selection: str,
    residue: str,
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
    _host: Host = HERE,
) -> str:
    """
    DESCRIPTION

        Builds other amino acids at the selected residues, and repacks their
        neighbours, in a new object. The backbone stays as it is.

    USAGE

        pack_mutation selection, residue [, name ]

    ARGUMENTS

        selection = str: the residues to change

        residue = str: the new type, such as TRP or W; or one for each selected
        residue, in order and joined by +

        The other arguments are those of pack_sidechains.

    EXAMPLE

        pack_mutation chain B and resi 563, TRP
        pack_mutation chain B and resi 563+565, LYS+ALA
    """
    return run("packing.mutation", **locals())


@cmd.extendaa(SELECTION)
def pack_rotamer(
    selection: str, number: Number = 0, quiet: Number = 0, _self: Any = cmd, _host: Host = HERE
) -> str:
    """
    DESCRIPTION

        Gives one residue of a packing another of its likely rotamers, and repacks
        the rest around it. Without a number, lists them.

    EXAMPLE

        pack_rotamer 1avx_packed and chain B and resi 565
        pack_rotamer 1avx_packed and chain B and resi 565, 2

    SEE ALSO

        pack_undo
    """
    return run("editing.rotamer", **locals())


@cmd.extendaa(OBJECT)
def pack_undo(name: str = "", quiet: Number = 0, _self: Any = cmd, _host: Host = HERE) -> str:
    """
    DESCRIPTION

        Takes back the last pack_rotamer in a packing {default: the newest}.

    EXAMPLE

        pack_undo 1avx_packed
    """
    return run("editing.undo", **locals())


@cmd.extendaa(OBJECT, choices(PACKING_VIEWS), choices(PACKING_COLOURS))
def pack_view(
    name: str = "", show: str = "", color: str = "", quiet: Number = 0, _self: Any = cmd, _host: Host = HERE
) -> str:
    """
    DESCRIPTION

        Chooses what a packing shows, and what it is coloured by. Its b stays the variance.

    ARGUMENTS

        name = str: the packing {default: the newest}

        show = both, after, before, side_by_side, or flip between before and after

        color = variance, probability, or change from the input

    EXAMPLE

        pack_view show=side_by_side, color=change
    """
    return run("packed_views.view", **locals())
