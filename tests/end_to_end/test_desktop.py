"""The real program in a real window, under X11 and Wayland, and what a user sees when it cannot start."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

from mnist_gui import APP_ID
from tests.support.commands import GUI_COMMAND, have_exited, requires_programs, run_process, wait_until
from tests.support.x11 import X11Window, start_xvfb

pytestmark = requires_programs("Xvfb", "xdotool", "xclip", "gio", "weston", "wl-paste")

# As fractions of the window's size, within the area that the canvas is documented to cover.
SEVEN = np.concatenate([np.linspace((0.15, 0.25), (0.23, 0.25), 8), np.linspace((0.23, 0.25), (0.18, 0.5), 12)])
ONE = np.array([(0.2, 0.25), (0.2, 0.5)])


@pytest.fixture(autouse=True)
def desktop_directory(tmp_path, monkeypatch):
    """Simulate a new account with a localized desktop, and no connection to the developer's session."""
    home_directory = tmp_path / "José María"
    (home_directory / ".config").mkdir(parents=True)
    (home_directory / ".config/user-dirs.dirs").write_text('XDG_DESKTOP_DIR="$HOME/Mi escritorio"\n', "utf-8")
    (home_directory / "Mi escritorio").mkdir()
    for name in [name for name in os.environ if name.startswith(("XDG_", "QT_", "WAYLAND", "DISPLAY", "DBUS"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home_directory))
    return home_directory / "Mi escritorio"


@pytest.fixture
def x11_display(desktop_directory, monkeypatch):
    with start_xvfb(2880, 1800) as display:
        monkeypatch.setenv("DISPLAY", display)
        yield


@pytest.fixture
def dialog_path(tmp_path, monkeypatch):
    """Put a stub `zenity` on the PATH, and return the file in which it records its arguments."""
    (stub_path := tmp_path / "bin/zenity").parent.mkdir()
    stub_path.write_text(f'#!/bin/sh\necho "$@" > "{tmp_path}/dialog.txt"\n', "utf-8")
    stub_path.chmod(0o755)
    monkeypatch.setenv("PATH", str(stub_path.parent), prepend=os.pathsep)
    return tmp_path / "dialog.txt"


@contextmanager
def start_process(command, **options):
    """Yield a running process, which is killed on exit so that a failed test cannot hang."""
    with subprocess.Popen(command, encoding="utf-8", **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def start_weston(*arguments):
    """Run a private compositor, and yield an environment in which programs can connect only to it."""
    with tempfile.TemporaryDirectory() as runtime_directory:  # `tmp_path` is too long for a socket's address.
        environment = os.environ | {"XDG_RUNTIME_DIR": runtime_directory}
        command = ["weston", "--no-config", "--use-pixman", "--socket=wayland-test", *arguments]
        with start_process(command, env=environment, stderr=subprocess.DEVNULL):
            wait_until(Path(runtime_directory, "wayland-test").exists)
            environment.pop("DISPLAY", None)
            yield environment | {"WAYLAND_DISPLAY": "wayland-test"}


@contextmanager
def start_wayland_app(environment):
    """Start the app, wait until it has drawn its window, and yield the process and the Wayland protocol log."""
    log_path = Path("wayland.log")
    with (
        log_path.open("wb") as log_file,
        start_process(GUI_COMMAND, env=environment | {"WAYLAND_DEBUG": "client"}, stderr=log_file) as process,
    ):
        wait_until(lambda: re.search(rb"wl_surface[@#]\d+\.enter", log_path.read_bytes()) or process.poll())
        yield process, log_path.read_text("utf-8", "replace")


def inject_import_failure(monkeypatch, module_name):
    (directory := Path("broken").absolute()).mkdir()
    (directory / f"{module_name}.py").write_text(f"raise ImportError('DLL load failed while importing {module_name}')")
    monkeypatch.setenv("PYTHONPATH", str(directory), prepend=os.pathsep)


def start_training(window):
    """Press Ctrl+R, and return all of the app's processes once the trainer is among them."""
    process = window.get_process()

    def is_training():
        window.press_keys("ctrl+r")  # It has no effect until the training panel has loaded.
        return any("--supervised" in child.cmdline() for child in process.children())

    wait_until(is_training)
    return [process, *process.children(recursive=True)]


def test_the_shortcut_opens_a_window_that_recognizes_and_trains(desktop_directory, x11_display, data_directory):
    assert run_process([*GUI_COMMAND, "shortcut"]).status == 0
    (entry_path,) = desktop_directory.iterdir()
    assert (desktop_directory.parent / f".local/share/applications/{APP_ID}.desktop").exists()

    # Like a desktop session: another directory, a minimal PATH and closed standard streams.
    subprocess.run(["sh", "-c", 'cd / && PATH=/usr/bin:/bin gio launch "$0" <&- >&- 2>&-', entry_path], check=True)
    window = X11Window()
    window.draw_stroke(SEVEN * window.get_size())
    assert wait_until(window.copy_text) == "7"
    processes = start_training(window)
    window.press_keys("ctrl+q")
    wait_until(lambda: have_exited(processes))
    assert not (data_directory / "errors.log").exists()

    assert run_process([*GUI_COMMAND, "shortcut", "--remove"]).status == 0
    assert not list(desktop_directory.parent.rglob(f"{APP_ID}.*"))


@pytest.mark.parametrize(("scale_factor", "signal_name"), [(1.5, "SIGINT"), (2, "SIGKILL")])
def test_ink_follows_the_pointer_and_a_signal_ends_every_process(x11_display, monkeypatch, scale_factor, signal_name):
    monkeypatch.setenv("QT_SCALE_FACTOR", str(scale_factor))
    with start_process(GUI_COMMAND, stderr=subprocess.PIPE, process_group=0) as process:
        window = X11Window()
        window.draw_stroke(stroke := ONE * window.get_size())
        assert wait_until(window.copy_text) == "1"
        x, y = stroke.mean(axis=0).round().astype(int).tolist()
        (ink_columns,) = np.nonzero(np.asarray(ImageGrab.grab((x - 50, y, x + 50, y + 1)).convert("L"))[0] < 80)
        assert ink_columns.mean() == pytest.approx(50, abs=1.6)

        processes = start_training(window)
        send_signal = os.killpg if signal_name == "SIGINT" else os.kill  # A terminal signals the whole group.
        send_signal(process.pid, signal.Signals[signal_name])
        assert "Traceback" not in process.communicate(timeout=60)[1]
        wait_until(lambda: have_exited(processes))


def test_a_truncated_compilation_cache_is_repaired(x11_display, data_directory):
    def launch_and_recognize():
        with start_process(GUI_COMMAND, stderr=subprocess.PIPE) as process:
            window = X11Window()
            window.draw_stroke(SEVEN * window.get_size())
            assert wait_until(window.copy_text) == "7"
            window.press_keys("ctrl+q")
            assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)

    launch_and_recognize()
    entry_path = max((data_directory / "cache").rglob("*-cache"), key=lambda path: path.stat().st_size)
    entry_path.write_bytes(entry_path.read_bytes()[:100])
    launch_and_recognize()
    assert not entry_path.exists() or entry_path.stat().st_size > 100


def test_the_window_opens_under_a_headless_wayland_compositor(data_directory):
    with start_weston("--backend=headless-backend.so") as environment, start_wayland_app(environment) as (process, log):
        assert f'set_app_id("{APP_ID}")' in log  # The compositor finds the desktop entry and the icon by this ID.
        assert process.poll() is None
    assert not (data_directory / "errors.log").exists()


def test_the_window_takes_wayland_input(x11_display):
    """The headless backend has no input devices, so this compositor is nested in X11, where xdotool drives it."""
    arguments = "--backend=x11-backend.so", "--shell=kiosk-shell.so", "--width=1280", "--height=800"
    with start_weston(*arguments) as environment, start_wayland_app(environment):
        compositor_window = X11Window("Weston Compositor")
        compositor_window.draw_stroke(SEVEN * compositor_window.get_size())

        def copy_text():
            compositor_window.press_keys("ctrl+c")
            return run_process(["wl-paste", "--no-newline"], env=environment).stdout

        assert wait_until(copy_text) == "7"


def test_a_missing_display_is_printed_logged_and_shown(dialog_path, data_directory):
    status, _, stderr = run_process(GUI_COMMAND)
    assert (status, stderr.count("\n")) == (1, 1)
    for text in (stderr, dialog_path.read_text("utf-8"), (data_directory / "errors.log").read_text("utf-8")):
        assert "needs a display" in text


def test_a_failure_of_the_chosen_qt_plugin_gives_qts_reason(dialog_path, x11_display, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "misspelled")
    assert run_process(GUI_COMMAND).status == 1
    assert 'plugin "misspelled"' in dialog_path.read_text("utf-8")


@pytest.mark.parametrize("module_name", ["numpy", "PySide6", "msgspec"])
def test_a_library_that_the_window_cannot_import_is_shown(dialog_path, monkeypatch, module_name):
    inject_import_failure(monkeypatch, module_name)
    status, _, stderr = run_process(GUI_COMMAND)
    assert (status, stderr.count("\n")) == (1, 1)
    assert f"importing {module_name}" in dialog_path.read_text("utf-8")


@pytest.mark.parametrize("module_name", ["jax", "cv2"])
def test_a_library_that_the_worker_cannot_import_is_logged(monkeypatch, data_directory, module_name):
    inject_import_failure(monkeypatch, module_name)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    log_path = data_directory / "errors.log"
    with start_process(GUI_COMMAND, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: log_path.exists() and f"importing {module_name}" in log_path.read_text("utf-8"))
        assert process.poll() is None
