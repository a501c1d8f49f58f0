"""Where the bundled files are: inside this package in a wheel, and beside it in a checkout."""

from pathlib import Path

_WHEEL_DIRECTORY = Path(__file__).with_name("bundled")
ASSET_DIRECTORY = _WHEEL_DIRECTORY if _WHEEL_DIRECTORY.is_dir() else Path(__file__).parents[1] / "assets"

SHIPPED_MODEL_PATH = ASSET_DIRECTORY / "shipped.safetensors"
ICON_PATH = ASSET_DIRECTORY / "icon.png"
MNIST_DIRECTORY = ASSET_DIRECTORY / "mnist"
DIGITS_8X8_PATH = ASSET_DIRECTORY / "digits-8x8.npz"
