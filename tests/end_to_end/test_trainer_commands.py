"""The commands of `mnist-train`, from a file to printed results."""

import json
from pathlib import Path

import numpy as np
import pytest

import trainer
from tests.support.commands import (
    TRAINER_COMMAND,
    interrupt_training,
    requires_posix,
    requires_programs,
    run_process,
    run_trainer,
)
from trainer.assets import MNIST_DIRECTORY, SHIPPED_MODEL_PATH


def test_fit_evaluate_and_predict_on_a_table():
    rows = np.random.default_rng(0).normal(size=(400, 2))
    lines = (f"{a * 1000};{'high' if a > b else 'low'};{b}\n" for a, b in rows)
    Path("t.csv").write_text("a;label;b\n" + "".join(lines))
    status, stdout, _ = run_trainer("fit", "--data", "t.csv", "--hidden", "16,16")
    assert status == 0
    assert "held out" in stdout
    assert trainer.load("model.safetensors").architecture.layer_sizes == (2, 16, 16, 2)

    Path("new.csv").write_text("b,a\n1,-2000\n-1,2000\n")
    assert run_trainer("predict", "model.safetensors", "new.csv") == (0, "low\nhigh\n", "")
    _, stdout, stderr = run_trainer("evaluate", "model.safetensors", "t.csv")
    assert stdout.splitlines()[2].split() == ["high", "low"]
    assert "trained on t.csv" in stderr


def test_fit_prints_events_and_saves_under_a_free_name():
    Path("model.safetensors").write_text("precious")
    status, stdout, _ = run_trainer("fit", "--preset", "softmax-8x8", "--epochs", 2, "--json")
    events = [json.loads(line)["event"] for line in stdout.splitlines()]
    assert (status, events[0], events.count("checked"), events[-1]) == (0, "started", 2, "finished")
    assert Path("model.safetensors").read_text() == "precious"
    assert trainer.load("model-2.safetensors").card.recipe.epochs == 2


def test_predict_reads_an_idx_file_and_gives_only_digits():
    labels = run_trainer("predict", SHIPPED_MODEL_PATH, MNIST_DIRECTORY / "t10k-images-idx3-ubyte.gz").stdout.split()
    assert (len(labels), labels[:5], set(labels)) == (10_000, list("72104"), set("0123456789"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fit", "--preset", "best"], "'best'"),
        (["fit", "--hidden", "many"], "many"),
        (["fit", "--out", "no/such/m.safetensors"], "m.safetensors"),
        (["fit", "--data", "gone.csv"], "gone.csv: No such file"),
        (["evaluate", "gone.safetensors"], "gone.safetensors: No such file"),
    ],
)
def test_an_invalid_argument_gets_one_line(arguments, cause):
    status, stdout, stderr = run_trainer(*arguments)
    assert (status, stdout, stderr.count("\n")) == (1, "", 1)
    assert cause in stderr


@requires_posix
def test_an_interrupt_ends_training_silently_and_saves_nothing(tmp_path):
    assert interrupt_training([*TRAINER_COMMAND, "fit"]) == ("", 130)
    assert not list(tmp_path.rglob("*.safetensors"))


@requires_programs("prlimit")
def test_a_full_disk_leaves_the_previous_model(tmp_path):
    Path("m.safetensors").write_bytes(content := SHIPPED_MODEL_PATH.read_bytes())
    command = ["prlimit", "--fsize=20000", *TRAINER_COMMAND, "fit", "--preset=softmax", "--out=m.safetensors"]
    status, _, stderr = run_process(command)
    assert (status, stderr.count("\n")) == (1, 1)
    assert Path("m.safetensors").read_bytes() == content
    assert not list(tmp_path.rglob("*.draft"))


@requires_programs("prlimit")
def test_an_oversized_header_is_refused_under_a_memory_limit():
    name = "big-images-idx3-ubyte"
    Path(name).write_bytes(b"\0\0\x08\x03" + np.array([4 * 10**9, 28, 28], ">u4").tobytes())
    status, _, stderr = run_process(["prlimit", f"--data={2**30}", *TRAINER_COMMAND, "fit", "--data", name])
    assert (status, stderr) == (1, f"{name} has more than the limit of 5,000,000 rows.\n")
