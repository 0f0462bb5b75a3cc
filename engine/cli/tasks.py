"""Which files a command works on, and where their outputs go."""

import re
from dataclasses import dataclass
from pathlib import Path

from packpose.engine.errors import PackposeError
from packpose.engine.formats import is_structure_file, parse_name

_REPORT_FILE = re.compile(r"(mean|typical|component\d|domain\d+)\.(pdb|cif)")


@dataclass(frozen=True)
class Task:
    inputs: list[Path]
    output: Path
    table: Path | None = None  # its own piece of the batch's table

    @property
    def is_done(self) -> bool:
        """Whether it has written all that it should since its inputs last changed."""
        in_order = [self.output, *([self.table] if self.table else [])]
        try:
            times = [max(file.stat().st_mtime_ns for file in self.inputs)]
            times += [path.stat().st_mtime_ns for path in in_order]
        except OSError:
            return False
        return times == sorted(times)


def find_files(inputs: list[Path]) -> list[Path]:
    """Files as given, and the structure files directly inside folders."""
    files = []
    for path in inputs:
        if not path.exists():
            raise PackposeError(f"{path}: no such file or folder")
        if not path.is_dir():
            files.append(path)
            continue
        inside = [p for p in sorted(path.iterdir()) if is_structure_file(p) and not p.name.startswith(".")]
        if not inside:
            raise PackposeError(f"{path}: the folder has no PDB or mmCIF files")
        files += inside
    return files


def one_task(files: list[Path], output: Path) -> Task:
    """Into the file `output`, or into it under the first input's name if it is a folder."""
    target = output / parse_name(files[0]).plain if output.is_dir() else output
    parse_name(target)
    return Task(files, target)


def task_per_file(files: list[Path], folder: Path) -> list[Task]:
    if folder.is_file() or (is_structure_file(folder) and not folder.is_dir()):
        raise PackposeError(f"{folder}: each input gets its own output, so this must be a folder")
    return [Task([file], folder / parse_name(file).plain) for file in files]


def refuse_overwrites(tasks: list[Task], table: Path | None, report: Path | None) -> None:
    """No output may take the place of an input, or of another output."""
    taken = {file.resolve(): f"the input {file}" for task in tasks for file in task.inputs}
    outputs = [(task.output, f"the output for {task.inputs[0]}") for task in tasks]
    for path, role in [*outputs, (table, "the table")] if table else outputs:
        if path.resolve() in taken:
            raise PackposeError(f"{path}: {role} would overwrite {taken[path.resolve()]}")
        taken[path.resolve()] = role
    if not report:
        return
    for path, role in taken.items():
        if _REPORT_FILE.fullmatch(path.name) and report.resolve() in path.parents[:2]:
            raise PackposeError(f"{report}: the report could overwrite {role}")
