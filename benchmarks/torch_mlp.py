"""The `mlp-100-100` recipe in plain PyTorch, with the data already in tensors. Usage: torch_mlp.py MNIST_DIRECTORY."""

import json
import runpy
import sys
import time
from pathlib import Path

import torch
from torch import nn

EPOCH_COUNT, BATCH_SIZE = 20, 100


def load_split(directory: Path, name: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Return flat images in [0, 1] and their labels, undoing the standardization of `torch_baseline.py`."""
    images, labels = runpy.run_path(str(Path(__file__).with_name("torch_baseline.py")))["load_split"](directory, name)
    return images.reshape(-1, 784) * 0.31 + 0.13, labels


def main() -> None:
    (images, labels), (test_images, test_labels) = (load_split(Path(sys.argv[1]), name) for name in ("train", "t10k"))
    torch.manual_seed(0)
    start_time = time.perf_counter()
    network = nn.Sequential(nn.Linear(784, 100), nn.ReLU(), nn.Linear(100, 100), nn.ReLU(), nn.Linear(100, 10))
    optimizer = torch.optim.Adam(network.parameters())
    for _ in range(EPOCH_COUNT):
        for indices in torch.randperm(len(labels)).split(BATCH_SIZE):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(images[indices]), labels[indices]).backward()
            optimizer.step()
        with torch.no_grad():
            accuracy = (network(test_images).argmax(1) == test_labels).float().mean().item()
    print(json.dumps({"fit_seconds": round(time.perf_counter() - start_time, 2), "test_accuracy": accuracy}))


if __name__ == "__main__":
    main()
