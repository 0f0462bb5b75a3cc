"""Says what to install, where PyMOL got the plugin from a zip and not from pip."""

import sys
from importlib.util import find_spec

REQUIREMENTS = {
    "biotite": "biotite>=1.2",
    "e3nn": "e3nn>=0.5",
    "gemmi": "gemmi>=0.7.5",
    "matplotlib": "matplotlib>=3.7",
    "numpy": "numpy>=1.26",
    "pyro": "pyro-ppl>=1.9",
    "safetensors": "safetensors>=0.4",
    "scipy": "scipy>=1.11",
    "torch": "torch>=2.13",
    "tqdm": "tqdm>=4.60",
}


def install_hint() -> str | None:
    """None if nothing is missing."""
    missing = [module for module in REQUIREMENTS if not find_spec(module)]
    if not missing:
        return None
    wanted = " ".join(f'"{REQUIREMENTS[module]}"' for module in missing)
    return (
        f"packpose needs {', '.join(missing)}. Run this in a terminal, then restart PyMOL:\n\n"
        f'"{sys.executable}" -m pip install {wanted}'
    )
