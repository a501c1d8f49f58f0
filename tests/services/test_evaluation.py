from pathlib import Path

import pytest

import trainer
from mnist_gui.services.evaluation import CellSelection, EvaluationRequest, EvaluationService
from mnist_gui.services.model_data import DataSplit
from mnist_gui.storage.sample_store import SampleStore
from tests.support.runs import SHAPES, create_shape_set, write_box_table
from trainer import presets
from trainer.assets import SHIPPED_MODEL_PATH
from trainer.errors import InputError


@pytest.fixture
def service(data_directory):
    return EvaluationService(data_directory)


def save_model(recipe, data=None):
    model, path = trainer.fit(recipe, data), Path("model.safetensors").absolute()
    trainer.save(model, path)
    return model, path


def test_the_test_split_gives_the_recorded_score_and_its_errors(service):
    model, path = save_model(presets.SOFTMAX_8X8)
    report, errors = service.evaluate_model(EvaluationRequest(path), CellSelection())
    matrix = report.confusion_matrix
    assert (report.data, matrix.trace() / matrix.sum()) == (DataSplit.TEST, pytest.approx(model.card.scores.test))
    assert errors.images.shape == (matrix.sum() - matrix.trace(), 8, 8)
    assert all(label != prediction for label, prediction in zip(errors.labels, errors.predictions, strict=True))
    _, row = service.evaluate_model(EvaluationRequest(path), CellSelection(3))
    assert (set(row.labels), row.total_count) == ({"3"}, matrix[3].sum())


def test_the_shipped_model_is_evaluated_on_operators_too(service):
    report, _ = service.evaluate_model(EvaluationRequest(SHIPPED_MODEL_PATH, DataSplit.GENERATED), CellSelection())
    assert report.classes == trainer.load().architecture.classes
    assert report.confusion_matrix.diagonal().all()


def test_a_table_model_is_evaluated_on_its_own_rows(service):
    table_path = write_box_table()
    _, path = save_model(presets.PLAIN.but(hidden=()), table_path)
    report, errors = service.evaluate_model(EvaluationRequest(path, DataSplit.TRAINING), CellSelection())
    assert (report.classes, errors.columns, errors.images) == (("tall", "wide"), ("width", "height", "color"), None)
    lines = table_path.read_text().splitlines()
    assert errors.rows
    assert all(",".join((*row, label)) in lines for row, label in zip(errors.rows, errors.labels, strict=True))
    assert not service.evaluate_model(EvaluationRequest(path), CellSelection())[0].has_data_changed

    table_path.write_text(
        "\n".join(line.replace("wide", "tall") for line in lines[:150]) + "\n" + "\n".join(lines[150:])
    )
    assert service.evaluate_model(EvaluationRequest(path, revision=1), CellSelection())[0].has_data_changed

    moved_path = table_path.rename("moved.csv")
    with pytest.raises(InputError, match=r"boxes\.csv, which cannot be found"):
        service.evaluate_model(EvaluationRequest(path, revision=2), CellSelection())
    assert service.evaluate_model(EvaluationRequest(path, moved_path), CellSelection())[0].confusion_matrix.sum() == 200


def test_a_symbol_model_falls_back_to_the_samples_of_its_set(service, data_directory):
    symbol_set, drawings_path = create_shape_set(data_directory), Path("drawings.jsonl")
    SampleStore(data_directory).export_samples(drawings_path, symbol_set.id)
    _, path = save_model(presets.SYMBOLS.but(steps=20), drawings_path)
    report, _ = service.evaluate_model(EvaluationRequest(path), CellSelection())
    assert (report.available_splits, set(report.classes)) == ([DataSplit.TRAINING, DataSplit.SAMPLES], set(SHAPES))
    drawings_path.unlink()
    report, _ = service.evaluate_model(EvaluationRequest(path, revision=1), CellSelection())
    assert (report.data, report.confusion_matrix.sum()) == (DataSplit.SAMPLES, 9)
