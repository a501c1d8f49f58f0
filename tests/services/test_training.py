import pytest

from mnist_gui.services.training import TrainingRun, retrain_model
from mnist_gui.storage.model_registry import ModelRegistry
from mnist_gui.storage.run_store import RunSettings, RunStatus, RunStore
from mnist_gui.storage.sample_store import SampleStore
from tests.support.runs import SHAPES, create_shape_set
from trainer import presets
from trainer.data.options import LoadOptions
from trainer.errors import InputError
from trainer.events import Failed, Progress, encode_event


def test_retrain_saves_the_run_and_selects_the_model_of_a_symbol_set(data_directory):
    symbol_set, events = create_shape_set(data_directory), []
    entry, refusal = retrain_model(data_directory, symbol_set, events.append)
    assert (refusal, ModelRegistry(data_directory).get_selected(symbol_set.id)) == (None, (entry, None))
    assert set(entry.labels) == {*SHAPES, "?"}

    store = RunStore(data_directory)
    (record,), _ = store.list_runs()
    assert (record.name, record.status, record.model_file_name) == ("Shapes", RunStatus.FINISHED, entry.path.name)
    assert record.scores.test is None  # Nine drawings are too few to hold any out.
    assert store.load_events(record.id) == events[:-1]
    assert not list(data_directory.rglob("scratch"))


def test_an_exception_in_the_callback_interrupts_the_run(data_directory):
    def raise_interrupt(event):
        if isinstance(event, Progress):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        retrain_model(data_directory, create_shape_set(data_directory), raise_interrupt)
    assert RunStore(data_directory).list_runs()[0][0].status == RunStatus.INTERRUPTED
    assert not list(data_directory.rglob("*.safetensors"))


def test_a_set_with_an_empty_class_starts_no_run(data_directory):
    store = SampleStore(data_directory)
    store.add_class(create_shape_set(data_directory).id, "moon")
    with pytest.raises(InputError, match="moon"):
        TrainingRun(data_directory, RunSettings(presets.SYMBOLS), store.find_symbol_set("Shapes"))
    assert RunStore(data_directory).list_runs() == ([], [])


@pytest.mark.parametrize(
    ("line", "exit_code", "error_type", "message", "status"),
    [
        (encode_event(Failed("No such column.")).encode(), 1, InputError, "No such column", RunStatus.FAILED),
        (b"", None, InputError, "killed", RunStatus.INTERRUPTED),
        (b"ImportError: \xff jax", 1, RuntimeError, "ImportError", RunStatus.FAILED),
    ],
)
def test_a_run_without_a_result_records_why(data_directory, line, exit_code, error_type, message, status):
    run = TrainingRun(data_directory, RunSettings(presets.SOFTMAX))
    run.read_output([line])
    with pytest.raises(error_type, match=message):
        run.finish_run(exit_code)
    (record,), _ = RunStore(data_directory).list_runs()
    assert (record.status, bool(record.error)) == (status, True)


def test_user_text_in_the_command_stays_one_argument(data_directory):
    settings = RunSettings(presets.PLAIN, "-my data.csv", LoadOptions(label_column="--out x"))
    run = TrainingRun(data_directory, settings)
    assert {"--data=-my data.csv", "--label-column=--out x"} <= set(run.get_command(is_supervised=False))
    run.abort_run(RunStatus.STOPPED)
