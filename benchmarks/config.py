"""The options that every benchmark receives."""

import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class BenchmarkConfig:
    """The command-line options, which `python -m benchmarks --help` describes, and a scratch directory."""

    scratch_directory: Path
    repeats: int
    scale: float
    released: Path
    torch: Path
    ocr: Path
    digits: Path
    expressions: Path
    photos: Path

    def scale_count(self, count: int) -> int:
        """Return `count` multiplied by `scale`, and at least 1."""
        return max(1, round(count * self.scale))

    def create_directory(self) -> Path:
        """Return a new empty directory under `scratch_directory`."""
        return Path(tempfile.mkdtemp(dir=self.scratch_directory))
