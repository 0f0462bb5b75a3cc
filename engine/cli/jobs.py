"""What each subcommand does with its files."""

from argparse import Namespace
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from packpose import engine
from packpose.engine.errors import PackposeError
from packpose.engine.formats import parse_name
from packpose.engine.packing.options import PackOptions
from packpose.engine.progress import Progress
from packpose.engine.superposition.options import SuperposeOptions

from .batch import Job
from .tasks import Task, find_files, one_task, task_per_file


def plan(arguments: Namespace) -> tuple[Job, list[Task]]:
    inputs = arguments.inputs
    files, has_folder = find_files(inputs), any(path.is_dir() for path in inputs)
    # The job travels with every task, so it leaves the list of all inputs behind.
    settings = Namespace(**vars(arguments) | {"inputs": None})
    if arguments.command == "pack":
        separately = has_folder or len(files) > 1
        job = partial(_pack, settings, _options(PackOptions, arguments))
    else:
        separately = has_folder and any(map(_is_ensemble, files))
        name = inputs[0].resolve().name if has_folder and len(inputs) == 1 and not separately else None
        options = _options(SuperposeOptions, arguments) | {"name": name}
        job = partial(_superpose, settings, options, separately)
    return job, task_per_file(files, arguments.output) if separately else [one_task(files, arguments.output)]


def _pack(arguments: Namespace, options: dict[str, Any], task: Task, progress: Progress) -> list[str]:
    structure = engine.read_structure(task.inputs[0])  # before torch loads, so that a bad file fails at once
    scope = {
        name: getattr(arguments, name) for name in ("residues", "keep", "interface", "between", "mutations")
    }
    return _deliver(engine.pack(structure, progress=progress, **scope, **options), arguments, task)


def _superpose(
    arguments: Namespace, options: dict[str, Any], separately: bool, task: Task, progress: Progress
) -> list[str]:
    result = engine.superpose(
        task.inputs, residues=arguments.residues, alignment=arguments.alignment, progress=progress, **options
    )
    if arguments.report:  # first, since a task with an output counts as done
        from packpose.engine.superposition.report import write_report

        folder = arguments.report / result.name if separately else arguments.report
        write_report(result, folder, ".cif" if parse_name(task.output).is_cif else ".pdb")
    return _deliver(result, arguments, task)


def _deliver(result: "engine.Packing | engine.Superposition", arguments: Namespace, task: Task) -> list[str]:
    result.write(task.output, variance_as_b=arguments.b_column == "variance")
    if task.table:
        engine.write_table(result.rows(), task.table)
    first, *rest = result.summary()
    return [f"{task.output}: {first}", *rest]


def _options(kind: type, arguments: Namespace) -> dict[str, Any]:
    """Checked here, so that a bad value fails once and not for every file."""
    return vars(kind(**{field.name: getattr(arguments, field.name) for field in fields(kind)}))


def _is_ensemble(path: Path) -> bool:
    try:
        return len(engine.read_structure(path).models) > 1
    except PackposeError:
        return False  # its own task will report it
