"""Wildcards, closed pipes, encodings and missing streams, with a minimal command line built on `run_command`."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from trainer import console

ECHO_PROGRAM = """
import sys
from trainer import console

def echo_text(options):
    for _ in range(options.count):
        print("6\\N{MULTIPLICATION SIGN}7\\N{DIVISION SIGN}2")
    console.print_error("\\N{MULTIPLICATION SIGN}")

parser = console.ArgumentParser()
parser.add_argument("count", type=int)
parser.set_defaults(command=echo_text)
sys.exit(console.run_command(parser, None))
"""


def run_function(command, arguments=()):
    parser = console.ArgumentParser()
    parser.add_argument("files", type=Path, nargs="*", action=console.ExpandWildcards)
    parser.set_defaults(command=command)
    return console.run_command(parser, list(arguments))


def create_failing_command(error):
    def raise_error(_):
        raise error

    return raise_error


@pytest.mark.parametrize(
    ("arguments", "expected_names"),
    [
        (["scans [1]/*.png"], ["a.png", "b.png"]),
        (["scans [1]/c.*", "scans [1]/?.png"], ["c.jpg", "a.png", "b.png"]),
        (["scans [1]/b.png"], ["b.png"]),
        (["*.tiff"], ["*.tiff"]),
    ],
)
def test_wildcards_expand_in_order_and_brackets_are_literal(arguments, expected_names):
    Path("scans [1]").mkdir()
    for name in ("b.png", "a.png", "c.jpg", "._a.png"):
        Path("scans [1]", name).touch()
    paths = []
    assert run_function(lambda options: paths.extend(options.files), arguments) == 0
    assert [path.name for path in paths] == expected_names


@pytest.mark.parametrize("encoding", ["ascii", "cp437", "cp1252", "cp932"])
def test_pipes_get_utf8_under_a_legacy_encoding(encoding):
    environment = os.environ | {"PYTHONIOENCODING": encoding, "PYTHONUTF8": "0"}
    process = subprocess.run([sys.executable, "-c", ECHO_PROGRAM, "1"], capture_output=True, env=environment)
    assert (process.returncode, process.stdout.decode().strip(), process.stderr.decode().strip()) == (0, "6×7÷2", "×")


def test_a_closed_pipe_ends_the_command_silently():
    command = [sys.executable, "-c", ECHO_PROGRAM, "1000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", console.CLOSED_PIPE_STATUS)


def test_a_closed_pipe_on_windows_ends_the_command_silently(monkeypatch, capfd):
    class ClosedWindowsPipe(io.StringIO):
        def flush(self):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(sys, "stdout", ClosedWindowsPipe())
    assert run_function(lambda _: print("7")) == console.CLOSED_PIPE_STATUS
    assert capfd.readouterr().err == ""


def test_einval_from_elsewhere_is_reported(capsys):
    assert run_function(create_failing_command(OSError(errno.EINVAL, "Invalid argument"))) == 1
    assert "Invalid argument" in capsys.readouterr().err


def test_commands_can_write_when_the_streams_are_none_as_under_pythonw(monkeypatch):
    def write_to_both_streams(_):
        sys.stdout.write("×")
        sys.stderr.write("÷")

    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    status = run_function(write_to_both_streams)
    with sys.stdout, sys.stderr:
        assert status == 0


def test_an_interrupt_ends_the_command_silently(capsys):
    assert run_function(create_failing_command(KeyboardInterrupt())) == console.INTERRUPTED_STATUS
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("message", "expected_text"),
    [
        ("DLL load failed while importing _jax: Das Modul wurde nicht gefunden.", "Visual C++ Redistributable"),
        ("\nAdvice.\n\nOriginal error was: No module named 'numpy._core'\n", "'numpy._core'). Reinstall"),
    ],
)
def test_an_import_failure_is_one_line_with_a_remedy(capsys, message, expected_text):
    assert run_function(create_failing_command(ImportError(message))) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert expected_text in line
