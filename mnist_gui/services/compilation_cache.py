"""JAX's persistent compilation cache, which saves later launches from compiling the network."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any


def enable_compilation_cache(cache_directory: Path) -> None:
    """Enable the cache for this process, which must not have imported JAX yet.

    JAX only warns of an entry that it cannot read, and never overwrites one. So that warning clears the cache, and
    the compilation that follows it writes the entry again.
    """
    os.environ.update(JAX_COMPILATION_CACHE_DIR=str(cache_directory), JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0")
    show_other_warning = warnings.showwarning

    def handle_warning(message: Warning | str, *arguments: Any, **keywords: Any) -> None:  # noqa: ANN401
        if str(message).startswith("Error reading persistent compilation cache"):
            for path in cache_directory.glob("*-cache"):
                with suppress(OSError):
                    path.unlink()
        else:
            show_other_warning(message, *arguments, **keywords)

    warnings.filterwarnings("always", "Error reading persistent compilation cache")
    warnings.filterwarnings("ignore", "Error writing persistent compilation cache")  # The directory may be read-only.
    warnings.showwarning = handle_warning
