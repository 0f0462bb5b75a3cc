"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import PackposeError


def require_replaceable(path: str | os.PathLike[str]) -> None:
    if Path(path).exists() and not Path(path).is_file():
        raise PackposeError(f"{path}: cannot write: it is not a regular file")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if all goes well."""
    target = Path(path).resolve()
    partial = target.with_name(f".{os.getpid()}.{target.name}")
    try:
        require_replaceable(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise PackposeError(f"{path}: cannot write: {error.strerror}") from None
