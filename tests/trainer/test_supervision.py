import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import trainer
from tests.support.commands import TRAINER_COMMAND
from trainer.callbacks import SnapshotWriter
from trainer.events import Finished, Progress, Snapshot, decode_event
from trainer.supervision import Supervisor


@pytest.fixture
def process():
    """A supervised run that is paused from the start."""
    options = ["--preset=softmax-8x8", "--json", "--supervised", "--snapshot=live.safetensors", "--out=out.safetensors"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*TRAINER_COMMAND, "fit", *options], **pipes) as process:
        process.stdin.write(b"pause\n")
        yield process
        process.kill()


def read_event(process, event_type):
    return next(event for event in map(decode_event, process.stdout) if isinstance(event, event_type))


def test_a_run_obeys_pause_step_speed_and_resume(process):
    snapshots = [read_event(process, Snapshot)]
    for _ in range(2):
        process.stdin.write(b"step\r\n")
        snapshots.append(read_event(process, Snapshot))
    kernels = [trainer.load(snapshot.path).get_kernels()[0] for snapshot in snapshots]
    assert [snapshot.step for snapshot in snapshots] == [0, 1, 2]
    assert not kernels[0].any()
    assert not np.array_equal(kernels[1], kernels[2])

    process.stdin.write(b"speed 50\nresume\n")
    assert [read_event(process, Snapshot).step for _ in range(3)] == [3, 4, 5]
    process.stdin.write(b"speed 0\n")
    read_event(process, Finished)
    assert process.wait(60) == 0
    np.testing.assert_equal(trainer.load("out.safetensors").weights, trainer.fit("softmax-8x8").weights)


def test_a_paused_run_exits_when_its_input_closes(process):
    read_event(process, Progress)
    process.stdin.close()
    assert process.wait(60) == 130
    assert not Path("out.safetensors").exists()


def test_slow_motion_spaces_single_steps():
    supervisor = Supervisor()
    assert supervisor.acquire_steps(20) == 20
    supervisor.apply_command("speed 20")
    start_time = time.monotonic()
    assert [supervisor.acquire_steps(20) for _ in range(3)] == [1, 1, 1]
    assert time.monotonic() - start_time >= 0.099


@pytest.mark.parametrize("command", ["stop", "speed", "speed -1", "speed nan"])
def test_an_invalid_command_is_reported_and_ignored(command, capsys):
    supervisor = Supervisor()
    supervisor.apply_command(command)
    assert supervisor.acquire_steps(20) == 20
    assert repr(command) in capsys.readouterr().err


def test_a_snapshot_that_is_open_elsewhere_is_deleted_later(tiny_model, tmp_path, monkeypatch):
    events = []
    writer = SnapshotWriter(tmp_path / "live.safetensors", events.append)

    def save_snapshots(steps):
        for step in steps:
            writer.record_model(tiny_model, step)
            writer.save_pending()

    def unlink_unless_open(path, missing_ok=False, unlink=Path.unlink):
        if path.name == "live-0.safetensors":
            raise PermissionError  # As on Windows.
        unlink(path, missing_ok)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", unlink_unless_open)
        save_snapshots(range(12))
    assert {path.stem for path in tmp_path.glob("live*")} == {f"live-{step}" for step in (0, *range(4, 12))}
    save_snapshots([12])
    assert not (tmp_path / "live-0.safetensors").exists()
    assert len({event.path for event in events}) == 13
