import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mnist_gui.storage.run_store import MAX_AUTO_VISIBLE_RUNS, RunSettings, RunStatus, RunStore
from tests.support.runs import create_events, save_run
from trainer import presets
from trainer.errors import InputError
from trainer.events import Checked

FIXTURE = Path(__file__).parents[1] / "fixtures" / "runs-1"
HOLD_RUN_SCRIPT = """
import sys
from pathlib import Path
from mnist_gui.storage.run_store import RunSettings, RunStore
from trainer import presets
writer = RunStore(Path(sys.argv[1])).create_run("killed", RunSettings(presets.SOFTMAX))
(writer.scratch_directory / "snapshot").write_bytes(b"weights")
print("ready", flush=True)
sys.stdin.read()
"""


@pytest.fixture
def store(data_directory):
    return RunStore(data_directory)


def test_listing_creates_nothing(store, data_directory):
    assert store.list_runs() == ([], [])
    assert not data_directory.exists()


def test_a_run_keeps_its_settings_events_and_scores(store, data_directory):
    recipe = presets.SOFTMAX.but(dropout=0.5)
    saved = save_run(data_directory, "=1+1 <b>", recipe)
    assert store.list_runs() == ([saved], [])
    assert (saved.name, saved.settings.recipe, saved.scores.test) == ("=1+1 <b>", recipe, 0.8)
    assert store.load_events(saved.id) == create_events()


def test_format_1_opens_unchanged(store):
    shutil.copytree(FIXTURE, store.directory)
    (record,), errors = store.list_runs()
    assert (record.name, record.status, errors) == ("Zoë’s first run", RunStatus.FINISHED, [])
    assert (record.settings.recipe.name, record.settings.recipe.learning_rate) == ("softmax-8x8", 0.25)
    checks = [event for event in store.load_events(record.id) if isinstance(event, Checked)]
    assert (len(checks), checks[-1].accuracy) == (10, record.scores.test)
    for path in FIXTURE.glob("*/*"):
        assert (store.directory / path.relative_to(FIXTURE)).read_bytes() == path.read_bytes()


def test_a_killed_run_is_interrupted_and_leaves_no_scratch_files(store, data_directory):
    command = [sys.executable, "-c", HOLD_RUN_SCRIPT, str(data_directory)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=FIXTURE.parents[2]) as process:
        assert process.stdout.readline().strip() == b"ready"
        (record,), _ = store.list_runs()
        assert record.status == RunStatus.RUNNING
        with pytest.raises(InputError, match="still running"):
            store.remove_run(record.id)
        process.kill()
    assert store.list_runs()[0][0].status == RunStatus.INTERRUPTED
    assert not list(data_directory.rglob("snapshot"))


def test_a_rename_during_a_run_survives_its_end(store):
    writer = store.create_run("before", RunSettings(presets.SOFTMAX))
    store.update_record(writer.record.id, name="after")
    assert store.list_runs()[0][0].status == RunStatus.RUNNING
    assert writer.close(RunStatus.STOPPED).name == "after"


def test_a_truncated_event_is_skipped(store, data_directory):
    record = save_run(data_directory, "run")
    path = store.directory / record.id / "events.jsonl"
    path.write_bytes(path.read_bytes()[:-9])
    assert store.load_events(record.id) == create_events()[:-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b'{"format": 2, "new": 1}', "needs a newer"), (b'{"format": 1', "not a valid"), (b"\xff\xfe", "not a valid")],
)
def test_an_unreadable_run_is_reported_and_left_unchanged(store, data_directory, content, message):
    damaged, intact = save_run(data_directory, "damaged"), save_run(data_directory, "intact")
    path = store.directory / damaged.id / "run.json"
    path.write_bytes(content)
    records, (error,) = store.list_runs()
    assert (records, path.read_bytes()) == ([intact], content)
    assert message in error
    assert str(path) in error


def test_new_runs_get_unique_names_and_colors_and_hide_the_oldest(store, data_directory):
    for _ in range(MAX_AUTO_VISIBLE_RUNS + 2):
        save_run(data_directory, "run")
    records, _ = store.list_runs()
    assert [record.name for record in records][-3:] == ["run 3", "run 2", "run"]
    assert [record.is_visible for record in records] == [True] * MAX_AUTO_VISIBLE_RUNS + [False] * 2
    store.set_visibility({record.id: True for record in records})
    assert len({record.color_index for record in store.list_runs()[0]}) == len(records)


def test_a_removed_run_can_be_restored(store, data_directory):
    record = save_run(data_directory, "run")
    removed = store.remove_run(record.id)
    assert not list(store.directory.iterdir())
    store.restore_run(removed)
    assert (store.list_runs(), store.load_events(record.id)) == (([record], []), create_events())
