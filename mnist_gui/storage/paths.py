"""The locations of the user's data. A directory is created only when there is something to write to it."""

import os
from pathlib import Path

import platformdirs

_HOME_VARIABLE = "MNIST_GUI_HOME"


def get_data_directory() -> Path:
    """Return `MNIST_GUI_HOME` if it is set, and otherwise the platform's directory for this application's data."""
    if override := os.environ.get(_HOME_VARIABLE):
        return Path(override).expanduser().absolute()
    return platformdirs.user_data_path("mnist-gui", appauthor=False)


def get_cache_directory() -> Path:
    """Return the directory for files that can be regenerated. With `MNIST_GUI_HOME`, nothing is written outside it."""
    if os.environ.get(_HOME_VARIABLE):
        return get_data_directory() / "cache"
    return platformdirs.user_cache_path("mnist-gui", appauthor=False)
