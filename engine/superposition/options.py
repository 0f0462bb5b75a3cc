"""The superposer's settings. Light to import, so that interfaces can offer and check them at once."""

from dataclasses import dataclass

from packpose.engine.errors import require_choice, require_range

METHODS = ("map", "posterior", "least_squares", "paper")
ATOM_SETS = ("ca", "backbone", "heavy", "all")


@dataclass(frozen=True)
class SuperposeOptions:
    method: str = "map"
    atoms: str = "ca"
    """`ca` means C1' in nucleic acids, or else P. `all` adds hydrogens and ligands to `heavy`."""
    models: str = ""
    """Such as `1,3,5-10`, counted from 1 through all inputs. The others are left out. Empty means all."""
    reference: int = 0
    """The model that stays where it is, counted in the same way. 0 means the first that takes part."""
    seed: int = 0
    """For `posterior` and `paper`; the other methods draw no random numbers."""

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        require_choice("atoms", self.atoms, ATOM_SETS)
        require_range("seed", self.seed, 0, 2**31 - 1)
