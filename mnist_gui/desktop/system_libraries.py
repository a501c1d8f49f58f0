"""The Linux shared libraries that Qt needs and its wheel does not contain, and the packages that provide them."""

import ctypes
import os
import platform
from typing import NamedTuple


class Packages(NamedTuple):
    """The package that provides a library, by distribution family. The fields are `ID` values of `os-release`."""

    debian: str
    fedora: str
    arch: str


INSTALL_COMMANDS = {"debian": "sudo apt install", "fedora": "sudo dnf install", "arch": "sudo pacman -S"}

CORE_LIBRARIES = {
    "libEGL.so.1": Packages("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": Packages("libgl1", "libglvnd-glx", "libglvnd"),
    "libdbus-1.so.3": Packages("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": Packages("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": Packages("libglib2.0-0", "glib2", "glib2"),
    "libxkbcommon.so.0": Packages("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
}
WAYLAND_LIBRARIES = {
    "libwayland-client.so.0": Packages("libwayland-client0", "libwayland-client", "wayland"),
    "libwayland-cursor.so.0": Packages("libwayland-cursor0", "libwayland-cursor", "wayland"),
}
X11_LIBRARIES = {
    "libX11-xcb.so.1": Packages("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxcb-cursor.so.0": Packages("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": Packages("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": Packages("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": Packages("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": Packages("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render-util.so.0": Packages("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-shape.so.0": Packages("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": Packages("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": Packages("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxcb-xkb.so.1": Packages("libxcb-xkb1", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": Packages("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}


def describe_missing_libraries() -> str | None:
    """Return a message with the command that installs what Qt lacks in this session, or None if it lacks nothing."""
    required = CORE_LIBRARIES.copy()
    if os.environ.get("WAYLAND_DISPLAY"):
        required |= WAYLAND_LIBRARIES
    if os.environ.get("DISPLAY"):
        required |= X11_LIBRARIES
    missing = {library: packages for library, packages in required.items() if not _can_load_library(library)}
    if not missing:
        return None
    if (family := _get_distribution_family()) is None:
        return f"Qt needs system libraries that are missing; install the packages that provide: {' '.join(missing)}"
    package_names = sorted({getattr(packages, family) for packages in missing.values()})
    return f"Qt needs system libraries that are missing; run: {INSTALL_COMMANDS[family]} {' '.join(package_names)}"


def _get_distribution_family() -> str | None:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    identifiers = [release["ID"], *release.get("ID_LIKE", "").replace("ubuntu", "debian").split()]
    return next((identifier for identifier in identifiers if identifier in INSTALL_COMMANDS), None)


def _can_load_library(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True
