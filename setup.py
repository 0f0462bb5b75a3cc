"""Maps the three source folders into the packpose namespace; pyproject.toml has the rest."""

from setuptools import find_packages, setup

LAYERS = ["rotamers", "engine", "plugin"]
SOURCES = find_packages(include=[f"{layer}*" for layer in LAYERS])

setup(
    packages=[*(f"packpose.{name}" for name in SOURCES), "pmg_tk.startup.packpose_menu"],
    package_dir={f"packpose.{layer}": layer for layer in LAYERS},
    package_data={"": ["*.npz", "*.safetensors", "NOTICE", "py.typed"]},
)
