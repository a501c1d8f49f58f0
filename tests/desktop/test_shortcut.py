"""The shortcut backends. Linux and macOS launchers are executed. On other systems than Windows, COM is a mock."""

import os
import plistlib
import shutil
import sys
from pathlib import Path
from unittest import mock

import pytest

from mnist_gui import APP_ID
from mnist_gui.desktop import linux, macos, shortcut, windows
from mnist_gui.desktop.launcher import Launcher
from tests.support.commands import requires_posix, requires_programs, run_process, wait_until
from trainer.assets import ICON_PATH

DIRECTORY_NAMES = ["my apps", "Рабочий стол", "100%", "$HOME `id`", 'it\'s "so"', "back\\slash", "a;b&c"]


class ComError(Exception):
    """Stands for `pywintypes.com_error`."""


@pytest.fixture
def create_launcher(tmp_path):
    def create_with_stub_python(directory_name):
        """The interpreter is a script that records its arguments in `arguments.txt`."""
        (python_path := tmp_path / directory_name / "python").parent.mkdir()
        script = f'#!/bin/sh\ncd "{tmp_path}" && echo "$@" > partial && mv partial arguments.txt\n'
        python_path.write_text(script, "utf-8")
        python_path.chmod(0o755)
        return Launcher(python_path, ICON_PATH, tmp_path / "menu", tmp_path / "桌面", tmp_path / "data")

    for name in ("menu", "桌面"):
        (tmp_path / name).mkdir()
    return create_with_stub_python


@pytest.fixture
def shell_link(monkeypatch):
    """Replace pywin32 with mocks, and return the `IShellLinkW` object."""
    for name in ("pythoncom", "pywintypes", "propsys", "pscon", "shell"):
        monkeypatch.setitem(vars(windows), name, mock.Mock(com_error=ComError))
    return windows.pythoncom.CoCreateInstance.return_value


def read_recorded_arguments():
    wait_until(Path("arguments.txt").exists, timeout=10)
    return Path("arguments.txt").read_text("utf-8")


@requires_programs("gio", "desktop-file-validate")
@pytest.mark.parametrize("directory_name", DIRECTORY_NAMES)
def test_the_desktop_entry_is_valid_and_launches_from_any_path(create_launcher, directory_name):
    linux.create_shortcuts(launcher := create_launcher(directory_name))
    _, entry_path = linux.get_shortcut_paths(launcher)
    assert run_process(["desktop-file-validate", entry_path]) == (0, "", "")
    run_process(["gio", "launch", entry_path])
    assert read_recorded_arguments() == "-P -m mnist_gui\n"


@requires_posix
@pytest.mark.parametrize("directory_name", DIRECTORY_NAMES)
def test_the_macos_bundle_launches_natively_from_any_path(create_launcher, monkeypatch, directory_name):
    monkeypatch.setattr(macos, "_LSREGISTER_PATH", Path("missing"))
    macos.create_shortcuts(launcher := create_launcher(directory_name))
    _, link_path = macos.get_shortcut_paths(launcher)
    properties = plistlib.loads((link_path / "Contents/Info.plist").read_bytes())
    assert (properties["LSArchitecturePriority"], properties["LSRequiresNativeExecution"]) == (["arm64"], True)
    assert (link_path / "Contents/Resources" / properties["CFBundleIconFile"]).read_bytes().startswith(b"icns")
    run_process([link_path / "Contents/MacOS" / properties["CFBundleExecutable"]])
    assert read_recorded_arguments() == "-P -m mnist_gui\n"


def test_the_windows_link_gets_unicode_paths_unchanged(create_launcher, shell_link, tmp_path):
    windows.create_shortcuts(create_launcher("Рабочий стол"))
    shell_link.SetPath.assert_called_with(str(tmp_path / "Рабочий стол" / "pythonw.exe"))
    shell_link.SetArguments.assert_called_with("-P -m mnist_gui")
    shell_link.QueryInterface.return_value.Save.assert_called_with(str(tmp_path / "桌面" / "MNIST GUI.lnk"), True)
    windows.propsys.PROPVARIANTType.assert_called_with(APP_ID)
    assert Path(shell_link.SetIconLocation.call_args.args[0]).read_bytes().startswith(b"\0\0\1\0")  # An ICO header.


def test_a_windows_failure_gives_the_reason(create_launcher, shell_link):
    shell_link.QueryInterface.return_value.Save.side_effect = ComError(-2147024891, "Access is denied.", None, None)
    with pytest.raises(OSError, match=r"MNIST GUI\.lnk: Access is denied \(HRESULT 0x80070005\)"):
        windows.create_shortcuts(create_launcher("apps"))


def test_the_shortcut_is_offered_only_while_none_exists(create_launcher, monkeypatch, tmp_path):
    launcher = create_launcher("apps")
    monkeypatch.setattr(shortcut, "_create_launcher", lambda: launcher)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    shutil.rmtree(launcher.menu_directory)
    assert shortcut.can_offer_shortcut()
    paths = shortcut.install_shortcut()
    assert shortcut.install_shortcut() == paths  # As after an upgrade.
    assert [path.parent for path in paths if path.exists()] == [launcher.menu_directory, launcher.desktop_directory]
    assert not shortcut.can_offer_shortcut()
    assert (shortcut.remove_shortcut(), shortcut.remove_shortcut()) == (paths, [])
    assert shortcut.can_offer_shortcut()
    assert not any(file_names for _, _, file_names in os.walk(launcher.data_root))


def test_an_environment_in_a_cache_gets_no_shortcut(monkeypatch, tmp_path):
    (tmp_path / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "archive" / "venv"))
    assert not shortcut.can_offer_shortcut()
    with pytest.raises(OSError, match="uv tool install"):
        shortcut.install_shortcut()
