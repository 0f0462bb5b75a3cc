"""The command line's options."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from packpose.engine.packing.options import DEVICES, HIGHEST_EFFORT, WATERS, PackOptions
from packpose.engine.packing.options import METHODS as PACKING_METHODS
from packpose.engine.superposition.options import ATOM_SETS, METHODS, SuperposeOptions

RANGES = "RANGES are chains and residue ranges, such as H,L/1-107,A/52A"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "packpose", description="Pack side chains and superpose ensembles, with uncertainty."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    _add_pack(_command(commands.add_parser("pack", help="rebuild side chains", epilog=RANGES)))
    _add_superpose(_command(commands.add_parser("superpose", help="superpose models", epilog=RANGES)))
    return parser


def _command(parser: ArgumentParser) -> ArgumentParser:
    add = parser.add_argument
    add(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="PDB or mmCIF files, gzipped or not, or folders"
    )
    add(
        "-o", "--output", required=True, type=Path, metavar="OUT", help="a file for one result, else a folder"
    )
    add("--table", type=Path, metavar="CSV", help="write one row per residue")
    add("--b-column", choices=("input", "variance"), default="input", help="what to write as B-factors")
    add("-q", "--quiet", action="store_true", help="print nothing but failures")

    batch = parser.add_argument_group("many files")
    batch.add_argument(
        "--skip-done", action="store_true", help="skip files whose output is newer than they are"
    )
    add = batch.add_mutually_exclusive_group().add_argument
    add("-j", "--jobs", type=_positive, metavar="N", help="files at a time (default: one per core)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    return parser


def _add_pack(parser: ArgumentParser) -> None:
    parser.description = "Rebuild the side chains of every model, each file on its own."
    add = parser.add_argument_group("which residues (default: all)").add_argument
    add("--interface", action="store_true", help="those within 5 Å of another polymer chain")
    add(
        "--between",
        type=_two_sides,
        metavar="RANGES:RANGES",
        help="the interface of two sides, such as H,L:A",
    )
    add("--residues", default=True, metavar="RANGES", help="only these")
    add("--keep", default=False, metavar="RANGES", help="not these")
    add(
        "--mutate",
        dest="mutations",
        action="append",
        default=[],
        type=_mutation,
        metavar="RANGES=TYPE",
        help="such as A/52=TRP, repeated for other types; packs those residues and their neighbours",
    )

    add = parser.add_argument_group("how").add_argument
    add("--method", choices=PACKING_METHODS, help="paper is the published read-out (default: %(default)s)")
    add("--relax", type=int, choices=(0, 1), help="0 gives the library's exact angles (default: 1)")
    add("--effort", type=int, choices=range(HIGHEST_EFFORT + 1), help="0 is fastest (default: %(default)s)")
    add(
        "--without-partner",
        dest="with_partner",
        action="store_false",
        help="pack each side of the interface alone",
    )
    add("--samples", type=int, metavar="N", help="draw N packings, as models")
    add("--seed", type=int, help="for --samples (default: %(default)s)")
    add(
        "--check-input",
        action="store_true",
        help="also rate the input's side chains, and name the unlikely ones",
    )
    add("--waters", choices=WATERS, help="(default: %(default)s)")
    add("--device", choices=DEVICES, help="auto takes CUDA if present (default: %(default)s)")
    parser.set_defaults(**vars(PackOptions()))


def _add_superpose(parser: ArgumentParser) -> None:
    parser.description = (
        "Superpose all models of the inputs into one file. "
        "In a folder of multi-model files, each is done on its own."
    )
    add = parser.add_argument
    add("--method", choices=METHODS, help="(default: %(default)s)")
    add(
        "--atoms",
        choices=ATOM_SETS,
        help="the atoms to fit; ca means C1' or P in nucleic acids (default: ca)",
    )
    add("--residues", default=True, metavar="RANGES", help="fit only these")
    add("--models", metavar="NUMBERS", help="only these, such as 1,3,5-10, counted through all inputs")
    add(
        "--reference",
        type=int,
        metavar="N",
        help="the model that stays in place (default: the first)",
    )
    add(
        "--alignment",
        type=Path,
        metavar="FILE",
        help="FASTA, A2M or Clustal, to pair the residues of homologues",
    )
    add(
        "--report", type=Path, metavar="FOLDER", help="write statistics, the mean, domains, motions and plots"
    )
    add("--seed", type=int, help="for posterior (default: %(default)s)")
    parser.set_defaults(**vars(SuperposeOptions()))


def _two_sides(text: str) -> tuple[str, str]:
    first, _, second = text.partition(":")
    if not first or not second or ":" in second:
        raise ArgumentTypeError(f"{text!r} is not two sides with a colon between them, such as H,L:A")
    return first, second


def _mutation(text: str) -> tuple[str, str]:
    residues, _, name = text.rpartition("=")
    if not residues:
        raise ArgumentTypeError(f"{text!r} is not residues and their new type, such as A/52=TRP")
    return residues, name


def _positive(text: str) -> int:
    if not text.isdigit() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)
