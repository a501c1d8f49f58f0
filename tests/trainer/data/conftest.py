import pytest

from trainer.data.loaders.bundled import load_mnist_validation


@pytest.fixture(scope="session")
def digits():
    """200 MNIST images with their labels."""
    return load_mnist_validation().select_rows(slice(200))
