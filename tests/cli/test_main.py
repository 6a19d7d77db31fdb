import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from sparsenmf.cli import solvers
from sparsenmf.cli.common import progress
from sparsenmf.cli.main import COMMANDS, main
from sparsenmf.solvers import find_solver, solver_names

MODULE = [sys.executable, "-m", "sparsenmf"]


def test_version_needs_no_heavy_import():
    command = [sys.executable, "-X", "importtime", *MODULE[1:], "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == f"sparsenmf {version('sparsenmf')}\n"
    assert "numpy" not in done.stderr


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    assert f"  sparsenmf {command}" in capsys.readouterr().out


def test_no_command_is_a_usage_error(capsys):
    assert main([]) == 2
    assert "factorize" in capsys.readouterr().err


def test_solvers_lists_cost_options_and_paper(capsys):
    assert main(["solvers"]) == 0
    entries = capsys.readouterr().out.split("\n\n")
    for name, entry in zip(solver_names(), entries, strict=True):
        solver, entry = find_solver(name), " ".join(entry.split())
        options = [f"{option}={value}" for option, value in solver.options.items()]
        assert all(fact in entry for fact in [f"{name}:", solver.cost, solver.paper, *options])


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (MemoryError(), 1, "out of memory"),
        (OSError(28, "No space left on device", "out/a.npz"), 1, "out/a.npz: No space left"),
    ],
)
def test_failures_become_a_line_and_a_status(monkeypatch, capsys, failure, status, message):
    def fail(arguments):
        raise failure

    monkeypatch.setattr(solvers, "run", fail)
    assert main(["solvers"]) == status
    assert message in capsys.readouterr().err


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*MODULE, "solvers", "kl"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_on_a_terminal_only(monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with progress("learning", 3) as bar:
        bar.update()
    assert ("learning" in capsys.readouterr().err) == is_terminal
