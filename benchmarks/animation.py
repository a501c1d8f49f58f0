"""Record the README's animation from the real window: `python -m benchmarks.animation [OUTPUT]`.

It needs Xvfb and xdotool. It writes `12.5×4=`, presses Retrain, and shows the run faster than real time.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageGrab
from PySide6.QtCore import QSettings

from benchmarks.measurement import PROJECT_ROOT
from benchmarks.synthetic_ink import create_strokes
from mnist_gui.storage.run_store import RunStatus, RunStore
from tests.support.commands import GUI_COMMAND, wait_until
from tests.support.x11 import X11Window, run_xdotool, start_xvfb

TEXT = "12.5×4="
WINDOW_SIZE = (1200, 720)
INK_ORIGIN, INK_SCALE = (40, 250), 0.78
FRAME_MS = 80
TRAINING_FRAME_COUNT = 30  # The run is resampled to this many frames, however long it takes.
FINAL_FRAME_MS = 2500


def record_frames(action: Callable[[], object], interval_seconds: float) -> list[Image.Image]:
    """Return screenshots that are taken `interval_seconds` apart while `action` runs."""
    frames = []
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(action)
        while not future.done():
            deadline = time.monotonic() + interval_seconds
            frames.append(ImageGrab.grab())
            time.sleep(max(deadline - time.monotonic(), 0))
        future.result()
    return frames


def write_expression(window: X11Window) -> None:
    for stroke in create_strokes(TEXT, np.random.default_rng(0), jitter=1):
        window.draw_stroke(stroke * INK_SCALE + INK_ORIGIN, seconds_per_point=0.012)
        time.sleep(0.12)
    time.sleep(1.5)


def run_retrain(window: X11Window, store: RunStore) -> None:
    window.press_keys("ctrl+r")
    wait_until(lambda: any(record.status != RunStatus.RUNNING for record in store.list_runs()[0]), timeout=600)
    time.sleep(1)


def record_session(data_directory: Path) -> list[Image.Image]:
    """Drive the app on the current display, and return the frames."""
    settings = QSettings(str(data_directory / "settings.ini"), QSettings.Format.IniFormat)
    settings.setValue("notices/shortcut_offered", True)
    settings.sync()
    with subprocess.Popen(GUI_COMMAND, env=os.environ | {"MNIST_GUI_HOME": str(data_directory)}) as process:
        try:
            window = X11Window()
            run_xdotool("windowsize", "--sync", window.id, *WINDOW_SIZE)
            window.draw_stroke(np.array([(0, 0), (0, 100)]) + INK_ORIGIN)
            wait_until(window.copy_text)  # The model has loaded.
            window.press_keys("Escape")
            time.sleep(5)  # The status message fades out.
            writing_frames = record_frames(partial(write_expression, window), FRAME_MS / 1000)
            training_frames = record_frames(partial(run_retrain, window, RunStore(data_directory)), 0.25)
        finally:
            process.terminate()
    indices = np.linspace(0, len(training_frames) - 1, TRAINING_FRAME_COUNT).round().astype(int)
    return writing_frames + [training_frames[index] for index in indices]


def save_gif(frames: list[Image.Image], path: Path) -> None:
    """Save with one palette and no dithering, so that unchanged pixels compress away."""
    palette_sample = np.concatenate([np.asarray(frame) for frame in frames[:: -(len(frames) // 4)]])
    palette = Image.fromarray(palette_sample).quantize(64, Image.Quantize.FASTOCTREE)
    first_frame, *other_frames = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [FRAME_MS] * len(other_frames) + [FINAL_FRAME_MS]
    first_frame.save(path, save_all=True, append_images=other_frames, duration=durations, loop=0, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, nargs="?", default=PROJECT_ROOT / "docs/window.gif")
    output_path = parser.parse_args().output
    with start_xvfb(*WINDOW_SIZE) as display, tempfile.TemporaryDirectory() as data_directory:
        os.environ.update(DISPLAY=display, QT_QPA_PLATFORM="xcb")
        frames = record_session(Path(data_directory))
    save_gif(frames, output_path)
    print(f"Wrote {output_path}: {len(frames)} frames, {output_path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
