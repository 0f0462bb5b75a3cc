"""`make demo`: packs a complex and superposes an NMR ensemble in PyMOL, and writes pictures to demo/."""

from pathlib import Path

from pymol import cmd

from packpose.plugin import pack_interface, theseus_pp

OUTPUT = Path("demo")
DEBIAN_ENSEMBLE = Path("/usr/share/doc/theseus/examples/1adz.pdb.gz")


def save_picture(name: str) -> None:
    OUTPUT.mkdir(exist_ok=True)
    cmd.bg_color("white")
    cmd.set("opaque_background", 1)
    cmd.set("ray_shadows", 0)
    cmd.png(str(OUTPUT / f"{name}.png"), 1000, 750, ray=1, quiet=0)
    cmd.save(str(OUTPUT / f"{name}.pse"))
    cmd.reinitialize()


# Two subunits of a heat-labile enterotoxin, which comes with PyMOL.
cmd.load(cmd.exp_path("$PYMOL_DATA/demo/1tii.pdb"), "toxin")
cmd.remove("not chain D+E or solvent")
packed = pack_interface("toxin")
cmd.color("grey90", "toxin and chain D")
cmd.color("palegreen", "toxin and chain E")
cmd.set("cartoon_transparency", 0.6, "toxin")
cmd.orient(f"{packed} and rep sticks")
save_picture("interface")

# A Kunitz domain in 30 states. `theseus_pp` fetches it where Debian's copy is missing.
if DEBIAN_ENSEMBLE.exists():
    cmd.load(str(DEBIAN_ENSEMBLE), "1ADZ")
superposed = theseus_pp("1ADZ")
cmd.disable("1ADZ")
cmd.orient(superposed)
cmd.zoom(f"{superposed} and name CA", state=0)
save_picture("ensemble")
