"""Drives the real program from outside, on a virtual X display."""

import contextlib
import subprocess

import numpy as np
import psutil

from mnist_gui import NAME
from tests.support.commands import run_process, wait_until


@contextlib.contextmanager
def start_xvfb(width, height):
    """Run a private X server, and yield its value for `DISPLAY`."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{width}x{height}x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def run_xdotool(*arguments):
    return run_process(["xdotool", *arguments]).stdout.strip()


class X11Window:
    """Waits for a window whose `WM_CLASS` is `class_name`, moves it to the origin and focuses it."""

    def __init__(self, class_name=NAME):
        self.id = wait_until(lambda: run_xdotool("search", "--onlyvisible", "--class", f"^{class_name}$"))
        run_xdotool("windowmove", "--sync", self.id, 0, 0, "windowfocus", "--sync", self.id)

    def get_process(self):
        return psutil.Process(int(run_xdotool("getwindowpid", self.id)))

    def get_size(self):
        geometry = dict(line.split("=") for line in run_xdotool("getwindowgeometry", "--shell", self.id).splitlines())
        return np.array([int(geometry["WIDTH"]), int(geometry["HEIGHT"])])

    def draw_stroke(self, stroke, seconds_per_point=0):
        """Drag the pointer through `stroke`, an `(n, 2)` array of screen pixels."""
        first_move, *moves = (["mousemove", x, y, "sleep", seconds_per_point] for x, y in stroke.round().astype(int))
        run_xdotool(*first_move, "mousedown", 1, *np.concatenate(moves), "mouseup", 1)

    def press_keys(self, keys):
        run_xdotool("key", keys)

    def copy_text(self):
        """Press Ctrl+C and return the clipboard."""
        self.press_keys("ctrl+c")
        return run_process(["xclip", "-o", "-selection", "clipboard"]).stdout
