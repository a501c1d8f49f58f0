"""The platform-independent description of a shortcut."""

from dataclasses import dataclass
from pathlib import Path

PYTHON_ARGUMENTS = ("-P", "-m", "mnist_gui")  # -P keeps the working directory off `sys.path`.
DESCRIPTION = "Write numbers and watch a neural network read them"


@dataclass(frozen=True)
class Launcher:
    """What a shortcut runs, and where its files go.

    Attributes:
        python_path: The interpreter. It is not resolved: only a virtual environment's own link finds its packages.
        icon_path: A large square PNG.
        menu_directory: The user's application menu.
        desktop_directory: The user's desktop, or None if the system has none.
        data_root: The parent of the data directories of the user's applications.
    """

    python_path: Path
    icon_path: Path
    menu_directory: Path
    desktop_directory: Path | None
    data_root: Path

    def get_shortcut_paths(self, file_name: str) -> list[Path]:
        """Return the path of `file_name` in the menu, followed by its path on the desktop if there is one."""
        return [directory / file_name for directory in (self.menu_directory, self.desktop_directory) if directory]
