"""The layout, the wheel and the documentation's examples."""

import ast
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import requires
from pathlib import Path

import numpy as np
import pytest
from samples import simulate_ensemble

from packpose.engine.files import write_structure
from packpose.plugin.requirements import REQUIREMENTS

ROOT = Path(__file__).parent.parent
GUI = ("pymol", "pmg_tk", "chempy", "PyQt", "PySide")
FORBIDDEN = {
    "rotamers": ("packpose.engine", "packpose.plugin", "training", "benchmarks", *GUI),
    "engine": ("packpose.plugin", "training", "benchmarks", *GUI),
    "plugin": ("training", "benchmarks", "torch", "pyro", "PyQt", "PySide"),
    "training": ("packpose.plugin", "benchmarks"),
    "benchmarks": ("training",),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (
                "." * node.level + f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names
            )


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_imports_point_one_way(layer):
    found = [(path, name) for path in (ROOT / layer).rglob("*.py") for name in imports(path)]
    assert found and not [(path, name) for path, name in found if name.startswith((*FORBIDDEN[layer], ".."))]


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("from packpose.engine.cli import build_parser; build_parser()", "numpy"),
        ("import packpose.plugin", "torch scipy gemmi"),
        ("from packpose.engine import superpose", "torch scipy biotite matplotlib"),
        ("from packpose.engine import pack; pack(sys.argv[1])", "e3nn pyro biotite matplotlib"),
    ],
)
def test_slow_imports_wait_until_needed(dimer_file, statement, unwanted):
    script = f"import sys; {statement}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script, dimer_file], capture_output=True, text=True, check=True
    ).stdout
    assert not set(unwanted.split()) & set(loaded.split())


def test_the_install_hint_knows_every_requirement():
    declared = [line for line in requires("packpose") if "extra ==" not in line]
    assert sorted(REQUIREMENTS.values()) == sorted(declared)


def test_the_wheel_has_everything_and_no_stray_names(tmp_path):
    ignored = shutil.ignore_patterns(".*", "runs", "build", "demo", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source],
        capture_output=True,
        check=True,
    )
    names = {
        name for name in zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist() if ".dist-info/" not in name
    }
    files = [
        path.relative_to(source)
        for layer in ("rotamers", "engine", "plugin")
        for path in (source / layer).rglob("*")
    ]
    expected = {f"packpose/{path.as_posix()}" for path in files if (source / path).is_file()}
    assert names == expected | {"pmg_tk/startup/packpose_menu/__init__.py"}


@pytest.mark.parametrize(
    "page",
    [p for p in sorted(ROOT.glob("docs/*.md")) if "```python" in p.read_text("utf-8")],
    ids=lambda p: p.name,
)
def test_python_examples_run(page, dimer_file, monomer, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(dimer_file, "complex.pdb")
    write_structure(simulate_ensemble(monomer, 5, np.random.default_rng(0))[0], "ensemble.pdb")
    for example in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        exec(example, {})
        assert capsys.readouterr().out
