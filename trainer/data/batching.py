"""The stream of training batches: shuffled, mixed with generated glyphs, and augmented.

Batches are grouped into blocks of shape (steps, batch size, ...). One call into XLA trains on a whole block.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Self

import numpy as np

from trainer.arrays import Array
from trainer.data.examples import Batch
from trainer.label_set import REJECT_LABEL, LabelSet
from trainer.recipe import Recipe
lazy from trainer.data.augmentation import distort_images  # OpenCV is imported only by the recipes that use it.
lazy from trainer.handwriting.generator import generate_glyphs, generate_rejects


@dataclass(frozen=True)
class MixingConfig:
    """How generated glyphs are mixed into the batches."""

    fraction: float  # Of each batch.
    reuse_count: int  # The mean number of times that a glyph is used, each time with another distortion.
    max_pool_size: int = 300_000


HANDWRITING_MIXING = MixingConfig(fraction=0.5, reuse_count=3)  # Chosen on the pen digits' training part.
REJECT_MIXING = MixingConfig(fraction=0.125, reuse_count=3)  # Chosen on DigiLeTs letters and Quick, Draw! doodles.

_MAX_EVALUATION_COUNT = 100
_MIN_BLOCK_COUNT = 50  # Each block yields one point of the loss curve.
_MAX_BLOCK_BYTES = 10_000_000
_MAX_BLOCK_ROWS_WITH_FEATURES = 4096  # Direction features cost more per row, and reports should stay frequent.
_PREFETCH_BLOCK_COUNT = 16


@dataclass(frozen=True)
class BatchPlan:
    """The sizes and step counts that a recipe implies for a data set."""

    real_count: int  # Rows of the training split in each batch.
    generated_count: int  # Generated glyphs in each batch.
    step_count: int
    steps_per_epoch: int
    steps_per_evaluation: int
    max_block_size: int  # The number of steps in a full block.

    @classmethod
    def from_recipe(cls, recipe: Recipe, train: Batch) -> Self:
        """Plan a run on the training split `train`."""
        row_count = len(train.labels)
        batch_size = recipe.batch or min(max(row_count // 100, 4), 128)
        mixing = _get_mixing(recipe)
        generated_count = math.ceil(batch_size * mixing.fraction) if mixing else 0
        real_count = max(batch_size - generated_count, 1)
        if not recipe.distortion:  # Repeating a row within a batch is useful only if its copies differ.
            real_count = min(real_count, row_count)
        steps_per_epoch = max(row_count // real_count, 1)
        if recipe.steps:
            step_count, steps_per_evaluation = recipe.steps, max(recipe.steps // 10, 1)
        else:
            step_count = recipe.epochs * steps_per_epoch
            steps_per_evaluation = steps_per_epoch * math.ceil(recipe.epochs / _MAX_EVALUATION_COUNT)
        block_rows = _MAX_BLOCK_BYTES // train.inputs[0].nbytes
        if recipe.features != "pixels":
            block_rows = min(block_rows, _MAX_BLOCK_ROWS_WITH_FEATURES)
        bounds = (step_count // _MIN_BLOCK_COUNT, steps_per_evaluation, block_rows // (real_count + generated_count))
        return cls(real_count, generated_count, step_count, steps_per_epoch, steps_per_evaluation, max(min(bounds), 1))

    @property
    def batch_size(self) -> int:
        return self.real_count + self.generated_count

    def is_evaluation_step(self, step: int) -> bool:
        return step % self.steps_per_evaluation == 0 or step == self.step_count

    def iterate_block_sizes(self) -> Iterator[int]:
        """Yield the number of steps in each block. Every evaluation step ends a block."""
        for start, stop in pairwise([*range(0, self.step_count, self.steps_per_evaluation), self.step_count]):
            yield from (min(self.max_block_size, stop - step) for step in range(start, stop, self.max_block_size))

    def pad_block(self, block: Batch) -> Batch:
        """Extend a short block to `max_block_size` steps, because a new shape would be compiled again."""
        if len(block.labels) == self.max_block_size:
            return block
        return block.select_rows(np.arange(self.max_block_size) % len(block.labels))


class BatchSampler:
    """Samples blocks of batches from a training split. The sequence depends only on the recipe and the data."""

    def __init__(
        self, recipe: Recipe, plan: BatchPlan, train: Batch, labels: LabelSet, rng: np.random.Generator
    ) -> None:
        self._recipe, self._plan, self._train, self._rng = recipe, plan, train, rng
        self._pool = None
        if mixing := _get_mixing(recipe):

            def generate_batch(count: int) -> Batch:
                if recipe.generated:
                    return Batch(*generate_glyphs(count, rng))
                return Batch(generate_rejects(count, rng), np.full(count, labels.get_index(REJECT_LABEL)))

            self._pool = _GlyphPool(generate_batch, mixing, train.inputs.shape[1:], rng)

    def sample_block(self, step_count: int) -> Batch:
        """Return `step_count` random batches, of shape (step_count, batch size, ...), without advancing the epoch."""
        return self._create_block(self._rng.integers(len(self._train.labels), size=(step_count, self._plan.real_count)))

    def sample_rows(self, count: int) -> Batch:
        """Return `count` rows from the distribution of the training batches, as arrays of shape (count, ...)."""
        block = self.sample_block(math.ceil(count / self._plan.batch_size))
        rows = Batch(*(array.reshape(-1, *array.shape[2:]) for array in block))
        return rows.select_rows(self._rng.permutation(len(rows.labels))[:count])

    @contextmanager
    def prefetch_blocks(self) -> Iterator[Iterator[Batch]]:
        """Yield an iterator over all blocks of the plan, which a thread prepares while XLA compiles and trains."""
        batch_indices = _iterate_shuffled_indices(len(self._train.labels), self._plan.real_count, self._rng)

        def create_next_block(step_count: int) -> Batch:
            return self._create_block(np.stack(list(islice(batch_indices, step_count))))

        executor = ThreadPoolExecutor(max_workers=1)
        try:
            yield executor.map(create_next_block, self._plan.iterate_block_sizes(), buffersize=_PREFETCH_BLOCK_COUNT)
        finally:
            executor.shutdown(cancel_futures=True)

    def _create_block(self, row_indices: Array) -> Batch:
        """Take rows by `row_indices`, of shape (steps, real_count); append generated glyphs; and distort them all."""
        inputs, labels = self._train.select_rows(row_indices)
        if self._pool:
            generated = self._pool.sample_glyphs(len(row_indices), self._plan.generated_count)
            inputs, labels = np.hstack([inputs, generated.inputs]), np.hstack([labels, generated.labels])
        if strength := self._recipe.distortion:
            images = inputs.reshape(-1, *inputs.shape[2:])
            inputs = distort_images(images, strength, self._rng, self._recipe.elasticity).reshape(inputs.shape)
        return Batch(inputs, labels)


class _GlyphPool:
    """A ring buffer of generated glyphs. Generation is slow, so a request mixes new glyphs with earlier ones."""

    def __init__(
        self, generate: Callable[[int], Batch], config: MixingConfig, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        self._generate, self._config, self._rng = generate, config, rng
        capacity = config.max_pool_size  # The system allocates the memory only as it is written.
        self._buffer = Batch(np.empty((capacity, *shape), np.uint8), np.empty(capacity, np.int32))
        self._generated_count = 0

    def sample_glyphs(self, step_count: int, batch_size: int) -> Batch:
        capacity, count = self._config.max_pool_size, step_count * batch_size
        new_count = math.ceil(count / self._config.reuse_count)
        new_indices = (self._generated_count + np.arange(new_count)) % capacity
        self._buffer.inputs[new_indices], self._buffer.labels[new_indices] = self._generate(new_count)
        self._generated_count += new_count
        reused_indices = self._rng.integers(min(self._generated_count, capacity), size=count - new_count)
        indices = self._rng.permutation(np.concatenate([new_indices, reused_indices]))
        return self._buffer.select_rows(indices.reshape(step_count, batch_size))


def _get_mixing(recipe: Recipe) -> MixingConfig | None:
    if recipe.generated:
        return HANDWRITING_MIXING
    return REJECT_MIXING if recipe.rejects else None


def _iterate_shuffled_indices(row_count: int, batch_size: int, rng: np.random.Generator) -> Iterator[Array]:
    """Yield the row indices of each batch, reshuffled every epoch. A batch larger than the data repeats its rows."""
    batches_per_epoch = max(row_count // batch_size, 1)
    while True:
        yield from np.resize(rng.permutation(row_count), (batches_per_epoch, batch_size))
