from pathlib import Path

import numpy as np
import pytest

import trainer
from mnist_gui.services.inspection import InspectionService
from mnist_gui.services.network_graph import LayerKind, find_strongest
from tests.support.ink import create_strokes
from tests.support.runs import write_box_table
from trainer.assets import SHIPPED_MODEL_PATH
from trainer.inference import Predictor
from trainer.ink.rasterization import rasterize_strokes

SEVEN = rasterize_strokes(create_strokes("7"))


@pytest.fixture
def service(data_directory):
    return InspectionService(data_directory)


@pytest.fixture
def softmax_path(softmax_model):
    trainer.save(softmax_model, path := Path("softmax.safetensors").absolute())
    return path


def test_the_graph_has_the_most_active_units_and_their_real_contributions(service):
    graph, is_example = service.inspect_graph(SHIPPED_MODEL_PATH, SEVEN, max_nodes=6)
    model = trainer.load()
    features, *hidden, _ = (layer[0] for layer in Predictor(model).compute_activations(SEVEN[None]))
    directions, first, *_, last, output = [*graph.layers[:2], *graph.layers[-2:]]
    assert (is_example, directions.kind, output.names[output.activations.argmax()]) == (
        False,
        LayerKind.DIRECTIONS,
        "7",
    )
    assert (first.size, set(first.indices)) == (len(hidden[0]), set(np.argsort(-abs(hidden[0]))[:6]))
    kernels = model.get_kernels()
    assert graph.contributions[0].sum(axis=0) == pytest.approx(features @ kernels[0][:, first.indices], abs=1e-3)
    expected = hidden[-1][last.indices, None] * kernels[-1][np.ix_(last.indices, output.indices)]
    assert graph.contributions[-1] == pytest.approx(expected)


def test_without_a_glyph_the_graph_shows_an_example(service, softmax_path):
    graph, is_example = service.inspect_graph(softmax_path, None, max_nodes=10)
    assert (is_example, graph.image.any(), graph.layers[-1].images.shape) == (True, True, (10, 28, 28))


def test_the_strongest_connections_come_last_and_zeros_are_left_out():
    assert find_strongest(np.array([[0, -5], [2, 0]]), 3) == [(1, 0), (0, 1)]


def test_evidence_lies_on_the_ink_and_supports_the_right_class(service):
    best, *_ = service.inspect_evidence(SHIPPED_MODEL_PATH, SEVEN, None).heatmaps
    (other,) = service.inspect_evidence(SHIPPED_MODEL_PATH, SEVEN, "6").heatmaps
    assert (best.caption[0], other.caption[0]) == ("7", "6")
    assert best.values.sum() > 0
    assert not best.values[SEVEN == 0].any()


def test_the_evidence_of_a_linear_model_follows_its_weights(service, softmax_model, softmax_path):
    (kernel,) = softmax_model.get_kernels()
    expected = (kernel[:, 3] - kernel.mean(axis=1)) * SEVEN.ravel()
    (heatmap,) = service.inspect_evidence(softmax_path, SEVEN, "3").heatmaps
    assert np.corrcoef(heatmap.values.ravel(), expected)[0, 1] > 0.6


def test_softmax_templates_are_its_weights(service, softmax_model, softmax_path):
    heatmaps = service.inspect_weights(softmax_path, 0).heatmaps
    assert [heatmap.caption for heatmap in heatmaps] == list("0123456789")
    assert np.corrcoef(heatmaps[3].values.ravel(), softmax_model.get_kernels()[0][:, 3])[0, 1] > 0.98


@pytest.mark.parametrize("label", ["4", "+"])
def test_an_output_unit_is_excited_most_by_its_own_class(service, label):
    architecture = trainer.load().architecture
    profile = service.inspect_unit(SHIPPED_MODEL_PATH, len(architecture.hidden), architecture.labels.get_index(label))
    assert (profile.example_labels, profile.example_images.shape) == ([label] * 8, (8, 28, 28))


def test_a_table_model_names_its_columns_even_after_its_data_is_gone(service):
    table_path, model_path = write_box_table(), Path("boxes.safetensors").absolute()
    trainer.save(trainer.fit(trainer.PRESETS["plain"].but(hidden=()), table_path), model_path)
    inputs = service.inspect_graph(model_path, SEVEN, max_nodes=10).graph.layers[0]
    assert (inputs.kind, set(inputs.names)) == (LayerKind.COLUMNS, {"width", "height", "color: red", "color: blue"})
    assert service.inspect_evidence(model_path, SEVEN, None).heatmaps == []

    table_path.unlink()
    profile = service.inspect_unit(model_path, 0, 0)
    assert (len(profile.column_weights), profile.example_labels) == (4, [])
