"""The `packpose` command. Nothing heavy loads until the arguments have been read."""

import gc
import io
import signal
import sys

from packpose.engine.errors import PackposeError

from .arguments import build_parser

YOUNG_OBJECTS = 1_000_000  # torch makes half as many as it loads, and none of them is garbage


def script() -> int:
    """`main` as a process of its own."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up after itself
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every console has an Å
    gc.set_threshold(YOUNG_OBJECTS)
    try:
        return main()
    finally:
        gc.freeze()  # spares the collections at exit


def main(argv: list[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    from .command import execute

    try:
        failures = execute(arguments)
    except PackposeError as error:
        failures = [error]
    except (KeyboardInterrupt, BrokenPipeError):
        return 130
    for failure in failures:
        print(f"packpose: {failure}", file=sys.stderr)
    return 1 if failures else 0
