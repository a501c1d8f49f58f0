"""The Linux shortcut: a desktop entry, as freedesktop.org specifies it."""

import re
import shutil
import subprocess
from pathlib import Path

lazy from PIL import Image

from mnist_gui import APP_ID, NAME
from mnist_gui.desktop.launcher import DESCRIPTION, PYTHON_ARGUMENTS, Launcher
from trainer.files import write_text

_ICON_SIZES = (48, 128, 256)


def get_shortcut_paths(launcher: Launcher) -> list[Path]:
    """Return the paths of the desktop entries."""
    return launcher.get_shortcut_paths(f"{APP_ID}.desktop")


def get_icon_paths(launcher: Launcher) -> list[Path]:
    """Return the paths of the icon in the user's icon theme, one per size."""
    return [launcher.data_root / f"icons/hicolor/{size}x{size}/apps/{APP_ID}.png" for size in _ICON_SIZES]


def create_shortcuts(launcher: Launcher) -> None:
    """Write the icons and the desktop entries."""
    with Image.open(launcher.icon_path) as icon:
        for size, path in zip(_ICON_SIZES, get_icon_paths(launcher), strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            icon.resize((size, size), Image.Resampling.LANCZOS).save(path)
    for path in get_shortcut_paths(launcher):
        write_text(path, _format_entry(launcher.python_path))
        path.chmod(0o755)
        if path.parent == launcher.desktop_directory and (gio := shutil.which("gio")):
            # GNOME launches only the desktop icons that are marked as trusted.
            subprocess.run([gio, "set", path, "metadata::trusted", "true"], capture_output=True, check=False)


def _format_entry(python_path: Path) -> str:
    command = [str(python_path), *PYTHON_ARGUMENTS]
    if "%" in str(python_path):  # GLib looks up the program before it unescapes `%%`, so pass it as an argument.
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    fields = {
        "Type": "Application",
        "Name": NAME,
        "Comment": DESCRIPTION,
        "Exec": " ".join(map(_quote_argument, command)),
        "Icon": APP_ID,
        "Terminal": "false",
        "Categories": "Education;",
        "StartupWMClass": NAME,
    }
    return "[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in fields.items())


def _quote_argument(argument: str) -> str:
    """Escape `argument` twice: by the rules of the `Exec` key, then by those of any string value."""
    argument = re.sub(r'["`$\\]', r"\\\g<0>", argument).replace("%", "%%")
    return '"' + argument.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t").replace("\r", "\\r") + '"'
