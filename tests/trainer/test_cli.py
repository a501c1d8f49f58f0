import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import trainer
from tests.support.commands import run_trainer

SHORT_RUN = ("fit", "--preset", "softmax-8x8", "--epochs", 1)


def test_flags_override_the_recipe_json():
    recipe_json = '{"seed": 3, "smoothing": 0.1, "steps": 5, "optimiser": "sgd"}'
    result = run_trainer(*SHORT_RUN, "--recipe", recipe_json, "--seed=4", "--optimiser=Momentum", "--dropout=0.1")
    recipe = trainer.load("model.safetensors").card.recipe
    assert (result.status, result.stderr) == (0, "")
    assert (recipe.seed, recipe.smoothing, recipe.steps, recipe.dropout) == (4, 0.1, 0, 0.1)
    assert recipe.optimiser == "momentum"


@pytest.mark.parametrize("content", [safetensors.numpy.save({"weight": np.ones(2)}), b"notes"])
def test_out_never_replaces_a_foreign_file(content):
    Path("other.safetensors").write_bytes(content)
    result = run_trainer(*SHORT_RUN, "--out", "other.safetensors")
    assert (result.status, result.stdout) == (1, "")
    assert "other.safetensors exists and is not an MNIST GUI model" in result.stderr
    assert Path("other.safetensors").read_bytes() == content


def test_only_a_named_model_is_replaced(tiny_model):
    trainer.save(tiny_model, "model.safetensors")
    assert "Saved as model-2.safetensors" in run_trainer(*SHORT_RUN).stdout
    assert trainer.load("model.safetensors").card == tiny_model.card
    assert run_trainer(*SHORT_RUN, "--out", "model.safetensors").status == 0
    assert trainer.load("model.safetensors").card.recipe.name == "softmax-8x8"


def test_a_failure_is_the_last_json_event():
    result = run_trainer("fit", "--json", "--epochs", 0)
    assert (result.status, json.loads(result.stdout)) == (1, {"event": "failed", "message": result.stderr.strip()})


def test_a_run_without_held_out_rows_reports_no_accuracy():
    Path("pairs.csv").write_text("size,label\n1,small\n2,small\n8,large\n9,large\n")
    fit_result = run_trainer("fit", "--data", "pairs.csv")
    evaluate_result = run_trainer("evaluate", "model.safetensors", "pairs.csv")
    assert (fit_result.status, evaluate_result.status) == (0, 0)
    assert "too few" in fit_result.stdout
    assert "%" not in fit_result.stdout
    assert "was trained on pairs.csv" in evaluate_result.stderr
