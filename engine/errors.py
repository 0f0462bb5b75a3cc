"""The one exception that every interface shows to the user as it is."""

from collections.abc import Iterator
from contextlib import contextmanager


class PackposeError(Exception):
    """The input cannot be worked on. The message names the cause."""


def require_range(option: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise PackposeError(f"{option} must be from {low} to {high}, not {value}")


def require_size(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise PackposeError(f"too large: {count:,} {what}, and the limit is {limit:,}")


def require_choice(option: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise PackposeError(f"{option} must be one of {', '.join(choices)}, not {value!r}")


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Name the file or structure in any failure inside."""
    try:
        yield
    except PackposeError as error:
        raise PackposeError(f"{subject}: {error}") from None
    except OSError as error:
        raise PackposeError(f"{subject}: {error.strerror or error}") from None
    except MemoryError:
        raise PackposeError(f"{subject}: there is not enough memory for it") from None
