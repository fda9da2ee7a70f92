"""`python -m geneval_core` is the `geneval` command."""

import atexit
import os
import sys

from geneval_core.cli.app import main


def run() -> None:
    """`main`, as a whole process, which ends without taking torch and pandas apart."""
    codes: list[int] = []
    atexit.register(_leave, codes)  # before the libraries' own, so that it runs after them
    try:
        main()
    except SystemExit as ending:
        if isinstance(ending.code, int):
            codes.append(ending.code)
        raise


def _leave(codes: list[int]) -> None:
    if codes:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(codes[0])


if __name__ == "__main__":
    run()
