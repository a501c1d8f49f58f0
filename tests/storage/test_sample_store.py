import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mnist_gui.storage import sample_database
from mnist_gui.storage.sample import Sample
from mnist_gui.storage.sample_database import DamagedStoreError
from mnist_gui.storage.sample_store import SampleStore
from mnist_gui.storage.symbol_set import DIGIT_SET
from tests.support.commands import requires_posix, run_process
from trainer.errors import InputError

TESTS_DIRECTORY = Path(__file__).parents[1]


def create_sample(number, label="3"):
    return Sample(f"key-{number:04}", label, f"[[[0,0],[{number},1]]]", bytes([number % 256]) * 784)


def copy_fixture(version, data_directory):
    data_directory.mkdir()
    return Path(shutil.copy(TESTS_DIRECTORY / f"fixtures/samples-{version}.sqlite", data_directory / "samples.sqlite"))


def execute_sql(script, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def get_contents(store):
    return {item: set(store.get_samples(store.get_labels(item.id), item.id)) for item in store.get_symbol_sets()}


@pytest.fixture
def store(data_directory):
    return SampleStore(data_directory)


@pytest.fixture
def set_id(store):
    samples = [create_sample(1, "star"), create_sample(2, "moon"), create_sample(3, "star")]
    return store.create_symbol_set("Shapes", ["star", "moon", "🙂"], samples).set_id


@pytest.mark.parametrize("version", range(1, sample_database.VERSION + 1))
def test_reading_a_store_of_each_version_does_not_modify_it(store, data_directory, version):
    path = copy_fixture(version, data_directory)
    content = path.read_bytes()
    store.check_integrity()
    store.export_samples(Path("all.jsonl"))
    assert Path("all.jsonl").read_text("utf-8") == (TESTS_DIRECTORY / "fixtures/samples.jsonl").read_text("utf-8")
    assert path.read_bytes() == content


def test_the_version_2_fixture_has_its_symbol_set(store, data_directory):
    copy_fixture(2, data_directory)
    symbol_set = store.find_symbol_set("shapes")
    assert (symbol_set.name, symbol_set.labels) == ("Shapes", ("star", "house", "🙂"))
    assert list(store.get_labels(symbol_set.id).values()) == ["star", "house"]


def test_the_first_write_migrates_version_1_and_keeps_the_samples_in_order(store, data_directory):
    path = copy_fixture(1, data_directory)
    samples = store.get_samples(store.get_labels())
    store.add_samples([create_sample(1)])
    assert store.get_samples(store.get_labels()) == [*samples, create_sample(1)]
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (sample_database.VERSION,)


def test_a_failed_write_leaves_version_1_unmigrated(store, data_directory):
    path = copy_fixture(1, data_directory)
    content = path.read_bytes()
    with pytest.raises(InputError, match="needs a name"):
        store.create_symbol_set(" ")
    assert path.read_bytes() == content


def test_reading_creates_nothing(store, data_directory):
    assert (store.get_labels(), store.get_symbol_sets()) == ({}, [DIGIT_SET])
    assert not data_directory.exists()


def test_sets_keep_their_samples_apart(store, set_id):
    store.add_samples([create_sample(1, "7")])
    assert store.get_labels() == {"key-0001": "7"}
    assert store.get_labels(set_id)["key-0001"] == "star"


@pytest.mark.parametrize(
    ("method", "arguments", "classes", "labels"),
    [
        ("add_class", ["  big\tsun "], ("star", "moon", "🙂", "big sun"), ["star", "moon", "star"]),
        ("rename_class", ["star", "<b>&"], ("<b>&", "moon", "🙂"), ["<b>&", "moon", "<b>&"]),
        ("rename_class", ["star", "Star"], ("Star", "moon", "🙂"), ["Star", "moon", "Star"]),
        ("merge_classes", ["star", "moon"], ("moon", "🙂"), ["moon"] * 3),
        ("remove_class", ["star"], ("moon", "🙂"), ["moon"]),
    ],
)
def test_a_class_edit_and_its_undo(store, set_id, method, arguments, classes, labels):
    contents = get_contents(store)
    undo = getattr(store, method)(set_id, *arguments)
    assert store.find_symbol_set("Shapes").labels == classes
    assert list(store.get_labels(set_id).values()) == labels
    store.apply_change(undo)
    assert get_contents(store) == contents


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("add_class", ["STAR"], "already has a class called “star”"),
        ("add_class", [" "], "needs a name"),
        ("add_class", ["?"], "belongs to no class"),
        ("add_class", ["x" * 201], "limit of 200"),
        ("rename_class", ["star", "moon"], "already has a class called “moon”"),
        ("rename_symbol_set", ["digits"], "already a symbol set called “Digits”"),
    ],
)
def test_an_invalid_name_changes_nothing(store, set_id, method, arguments, message):
    contents = get_contents(store)
    with pytest.raises(InputError, match=message):
        getattr(store, method)(set_id, *arguments)
    assert get_contents(store) == contents


def test_the_digit_set_cannot_be_edited(store):
    with pytest.raises(InputError, match="built in"):
        store.remove_class(DIGIT_SET.id, "7")


def test_imported_labels_join_existing_classes_or_become_new_ones(store, set_id):
    store.add_samples([create_sample(4, "Moon"), create_sample(5, "sun"), create_sample(6, "?")], set_id)
    assert store.find_symbol_set("Shapes").labels == ("star", "moon", "🙂", "sun")
    assert store.get_labels(set_id)["key-0004"] == "moon"


def test_a_set_needs_two_classes_and_no_empty_one_to_be_trained(store, set_id):
    with pytest.raises(InputError, match="no samples of “🙂”"):
        store.check_trainable(store.find_symbol_set("Shapes"))
    store.remove_class(set_id, "🙂")
    store.check_trainable(store.find_symbol_set("Shapes"))
    store.merge_classes(set_id, "star", "moon")
    with pytest.raises(InputError, match="has one class"):
        store.check_trainable(store.find_symbol_set("Shapes"))


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.integers(0, 5), st.sampled_from("abc"), st.sampled_from("abcd")), max_size=6
    )
)
def test_undoing_any_edits_in_reverse_restores_the_store(tmp_path_factory, edits):
    store = SampleStore(tmp_path_factory.mktemp("store"))
    set_id = store.create_symbol_set("Letters", "abc", [create_sample(0, "a"), create_sample(1, "b")]).set_id
    contents, undo_changes = get_contents(store), []
    for operation_index, number, label, other_label in edits:
        operations = (
            partial(store.add_samples, [create_sample(number, other_label)], set_id),
            partial(store.delete_samples, [create_sample(number).key], set_id),
            partial(store.merge_classes, set_id, label, other_label),
            partial(store.remove_class, set_id, label),
            partial(store.rename_symbol_set, set_id, label),
        )
        undo_changes.append(operations[operation_index]())
    undo_changes.append(store.delete_symbol_set(set_id))
    for change in reversed(undo_changes):
        store.apply_change(change)
    assert get_contents(store) == contents


def test_concurrent_writers_share_one_store(data_directory):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: SampleStore(data_directory).add_samples([create_sample(number)]), range(60)))
    assert len(SampleStore(data_directory).get_labels()) == 60


def zero_a_middle_page(path):
    content = bytearray(path.read_bytes())
    content[8 * 4096 : 9 * 4096] = bytes(4096)
    path.write_bytes(content)


def replace_bytes(old, new, path):
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"not a database, " * 99),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        partial(execute_sql, "PRAGMA user_version = 0"),
        partial(execute_sql, "DROP TABLE samples"),
        zero_a_middle_page,
        partial(replace_bytes, b"key-00073[", b"key-90073["),
        partial(replace_bytes, b"[[[0,0],[7,1]]]", b"[[[0,0],[7,1]]\xff"),
    ],
    ids=["text", "truncated", "foreign", "no table", "zeroed page", "index mismatch", "invalid strokes"],
)
def test_a_damaged_store_is_never_written_and_a_new_one_starts_beside_it(store, damage):
    store.add_samples(map(create_sample, range(60)))
    damaged_path = store.path
    damage(damaged_path)
    content = damaged_path.read_bytes()
    for operation in (store.check_integrity, partial(store.add_samples, [create_sample(99)])):
        with pytest.raises(DamagedStoreError, match="has been left as it is"):
            operation()

    assert store.start_new_store() == damaged_path.with_name("samples-new-1.sqlite")
    store.add_samples([create_sample(99)])
    assert SampleStore(damaged_path.parent).get_labels() == {"key-0099": "3"}
    assert damaged_path.read_bytes() == content


def test_a_newer_store_is_refused_but_not_called_damaged(store):
    store.add_samples([create_sample(1)])
    execute_sql("PRAGMA user_version = 99", store.path)
    with pytest.raises(InputError, match="needs a newer") as raised:
        store.add_samples([create_sample(2)])
    assert not isinstance(raised.value, DamagedStoreError)


@requires_posix
def test_kills_while_saving_lose_nothing(data_directory):
    command = [sys.executable, TESTS_DIRECTORY / "support/kill_while_saving.py", data_directory, 200]
    assert run_process(command) == (0, "200 kills survived\n", "")
