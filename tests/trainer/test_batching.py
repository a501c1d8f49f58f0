import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from trainer import Recipe
from trainer.data.augmentation import distort_images
from trainer.data.batching import BatchPlan, BatchSampler
from trainer.data.examples import Batch
from trainer.events import Checked, Progress, Started, create_history
from trainer.label_set import LabelSet


def create_blank_batch(row_count):
    return Batch(np.zeros((row_count, 28, 28), np.uint8), np.arange(row_count))


def sample_all_labels(recipe, row_count, labels):
    train = create_blank_batch(row_count)
    plan = BatchPlan.from_recipe(recipe, train)
    with BatchSampler(recipe, plan, train, labels, np.random.default_rng(0)).prefetch_blocks() as blocks:
        return np.concatenate([block.labels for block in blocks])


@given(st.integers(1, 5000), st.integers(0, 600), st.integers(1, 300))
def test_blocks_cover_the_run_and_end_at_every_evaluation(row_count, batch_size, epochs):
    plan = BatchPlan.from_recipe(Recipe(batch=batch_size, epochs=epochs), create_blank_batch(row_count))
    block_ends = np.cumsum(list(plan.iterate_block_sizes()))
    assert block_ends[-1] == plan.step_count == epochs * plan.steps_per_epoch
    assert set(range(plan.steps_per_evaluation, plan.step_count, plan.steps_per_evaluation)) <= set(block_ends)


def test_each_epoch_is_a_new_permutation():
    first, second = sample_all_labels(Recipe(batch=10, epochs=2), 100, LabelSet(())).reshape(2, 100)
    assert sorted(first) == sorted(second) == list(range(100))
    assert list(first) != list(second)


def test_a_small_data_set_is_repeated_and_mixed_with_rejects():
    labels = sample_all_labels(Recipe(batch=32, steps=5, distortion=1, rejects=True), 2, LabelSet(("a", "b", "?")))
    counts = np.bincount(labels.ravel())
    assert labels.shape == (5, 32)
    assert counts[0] == counts[1] > counts[2] > 0


def test_distortion_moves_ink_only_within_its_own_image():
    images = np.zeros((400, 28, 28), np.uint8)
    images[::2, :, 10:18] = 255
    distorted = distort_images(images, 1, np.random.default_rng(0))
    assert not distorted[1::2].any()
    assert len({image.tobytes() for image in distorted[::2]}) == 200
    np.testing.assert_array_equal(distort_images(images, 0, np.random.default_rng(0)), images)


def test_distortion_without_elasticity_is_affine():
    ramp = np.tile(np.arange(28, dtype=np.float32), (1, 28, 1))
    affine, elastic = (distort_images(ramp, 1, np.random.default_rng(0), value)[0, 8:20, 8:20] for value in (0, 1))
    assert abs(np.diff(affine[:, ::5], 2)).max() < 0.1 < abs(np.diff(elastic[:, ::5], 2)).max()


def test_the_history_of_a_long_run_is_thinned():
    started = Started("cpu", 100, 0, 5000, 10, "test", ())
    events = [*(Progress(step, 1.0, 2.0, 0.5) for step in range(5001)), Checked(5000, 1.0, 0.5)]
    _, *progress, check = create_history(started, events)
    assert (len(progress), progress[0].step, progress[-1].step, check) == (201, 0, 5000, events[-1])
