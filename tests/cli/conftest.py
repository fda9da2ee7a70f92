import shlex
import sys

import pytest

from geneval_core.cli.app import main


@pytest.fixture
def command_line(monkeypatch, capsys):
    """Runs a command line, and gives its exit code, output and errors."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["geneval", *shlex.split(line)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run
