"""Kills a process that saves samples and models, at random moments, and checks after each kill that all still opens.

It is a script so that it can fork, which is fast, and which a process that has loaded JAX must not do.
"""

import itertools
import os
import random
import signal
import sys
import time
from pathlib import Path

from mnist_gui.storage.model_registry import ModelRegistry
from mnist_gui.storage.sample import Sample
from mnist_gui.storage.sample_store import SampleStore
from trainer import serialization
from trainer.assets import SHIPPED_MODEL_PATH


def save_until_killed(kill_index, confirmation_descriptor):
    for count in itertools.count():
        key = f"{kill_index}-{count}"
        store.add_samples([Sample(key, "1", "[[[0,0],[0,1]]]", bytes(784))])
        os.write(confirmation_descriptor, f"{key}\n".encode())
        registry.select_model(registry.rename_model(entry, key))


data_directory, kill_count = Path(sys.argv[1]), int(sys.argv[2])
store, registry, confirmed_keys, rng = (
    SampleStore(data_directory),
    ModelRegistry(data_directory),
    set(),
    random.Random(0),
)
entry, _ = registry.promote_model(serialization.load(SHIPPED_MODEL_PATH))
for index in range(kill_count):
    read_descriptor, write_descriptor = os.pipe()
    if not (child_id := os.fork()):
        save_until_killed(index, write_descriptor)
    os.close(write_descriptor)
    with os.fdopen(read_descriptor) as confirmations:
        if index % 2:  # However slow the machine is, half of the kills come once saving is under way.
            confirmed_keys.add(confirmations.readline().strip())
        time.sleep(rng.uniform(0, 0.03))
        os.kill(child_id, signal.SIGKILL)
        assert os.waitpid(child_id, 0)[1] == signal.SIGKILL
        confirmed_keys.update(confirmations.read().split())
    assert len(store.get_samples(confirmed_keys)) == len(confirmed_keys)
    assert (registry.get_selected()[0].path, registry.list_models()[1]) == (entry.path, [])
print(f"{kill_count} kills survived")
