"""The optimizer, the loss, the training step and the training loop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
import optax
from flax import nnx

from trainer.data.batching import BatchPlan, BatchSampler
from trainer.data.dataset import Dataset
from trainer.data.examples import Batch
from trainer.inference import BULK_BATCH_SIZE, Predictor
from trainer.model import Architecture, Card, Model
from trainer.monitor import RunMonitor, Watcher
from trainer.network import MLP
from trainer.recipe import Recipe
from trainer.runtime import XLA_OPTIONS, limit_blas_threads
from trainer.weights import export_weights

_WHITENING_SAMPLE_SIZE = 2048


class Metrics(NamedTuple):
    loss: jax.Array
    accuracy: jax.Array


def create_optimizer(recipe: Recipe, step_count: int) -> optax.GradientTransformation:
    """Return the recipe's optimizer, with its learning rate schedule over `step_count` steps.

    Weight decay is decoupled, as in AdamW: each step shrinks the weights by learning rate × `weight_decay`.
    """
    learning_rate = peak = recipe.learning_rate
    if recipe.anneal:
        learning_rate = optax.warmup_cosine_decay_schedule(peak / 20, peak, step_count // 10, step_count + 1)
    match recipe.optimiser:
        case "adam":
            return optax.adamw(learning_rate, weight_decay=recipe.weight_decay)
        case "muon":
            return optax.contrib.muon(learning_rate, weight_decay=recipe.weight_decay, consistent_rms=0.2)
        case "sgd" | "momentum":
            return optax.chain(
                optax.trace(decay=0.9) if recipe.optimiser == "momentum" else optax.identity(),
                optax.add_decayed_weights(recipe.weight_decay),
                optax.scale_by_learning_rate(learning_rate),
            )


def loss_fn(network: MLP, batch: Batch, smoothing: float) -> tuple[jax.Array, Metrics]:
    """Return the label-smoothed cross-entropy to minimize, and the unsmoothed loss and the accuracy to report."""
    logits = network(batch.inputs)  # type: ignore[arg-type]
    targets = jax.nn.one_hot(batch.labels, logits.shape[1])
    loss = optax.softmax_cross_entropy(logits, optax.smooth_labels(targets, smoothing)).mean()
    accuracy = (logits.argmax(axis=1) == batch.labels).mean()
    return loss, Metrics(optax.softmax_cross_entropy(logits, targets).mean(), accuracy)


def train_step(network: MLP, optimizer: nnx.Optimizer[MLP], batch: Batch, smoothing: float) -> Metrics:
    """Update `network` and `optimizer` in place, with one step of gradient descent on `batch`."""
    grads, metrics = nnx.grad(loss_fn, has_aux=True)(network, batch, smoothing)
    optimizer.update(network, grads)
    return metrics  # type: ignore[no-any-return]


class TrainState(NamedTuple):
    network: MLP
    optimizer: nnx.Optimizer[MLP]


@partial(jax.jit, static_argnames=("architecture", "recipe", "step_count"), compiler_options=XLA_OPTIONS)
def create_train_state(architecture: Architecture, recipe: Recipe, step_count: int, seed: int) -> TrainState:
    """Initialize the network and the optimizer. Without `jit`, each array's initializer would compile separately."""
    rngs = nnx.Rngs(jax.random.key(seed, impl="philox2x32"))  # It compiles three times as fast as the default.
    network = MLP(architecture, recipe.dropout, recipe.deviation, rngs=rngs)
    return TrainState(network, nnx.Optimizer(network, create_optimizer(recipe, step_count), wrt=nnx.Param))


@partial(jax.jit, static_argnames="smoothing", compiler_options=XLA_OPTIONS)
def train_steps(state: TrainState, block: Batch, start: int, stop: int, smoothing: float) -> tuple[TrainState, Metrics]:
    """Apply `train_step` to batches `start` to `stop` of a block, and return the new state and the mean metrics.

    The loop is inside the compiled function, because a step can take less time than a call from Python.
    """

    def loop_body(index: jax.Array, carry: tuple[TrainState, Metrics]) -> tuple[TrainState, Metrics]:
        state, means = carry
        metrics = train_step(*state, jax.tree.map(lambda array: array[index], block), smoothing)
        return state, jax.tree.map(lambda mean, value: mean + value / (stop - start), means, metrics)

    zero = jax.numpy.zeros(())
    return jax.lax.fori_loop(start, stop, loop_body, (state, Metrics(zero, zero)))  # type: ignore[no-any-return]


@limit_blas_threads()
def train_model(
    card: Card, dataset: Dataset, watch: Watcher, acquire_steps: Callable[[int], int] = lambda count: count
) -> Model:
    """Train the network that `card` describes on `dataset`.

    Args:
        card: The architecture and the recipe.
        dataset: The preprocessed splits.
        watch: Called with each event and the current model.
        acquire_steps: Called with a number of steps; returns how many of them may run now. It may block, to pause.

    Returns:
        The trained model, with its scores and history in its card.

    Raises:
        InputError: The loss became NaN or infinite.
    """
    recipe = card.recipe
    plan = BatchPlan.from_recipe(recipe, dataset.train)
    monitor = RunMonitor(dataset, plan, watch)
    sampler = BatchSampler(recipe, plan, dataset.train, card.architecture.labels, np.random.default_rng(recipe.seed))
    example_block = plan.pad_block(sampler.sample_block(1))
    initial_batch = sampler.sample_rows(_WHITENING_SAMPLE_SIZE if recipe.components else BULK_BATCH_SIZE)
    # The seed is kept out of the static recipe, so that runs that differ only in their seed compile once.
    init_arguments = (card.architecture, recipe.but(seed=0), plan.step_count, recipe.seed)

    with sampler.prefetch_blocks() as blocks, ThreadPoolExecutor(max_workers=1) as executor:
        # Compilation needs only shapes, so it runs in a thread while the network is initialized.
        lowered = train_steps.lower(
            create_train_state.eval_shape(*init_arguments), example_block, 0, 0, recipe.smoothing
        )
        compilation = executor.submit(lowered.compile)
        state = create_train_state(*init_arguments)
        if recipe.components:
            fit_whitening(state.network, card, initial_batch)
        model = Model(card, export_weights(state.network))
        monitor.report_start(model, initial_batch.select_rows(np.arange(BULK_BATCH_SIZE)))

        for block in blocks:
            start = 0
            while start < len(block.labels):
                stop = start + acquire_steps(len(block.labels) - start)
                state, metrics = compilation.result()(state, plan.pad_block(block), start, stop)
                model = Model(card, export_weights(state.network))
                monitor.report_steps(model, stop - start, float(metrics.loss), float(metrics.accuracy))
                start = stop

    return monitor.report_finish(model)


def fit_whitening(network: MLP, card: Card, batch: Batch) -> None:
    """Fit the network's whitening layer to the features of `batch`."""
    features, *_ = Predictor(Model(card, export_weights(network))).compute_activations(batch.inputs)
    network.whitening.fit(features)
