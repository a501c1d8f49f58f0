"""Each experiment must really show what its explanation says."""

import trainer
from mnist_gui.services.curves import Curves, Metric
from mnist_gui.services.experiments import EXPERIMENTS


def compute_validation_losses(title):
    (experiment,) = (experiment for experiment in EXPERIMENTS if experiment.title == title)
    histories = (trainer.fit(recipe).card.history for recipe in experiment.recipes.values())
    return [Curves(history).get_series(Metric.LOSS, is_held_out=True).values for history in histories]


def test_the_validation_loss_rises_on_few_images_unless_they_are_distorted():
    plain, distorted = compute_validation_losses("Overfitting")
    assert plain[-1] > 1.3 * plain.min()
    assert distorted[-1] < plain.min()


def test_the_middle_learning_rate_is_best_and_the_highest_is_worst():
    low, middle, high = (losses[-1] for losses in compute_validation_losses("Learning rate too high"))
    assert 1.5 * middle < low < high / 1.5


def test_a_hidden_layer_beats_the_linear_model():
    linear, hidden = compute_validation_losses("Linear against hidden layers")
    assert hidden[-1] < 0.7 * linear[-1]
