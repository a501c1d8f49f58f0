"""The Windows shortcut: a `.lnk` file that runs `pythonw`, which opens no console.

It is written through `IShellLinkW`. `WScript.Shell` converts paths to the ANSI code page, which fails for user names
and localized OneDrive desktops outside it.
"""

from pathlib import Path

lazy import pythoncom
lazy import pywintypes
lazy from PIL import Image
lazy from win32com.propsys import propsys, pscon
lazy from win32com.shell import shell

from mnist_gui import APP_ID, NAME
from mnist_gui.desktop.launcher import DESCRIPTION, PYTHON_ARGUMENTS, Launcher


def get_shortcut_paths(launcher: Launcher) -> list[Path]:
    """Return the paths of the `.lnk` files."""
    return launcher.get_shortcut_paths(f"{NAME}.lnk")


def get_icon_paths(launcher: Launcher) -> list[Path]:
    """Return the path of the one `.ico` file."""
    return [launcher.data_root / "mnist-gui" / "icon.ico"]


def create_shortcuts(launcher: Launcher) -> None:
    """Write the icon and the `.lnk` files.

    Raises:
        OSError: Windows refused to write a file. The message includes its reason.
    """
    (icon_path,) = get_icon_paths(launcher)
    icon_path.parent.mkdir(parents=True, exist_ok=True)
    with Image.open(launcher.icon_path) as icon:
        icon.save(icon_path)
    for link_path in get_shortcut_paths(launcher):
        try:
            _write_link(link_path, launcher.python_path.with_name("pythonw.exe"), icon_path)
        except pywintypes.com_error as error:
            hresult, reason, *_ = error.args
            details = f"{reason.rstrip('.')} (HRESULT {hresult & 0xFFFFFFFF:#010x})"
            raise OSError(f"Cannot write {link_path}: {details}.") from error


def _write_link(link_path: Path, target_path: Path, icon_path: Path) -> None:
    pythoncom.CoInitialize()  # COM is initialized per thread, and the window calls this from a worker thread.
    link = pythoncom.CoCreateInstance(shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink)
    link.SetPath(str(target_path))
    link.SetArguments(" ".join(PYTHON_ARGUMENTS))
    link.SetWorkingDirectory(str(Path.home()))
    link.SetIconLocation(str(icon_path), 0)
    link.SetDescription(DESCRIPTION)
    # The window sets the same ID. Without it here, pinning the window to the taskbar would pin a bare `pythonw`.
    properties = link.QueryInterface(propsys.IID_IPropertyStore)
    properties.SetValue(pscon.PKEY_AppUserModel_ID, propsys.PROPVARIANTType(APP_ID))
    properties.Commit()
    link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(link_path), True)
