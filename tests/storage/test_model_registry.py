import os
from pathlib import Path

import pytest

from mnist_gui.storage.model_registry import ModelRegistry
from mnist_gui.storage.symbol_set import SymbolSet
from tests.support.models import create_digits_only_model, create_scored_model
from trainer.errors import InputError


@pytest.fixture
def registry(data_directory):
    return ModelRegistry(data_directory)


def test_reading_creates_nothing(registry, data_directory):
    assert registry.get_selected() == (registry.shipped, None)
    assert registry.get_selected("a-set") == (None, None)
    assert not data_directory.exists()


def test_a_model_as_good_as_the_shipped_one_is_promoted(registry, data_directory):
    first, refusal = registry.promote_model(create_scored_model())
    second, _ = registry.promote_model(create_scored_model())
    assert refusal is None
    assert second.title == f"{first.title} 2"
    assert ModelRegistry(data_directory).get_selected() == (second, None)


@pytest.mark.parametrize(
    ("scores", "reason"),
    [
        ({"mnist_check": 0.95}, "reads 95.0% of MNIST"),
        ({"mnist_check": None}, "has not been checked on MNIST"),
        ({"generated_check": 0.6}, "reads 60.0% of the check symbols"),
    ],
)
def test_a_weaker_model_is_stored_but_not_selected(registry, scores, reason):
    entry, refusal = registry.promote_model(create_scored_model(**scores))
    assert reason in refusal
    with pytest.raises(InputError, match=reason):
        registry.select_model(entry)
    assert registry.list_models() == ([registry.shipped, entry], [])
    assert registry.get_selected() == (registry.shipped, None)


def test_a_model_without_the_reject_class_is_not_promoted(registry, softmax_model):
    assert "cannot tell when ink is not a digit" in registry.promote_model(softmax_model)[1]


def test_a_model_without_operators_is_not_promoted_but_can_be_selected(registry):
    entry, refusal = registry.promote_model(create_digits_only_model())
    assert "no classes for signs and operators" in refusal
    registry.select_model(entry)
    assert registry.get_selected() == (entry, None)


def test_a_set_has_its_own_selection(registry, softmax_model):
    symbol_set = SymbolSet("a-set", "Numerals", tuple("9876543210"))
    entry, refusal = registry.promote_model(softmax_model, symbol_set)
    assert (entry.title, refusal) == ("Numerals", None)
    assert (registry.get_selected("a-set")[0], registry.get_selected()[0]) == (entry, registry.shipped)
    assert "classes differ" in registry.check_promotion(entry.card, SymbolSet("other", "Other", ("a", "b")))


def test_restoring_a_deleted_model_restores_its_selection(registry):
    entry, _ = registry.promote_model(create_scored_model())
    content = entry.path.read_bytes()
    deleted = registry.delete_model(entry)
    assert (registry.list_models()[0], registry.get_selected()) == ([registry.shipped], (registry.shipped, None))
    registry.restore_model(deleted)
    assert (entry.path.read_bytes(), registry.get_selected()) == (content, (entry, None))


def test_the_shipped_model_cannot_be_deleted(registry):
    with pytest.raises(InputError, match="cannot be changed"):
        registry.delete_model(registry.shipped)


def test_export_does_not_replace_a_file_of_another_kind(registry):
    path = Path("other.safetensors")
    path.write_bytes(b"another program's weights")
    with pytest.raises(InputError, match="will not be replaced"):
        registry.export_model(registry.shipped, path)
    assert path.read_bytes() == b"another program's weights"


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_an_unusable_selection_falls_back_to_the_shipped_model(registry, damage):
    entry, _ = registry.promote_model(create_scored_model())
    damage(entry.path)
    selected, error = registry.get_selected()
    assert selected.is_shipped
    assert entry.path.name in error
    assert "shipped model is reading instead" in error


def test_old_drafts_are_removed(registry):
    registry.remove_drafts()  # The directory does not exist yet.
    entry = registry.add_model(create_scored_model(), "Mine")
    draft_path = registry.directory / ".0123456789abcdef.draft"
    draft_path.write_bytes(b"half a model")
    os.utime(draft_path, (0, 0))
    registry.remove_drafts()
    assert list(registry.directory.iterdir()) == [entry.path]
