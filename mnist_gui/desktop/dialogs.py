"""Shows an error with the platform's own dialog or notification, for when Qt is unusable."""

import ctypes
import html
import subprocess
import sys

from mnist_gui import NAME

_TITLE = f"{NAME} could not start"
_MB_ICONERROR = 0x10
_FAILURE_TIMEOUT_SECONDS = 2  # A dialog program that is still running after this is taken to be on screen.


def show_error_dialog(message: str) -> None:
    """Show `message` as plain text with the first mechanism that works. Only on Windows does this wait for the user."""
    if sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(None, message, _TITLE, _MB_ICONERROR)
    else:
        for command in _create_dialog_commands(message):
            if _start_dialog_program(command):
                break


def _create_dialog_commands(message: str) -> list[list[str]]:
    if sys.platform == "darwin":  # The texts are arguments of the script, so they are never parsed as AppleScript.
        script = "on run argv\ndisplay alert (item 1 of argv) message (item 2 of argv) as critical\nend run"
        return [["osascript", "-e", script, _TITLE, message]]
    markup = html.escape(message, quote=False)
    return [
        ["zenity", "--error", "--no-markup", "--title", _TITLE, "--text", message],
        ["kdialog", "--title", _TITLE, "--error", f"<p>{markup}</p>"],
        ["notify-send", "--urgency=critical", "--icon=dialog-error", _TITLE, markup],
        ["xmessage", "-center", "-title", _TITLE, message],
    ]


def _start_dialog_program(command: list[str]) -> bool:
    """Start `command`, which may outlive this process, and return False if it is missing or fails at once."""
    try:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return process.wait(_FAILURE_TIMEOUT_SECONDS) == 0
    except subprocess.TimeoutExpired:
        return True
    except OSError:
        return False
