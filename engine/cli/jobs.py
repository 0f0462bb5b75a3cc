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

from .batch import Job, Outcome, Task, find_files, one_task, task_per_file


def plan(arguments: Namespace) -> tuple[Job, list[Task]]:
    files, has_folder = find_files(arguments.inputs), any(path.is_dir() for path in arguments.inputs)
    if arguments.command == "pack":
        job = partial(_pack, arguments, _options(PackOptions, arguments))
        separately = has_folder or len(files) > 1
    else:
        separately = has_folder and any(map(_is_ensemble, files))
        job = partial(_superpose, arguments, _options(SuperposeOptions, arguments), separately)
    return job, task_per_file(files, arguments.output) if separately else [one_task(files, arguments.output)]


def _pack(arguments: Namespace, options: dict[str, Any], task: Task, progress: Progress) -> Outcome:
    structure = engine.read_structure(task.inputs[0])  # before torch loads, so that a bad file fails at once
    scope = {
        name: getattr(arguments, name) for name in ("residues", "keep", "interface", "between", "mutations")
    }
    return _deliver(engine.pack(structure, progress=progress, **scope, **options), arguments, task)


def _superpose(
    arguments: Namespace, options: dict[str, Any], separately: bool, task: Task, progress: Progress
) -> Outcome:
    is_folder = len(arguments.inputs) == 1 and arguments.inputs[0].is_dir() and not separately
    result = engine.superpose(
        task.inputs,
        residues=arguments.residues,
        alignment=arguments.alignment,
        name=arguments.inputs[0].resolve().name if is_folder else None,
        progress=progress,
        **options,
    )
    outcome = _deliver(result, arguments, task)
    if arguments.report:
        from packpose.engine.superposition.report import write_report

        folder = arguments.report / result.name if separately else arguments.report
        write_report(result, folder, ".cif" if parse_name(task.output).is_cif else ".pdb")
    return outcome


def _deliver(result: "engine.Packing | engine.Superposition", arguments: Namespace, task: Task) -> Outcome:
    result.write(task.output, variance_as_b=arguments.b_column == "variance")
    first, *rest = result.summary()
    return Outcome([f"{task.output}: {first}", *rest], list(result.rows()) if arguments.table else [])


def _options(kind: type, arguments: Namespace) -> dict[str, Any]:
    """Checked here, so that a bad value fails once and not for every file."""
    return vars(kind(**{field.name: getattr(arguments, field.name) for field in fields(kind)}))


def _is_ensemble(path: Path) -> bool:
    try:
        return len(engine.read_structure(path).models) > 1
    except PackposeError:
        return False  # its own task will report it
