"""The commands of `mnist-gui`."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from mnist_gui.storage.model_registry import ModelRegistry
from mnist_gui.storage.sample_store import SampleStore
from tests.support import ink
from tests.support.canvas_ink import create_figure, create_line
from tests.support.commands import (
    GUI_COMMAND,
    interrupt_training,
    requires_posix,
    requires_programs,
    run_gui,
    run_process,
    run_trainer,
)
from tests.support.models import create_digits_only_model, create_scored_model
from trainer.assets import SHIPPED_MODEL_PATH

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Root ignores file permissions unless it drops that capability.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if sys.platform == "linux" and os.geteuid() == 0 else []


def write_lines(name, *lines):
    Path(name).write_text("".join(lines), "utf-8")
    return name


@pytest.fixture
def seven():
    return write_lines("seven.jsonl", ink.encode_line(ink.create_strokes("7"), label="7"))


@pytest.fixture
def shapes():
    figures = {"star": "star", "🏠": "house"}
    lines = (
        ink.encode_line(create_figure(figures[label], seed), label=label) for seed in range(4) for label in figures
    )
    return write_lines("shapes.jsonl", *lines)


def test_read_prints_one_line_for_each_input_with_a_tab_between_rows():
    two_rows = [*create_line("3.14"), *create_line("7+5=", origin=(30, 240))]
    write_lines("a.jsonl", *map(ink.encode_line, (two_rows, [], ink.create_strokes("dash"))))
    ink.render_image("2027").save("b.PNG")
    assert run_gui("read", "a.jsonl", "b.PNG") == (0, "3.14\t7+5=\n\n?\n2027\n", "")


def test_read_prints_json(seven):
    record = json.loads(run_gui("read", "--json", seven).stdout)
    (symbol,) = record.pop("digits")
    assert record == {"source": "seven.jsonl:1", "text": "7", "answers": [None]}
    assert (symbol["label"], symbol["digit"], symbol["accepted"], symbol["box"]) == ("7", 7, True, [0, 1, 58, 99])
    assert symbol["confidence"] == symbol["probabilities"][7] > 0.9
    assert sum(symbol["probabilities"]) + symbol["not_a_digit"] == pytest.approx(1, abs=1e-3)


def test_each_page_of_a_tiff_is_an_input():
    ink.render_image("25").save("pages.tiff", save_all=True, append_images=[ink.render_image("83")])
    records = map(json.loads, run_gui("read", "--json", "pages.tiff").stdout.splitlines())
    assert [(record["source"], record["text"]) for record in records] == [
        ("pages.tiff:1", "25"),
        ("pages.tiff:2", "83"),
    ]


def test_an_invalid_file_or_line_is_named_and_the_rest_are_read(seven):
    two, three = (ink.encode_line(ink.create_strokes(digit)) for digit in "23")
    write_lines("a.jsonl", two, "\n{oops\n", three)
    write_lines("b.png", "not an image")
    status, stdout, stderr = run_gui("read", "a.jsonl", "gone.jsonl", "b.png", seven)
    assert (status, stdout) == (1, "2\n3\n7\n")
    assert [line.split()[0].rstrip(":") for line in stderr.splitlines()] == ["a.jsonl:3", "gone.jsonl", "b.png"]


def test_read_refuses_a_model_of_tables(seven):
    status, stdout, stderr = run_gui("read", "--model", FIXTURES / "model-1-table.safetensors", seven)
    assert (status, stdout) == (1, "")
    assert "images" in stderr


def test_read_falls_back_to_the_shipped_model_and_says_so(seven, data_directory):
    entry, _ = ModelRegistry(data_directory).promote_model(create_scored_model())
    entry.path.unlink()
    _, stdout, stderr = run_gui("read", seven)
    assert stdout == "7\n"
    assert "shipped model is reading instead" in stderr


@pytest.mark.parametrize("version", [1, 2])
def test_the_samples_of_each_store_version_change_the_result(data_directory, version):
    data_directory.mkdir()
    shutil.copy(FIXTURES / f"samples-{version}.sqlite", data_directory / "samples.sqlite")
    assert run_gui("read", FIXTURES / "samples.jsonl") == (0, "7\n4\n?\n", "")


def test_teach_changes_the_result_and_adds_nothing_twice():
    write_lines(
        "a.jsonl", ink.encode_line(ink.create_strokes("star"), label=4), ink.encode_line(ink.create_strokes("2"))
    )
    status, stdout, stderr = run_gui("teach", "a.jsonl")
    assert (status, stdout) == (1, "1 sample added.\n")
    assert stderr.startswith('a.jsonl:2 needs a "label"')
    assert run_gui("teach", "a.jsonl").stdout == "0 samples added, 1 already known.\n"
    assert run_gui("read", "a.jsonl").stdout == "4\n2\n"


def test_teach_takes_a_directory_of_class_directories(data_directory):
    for name, text in (("7/mine.png", "1"), ("7/two.png", "77"), ("not-a-digit/scrawl.png", "8")):
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        ink.render_image(text).save(Path("mine", name))
    expected_error = f"{Path('mine/7/two.png')} holds more than one digit.\n"
    assert run_gui("teach", "mine") == (1, "2 samples added.\n", expected_error)
    assert list(SampleStore(data_directory).get_labels().values()) == ["7", "?"]
    assert run_gui("read", "mine/7/mine.png").stdout == "7\n"


def test_teach_leaves_a_damaged_store_and_offers_a_new_one(seven, data_directory):
    run_gui("teach", seven)
    path = data_directory / "samples.sqlite"
    path.write_bytes(content := path.read_bytes()[:5000])
    for command, expected_stdout in (("read", "7\n"), ("teach", "")):
        status, stdout, stderr = run_gui(command, seven)
        assert (status, stdout) == (1, expected_stdout)
        assert stderr.startswith(f"{path} is damaged")
    assert "Nothing was saved; add --new-store" in stderr

    assert run_gui("teach", "--new-store", seven)[:2] == (0, "1 sample added.\n")
    assert run_gui("teach", "--new-store", seven) == (0, "0 samples added, 1 already known.\n", "")
    assert path.read_bytes() == content


def test_a_symbol_set_is_taught_trained_and_read_only_by_name(shapes, seven):
    assert run_gui("teach", "--set", "Shapes", shapes) == (0, "Created the symbol set “Shapes”. 8 samples added.\n", "")
    assert "has no model yet" in run_gui("read", "--set", "shapes", shapes).stderr
    assert "expected one of: Digits, Shapes" in run_gui("read", "--set", "Shape", shapes).stderr
    assert run_gui("retrain", "--set", "Shapes").status == 0
    assert run_gui("read", "--set", "Shapes", shapes) == (0, "star\n🏠\n" * 4, "")
    assert run_gui("read", seven) == (0, "7\n", "")


def test_read_takes_a_model_of_any_image_classes(shapes):
    assert run_trainer("fit", "--data", shapes, "--out", "shapes.safetensors").status == 0
    write_lines(
        "row.jsonl", ink.encode_line([*ink.create_strokes("house"), *ink.create_strokes("star", 100, (160, 0))])
    )
    assert run_gui("read", "--model", "shapes.safetensors", "row.jsonl") == (0, "🏠 star\n", "")


def test_retrain_includes_the_samples_and_selects_its_model(seven, data_directory):
    run_gui("teach", seven)
    status, stdout, _ = run_gui("retrain")
    assert status == 0
    assert "1 of your samples" in stdout
    assert "The canvas now uses it." in stdout
    (model_path,) = (data_directory / "models").iterdir()
    assert ModelRegistry(data_directory).get_selected()[0].path == model_path


def test_read_uses_the_selected_model_unless_it_is_given_one(data_directory):
    registry = ModelRegistry(data_directory)
    registry.select_model(registry.add_model(create_digits_only_model(), "Mine"))
    path = write_lines("sum.jsonl", ink.encode_line(create_line("7+5")))
    assert re.fullmatch(r"7[^+]5\n", run_gui("read", path).stdout)
    assert run_gui("read", "--model", SHIPPED_MODEL_PATH, path).stdout == "7+5\n"


@requires_posix
def test_an_interrupt_ends_retraining_silently_and_saves_no_model(data_directory):
    assert interrupt_training([*GUI_COMMAND, "retrain"]) == ("", 130)
    assert not list(data_directory.rglob("*.safetensors"))


@requires_programs("prlimit")
def test_a_full_disk_loses_no_samples(seven, data_directory):
    run_gui("teach", seven)
    write_lines("more.jsonl", *(ink.encode_line(create_figure("3", seed), label=3) for seed in range(99)))
    status, _, stderr = run_process(["prlimit", "--fsize=40000", *GUI_COMMAND, "teach", "more.jsonl"])
    assert (status, stderr.count("\n")) == (1, 1)
    assert len(SampleStore(data_directory).get_labels()) == 1


@requires_programs("setpriv")
def test_a_read_only_data_directory_can_be_read_and_is_named_in_errors(seven, data_directory):
    run_gui("teach", seven)
    write_lines("two.jsonl", ink.encode_line(ink.create_strokes("2"), label=2))
    data_directory.chmod(0o555)
    assert run_process([*UNPRIVILEGED, *GUI_COMMAND, "read", seven]) == (0, "7\n", "")
    for arguments in (["teach", "two.jsonl"], ["retrain"]):
        status, _, stderr = run_process([*UNPRIVILEGED, *GUI_COMMAND, *arguments])
        assert (status, stderr.count("\n")) == (1, 1)
        assert str(data_directory) in stderr
    data_directory.chmod(0o755)


def test_a_bug_is_logged(seven, data_directory, monkeypatch):
    monkeypatch.setattr("mnist_gui.services.sources.create_sample", lambda *_: 1 / 0)
    status, _, stderr = run_gui("teach", seven)
    assert (status, stderr.count("\n")) == (1, 1)
    assert str(data_directory / "errors.log") in stderr
    assert "Traceback" in (data_directory / "errors.log").read_text("utf-8")
