"""Diagnosis of start-up failures, and the native dialogs that show it. Other platforms are injected."""

import ctypes
import platform
import sys
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from unittest import mock

import pytest

from mnist_gui.desktop import dialogs, startup, system_libraries
from mnist_gui.desktop.startup import QtStartupError, describe_startup_failure
from tests.support.commands import requires_posix

MESSAGE = 'Cannot load "<b>C:\\new</b>" & $(exit)'


@pytest.fixture
def simulate_linux(monkeypatch):
    def configure_system(release=None, missing_libraries=(), **environment):
        monkeypatch.setattr(sys, "platform", "linux")
        monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release or {"ID": "debian"})
        monkeypatch.setattr(system_libraries, "_can_load_library", lambda name: name not in missing_libraries)
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
            monkeypatch.setenv(name, environment.get(name, ""))

    return configure_system


@pytest.fixture
def install_stub_program(tmp_path, monkeypatch):
    """Put only stubs on the PATH. Each records its arguments in a file that is named after it."""
    (directory := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(directory))
    monkeypatch.setattr(dialogs, "_FAILURE_TIMEOUT_SECONDS", 60)

    def write_stub(name, status=0):
        (directory / name).write_text(f'#!/bin/sh\nprintf "%s\\0" "$@" > {name}.txt\nexit {status}\n', "utf-8")
        (directory / name).chmod(0o755)

    return write_stub


def read_stub_arguments(name):
    return Path(f"{name}.txt").read_text("utf-8").split("\0")[:-1]


@pytest.mark.parametrize(
    ("release", "expected_ending"),
    [
        ({"ID": "debian"}, "sudo apt install libwayland-cursor0 libxcb-icccm4"),
        ({"ID": "linuxmint", "ID_LIKE": "ubuntu"}, "sudo apt install libwayland-cursor0 libxcb-icccm4"),
        ({"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, "sudo dnf install libwayland-cursor xcb-util-wm"),
        ({"ID": "arch"}, "sudo pacman -S wayland xcb-util-wm"),
        ({"ID": "nixos"}, "provide: libwayland-cursor.so.0 libxcb-icccm.so.4"),
    ],
)
def test_missing_libraries_are_named_as_the_distributions_packages(simulate_linux, release, expected_ending):
    simulate_linux(release, ["libwayland-cursor.so.0", "libxcb-icccm.so.4"], DISPLAY=":0", WAYLAND_DISPLAY="wayland-0")
    assert describe_startup_failure(QtStartupError("No plugin")).endswith(expected_ending)


def test_a_failed_qt_import_names_the_missing_package(simulate_linux):
    simulate_linux(missing_libraries=["libEGL.so.1"])
    assert describe_startup_failure(ImportError("libEGL.so.1: cannot open shared object file")).endswith("libegl1")


def test_a_failed_jax_import_is_not_blamed_on_qt(simulate_linux):
    simulate_linux(missing_libraries=["libxcb-cursor.so.0"], DISPLAY=":0", WAYLAND_DISPLAY="wayland-0")
    assert "'jaxlib'" in describe_startup_failure(ModuleNotFoundError("No module named 'jaxlib'"))


@pytest.mark.parametrize(
    ("environment", "expected_text"),
    [
        ({}, "neither WAYLAND_DISPLAY nor DISPLAY is set"),
        ({"WAYLAND_DISPLAY": "wayland-9"}, "the connection to wayland-9 failed"),
        ({"WAYLAND_DISPLAY": "wayland-9", "QT_QPA_PLATFORM": "typo"}, "Qt could not start: No plugin"),
    ],
)
def test_display_failures_ignore_the_libraries_of_an_unused_protocol(simulate_linux, environment, expected_text):
    simulate_linux(missing_libraries=["libxcb-cursor.so.0"], **environment)
    assert expected_text in describe_startup_failure(QtStartupError("No plugin\nAvailable plugins: xcb"))


def test_a_missing_library_is_detected():
    assert not system_libraries._can_load_library("libabsent.so.1")


@pytest.mark.parametrize("error", [ImportError("DLL load failed while importing _jax"), BrokenProcessPool()])
def test_windows_failures_name_the_visual_cpp_runtime(monkeypatch, error):
    monkeypatch.setattr(sys, "platform", "win32")
    assert "Visual C++ Redistributable" in describe_startup_failure(error)


@pytest.mark.parametrize(
    ("stderr", "expected_dialog_count"),
    [(None, 1), (mock.Mock(isatty=lambda: False), 1), (mock.Mock(isatty=lambda: True), 0)],
    ids=["pythonw", "shortcut", "terminal"],
)
def test_a_failure_is_logged_printed_and_shown(monkeypatch, capsys, data_directory, stderr, expected_dialog_count):
    messages = []
    monkeypatch.setattr(startup, "show_error_dialog", messages.append)
    monkeypatch.setattr(sys, "__stderr__", stderr)
    startup.report_startup_failure(ModuleNotFoundError("No module named 'cv2'"))
    log_path = data_directory / "errors.log"
    assert "ModuleNotFoundError: No module named 'cv2'" in log_path.read_text("utf-8")
    assert "'cv2'" in capsys.readouterr().err
    assert ["'cv2'" in message and str(log_path) in message for message in messages] == [True] * expected_dialog_count


def test_windows_shows_a_message_box(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(ctypes, "windll", mock.Mock(), raising=False)
    dialogs.show_error_dialog(MESSAGE)
    assert ctypes.windll.user32.MessageBoxW.call_args.args[1] == MESSAGE


@requires_posix
def test_macos_passes_the_message_as_an_argument_of_the_script(monkeypatch, install_stub_program):
    install_stub_program("osascript")
    monkeypatch.setattr(sys, "platform", "darwin")
    dialogs.show_error_dialog(MESSAGE)
    _, script, _, message = read_stub_arguments("osascript")
    assert (message, "exit" in script) == (MESSAGE, False)


@requires_posix
def test_linux_uses_the_first_dialog_program_that_works(simulate_linux, install_stub_program):
    simulate_linux()
    for name, status in {"zenity": 1, "notify-send": 0, "xmessage": 0}.items():
        install_stub_program(name, status)
    dialogs.show_error_dialog(MESSAGE)
    assert "&lt;b&gt;" in read_stub_arguments("notify-send")[-1]
    assert not Path("xmessage.txt").exists()
