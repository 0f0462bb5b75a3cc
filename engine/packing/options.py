"""The packer's settings. Light to import, so that interfaces can offer and check them at once."""

from dataclasses import dataclass

from packpose.engine.errors import PackposeError, require_choice, require_range

HIGHEST_EFFORT = 3
MOST_SAMPLES = 1000
METHODS = ("distribution", "paper")
WATERS = ("avoid", "ignore")
DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class PackOptions:
    method: str = "distribution"
    """`paper` is the published read-out: two predicted atoms, and the library rotamer nearest to them."""
    relax: bool = True
    """Relax within the rotamer's well and resolve clashes. False gives the library's exact angles."""
    effort: int = 2
    """Passes in which the network looks at atoms. 0 is a draft from the backbone alone."""
    with_partner: bool = True
    """False packs each side of an interface as if the other were not there."""
    samples: int = 0
    """Draw this many packings of each model, instead of giving the likeliest."""
    seed: int = 0
    waters: str = "avoid"
    """`avoid` lets waters weigh lightly against a side chain that overlaps them; or `ignore`."""
    check_input: bool = False
    """Also rate the input's own side chains, to find likely modelling errors."""
    device: str = "auto"

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        if self.method == "paper" and self.samples:
            raise PackposeError("the paper's method gives one packing, so it cannot draw samples")
        require_range("effort", self.effort, 0, HIGHEST_EFFORT)
        require_range("samples", self.samples, 0, MOST_SAMPLES)
        require_range("seed", self.seed, 0, 2**31 - 1)
        require_choice("waters", self.waters, WATERS)
        require_choice("device", self.device, DEVICES)
