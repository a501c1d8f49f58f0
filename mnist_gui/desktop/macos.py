"""The macOS shortcut: an application bundle in `~/Applications`, and a symbolic link to it on the desktop."""

import plistlib
import shlex
import subprocess
from pathlib import Path

lazy from PIL import Image

from mnist_gui import APP_ID, NAME
from mnist_gui.desktop.launcher import PYTHON_ARGUMENTS, Launcher
from trainer.files import remove_path, write_atomically, write_text

_LSREGISTER_PATH = Path(
    "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework/Support/lsregister"
)


def get_shortcut_paths(launcher: Launcher) -> list[Path]:
    """Return the path of the bundle, followed by that of the link."""
    return launcher.get_shortcut_paths(f"{NAME}.app")


def get_icon_paths(launcher: Launcher) -> list[Path]:
    """Return no paths: the icon is inside the bundle."""
    return []


def create_shortcuts(launcher: Launcher) -> None:
    """Write the bundle and the link."""
    bundle_path, *link_paths = get_shortcut_paths(launcher)
    script_path = bundle_path / "Contents/MacOS/mnist-gui"
    icon_path = bundle_path / "Contents/Resources/icon.icns"
    for path in (script_path, icon_path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_text(script_path, f"#!/bin/sh\nexec {shlex.join([str(launcher.python_path), *PYTHON_ARGUMENTS])}\n")
    script_path.chmod(0o755)
    with Image.open(launcher.icon_path) as icon:
        icon.save(icon_path)
    properties = {
        "CFBundleName": NAME,
        "CFBundleIdentifier": APP_ID.replace("_", "-"),  # Bundle identifiers allow no underscore.
        "CFBundleExecutable": script_path.name,
        "CFBundleIconFile": icon_path.name,
        "CFBundlePackageType": "APPL",
        "NSHighResolutionCapable": True,
        # A script declares no architecture, so without these two keys macOS asks for Rosetta.
        "LSArchitecturePriority": ["arm64"],
        "LSRequiresNativeExecution": True,
    }
    write_atomically(bundle_path / "Contents/Info.plist", plistlib.dumps(properties))
    _register_bundle(bundle_path)
    for link_path in link_paths:
        remove_path(link_path)
        link_path.symlink_to(bundle_path)


def _register_bundle(bundle_path: Path) -> None:
    """Unregister and register the bundle, because Launch Services caches the architecture of an earlier one."""
    if _LSREGISTER_PATH.exists():
        for flag in ("-u", "-f"):
            subprocess.run([_LSREGISTER_PATH, flag, bundle_path], capture_output=True, check=False)
