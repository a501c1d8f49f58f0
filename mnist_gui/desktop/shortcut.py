"""Adds the app to the desktop and the application menu, or removes it."""

import sys
from pathlib import Path
from typing import Protocol

import platformdirs

from mnist_gui.desktop import linux, macos, windows
from mnist_gui.desktop.launcher import Launcher
from trainer.assets import ICON_PATH
from trainer.files import remove_path


class ShortcutBackend(Protocol):
    """The functions that each platform's module provides."""

    def get_shortcut_paths(self, launcher: Launcher) -> list[Path]: ...
    def get_icon_paths(self, launcher: Launcher) -> list[Path]: ...
    def create_shortcuts(self, launcher: Launcher) -> None: ...


_BACKENDS: dict[str, ShortcutBackend] = {"win32": windows, "darwin": macos}
_BACKEND = _BACKENDS.get(sys.platform, linux)


def install_shortcut() -> list[Path]:
    """Create or update the shortcuts in the menu and on the desktop, and return their paths.

    Raises:
        OSError: A file cannot be written, or the app runs from a cache, where a shortcut would not last.
    """
    if _is_running_from_cache():
        raise OSError("This copy runs from a cache that may be emptied; install it with `uv tool install` first.")
    launcher = _create_launcher()
    launcher.menu_directory.mkdir(parents=True, exist_ok=True)
    _BACKEND.create_shortcuts(launcher)
    return _BACKEND.get_shortcut_paths(launcher)


def remove_shortcut() -> list[Path]:
    """Remove the shortcuts and their icons, and return the paths of the shortcuts that existed."""
    launcher = _create_launcher()
    shortcut_paths = _find_shortcuts(launcher)
    for path in shortcut_paths + _BACKEND.get_icon_paths(launcher):
        remove_path(path)
    return shortcut_paths


def can_offer_shortcut() -> bool:
    """Return whether no shortcut exists yet and this installation can have one."""
    return not _is_running_from_cache() and not _find_shortcuts(_create_launcher())


def format_installation(paths: list[Path]) -> str:
    """Return the message for a result of `install_shortcut`."""
    return f"Made {' and '.join(map(str, paths))}."


def format_removal(paths: list[Path]) -> str:
    """Return the message for a result of `remove_shortcut`."""
    return "Removed the shortcut." if paths else "There was no shortcut to remove."


def _find_shortcuts(launcher: Launcher) -> list[Path]:
    return [path for path in _BACKEND.get_shortcut_paths(launcher) if path.exists(follow_symlinks=False)]


def _is_running_from_cache() -> bool:
    """`uvx` and `pipx run` create their environments under a directory that is tagged as a cache."""
    return any((directory / "CACHEDIR.TAG").exists() for directory in Path(sys.prefix).parents)


def _create_launcher() -> Launcher:
    desktop_directory = platformdirs.user_desktop_path()
    # By the XDG convention, setting the desktop to the home directory disables it.
    has_desktop = desktop_directory.is_dir() and desktop_directory != Path.home()
    return Launcher(
        python_path=Path(sys.executable),
        icon_path=ICON_PATH,
        menu_directory=platformdirs.user_applications_path(),
        desktop_directory=desktop_directory if has_desktop else None,
        data_root=platformdirs.user_data_path(),
    )
