"""A learner edits a copy of `network.py`, and uses it in a separate process."""

import shutil
import sys
from pathlib import Path

import pytest

import trainer
from tests.support.commands import run_process
from trainer.assets import ASSET_DIRECTORY, DIGITS_8X8_PATH

EDITS = {
    "        self.activation = ": (
        "        self.norms = nnx.List(nnx.LayerNorm(size, rngs=rngs) for size in architecture.hidden)\n"
        "        self.batch_norm = nnx.BatchNorm(architecture.hidden[-1], momentum=0.9, rngs=rngs)\n"
        "        self.extra_dropout = nnx.Dropout(0.1, rngs=rngs)\n"
        "        self.activation = "
    ),
    "x = self.activation(self.layers[index](x))": "x = self.activation(self.norms[index](self.layers[index](x)))",
    "return self.layers[-1](x)": "return self.layers[-1](self.extra_dropout(self.batch_norm(x)))",
}
SCRIPT = """
import numpy as np
import mnist_gui, trainer

model = trainer.fit(trainer.PRESETS["plain"].but(data="digits-8x8", hidden=(32,), validation=0, epochs=5))
assert model.card.scores.test > 0.85
assert model.weights["batch_norm.mean"].any() and (model.weights["norms.0.scale"] != 1).any()
trainer.save(model, "edited.safetensors")
loaded, images = trainer.load("edited.safetensors"), np.eye(8, dtype=np.uint8)[None] * 255
np.testing.assert_array_equal(trainer.predict_proba(loaded, images), trainer.predict_proba(model, images))

angles = np.linspace(0, 2 * np.pi, 40)
print(mnist_gui.Recognizer("edited.safetensors").recognize([np.c_[30 * np.cos(angles), 50 * np.sin(angles)]]).text)
try:
    trainer.load("original.safetensors")
except trainer.InputError as error:
    print(error)
"""


def test_added_layers_are_trained_saved_loaded_and_used(tiny_model, tmp_path):
    package = shutil.copytree(Path(trainer.__file__).parent, tmp_path / "trainer")
    (tmp_path / ASSET_DIRECTORY.name).mkdir()
    shutil.copy(DIGITS_8X8_PATH, tmp_path / ASSET_DIRECTORY.name)
    source = (package / "network.py").read_text("utf-8")
    for original, replacement in EDITS.items():
        assert source.count(original) == 1
        source = source.replace(original, replacement)
    (package / "network.py").write_text(source, "utf-8")
    trainer.save(tiny_model, "original.safetensors")

    result = run_process([sys.executable, "-c", SCRIPT], cwd=tmp_path)  # The working directory is first on sys.path.

    assert result.status == 0, result.stderr
    text, error = result.stdout.splitlines()
    assert text == "0"
    assert error.startswith("original.safetensors does not match the network in trainer/network.py: the array batch_")
    with pytest.raises(trainer.InputError, match=r"^edited\.safetensors does not match.*absent in the network"):
        trainer.load("edited.safetensors")
