"""Every process-wide setting. Importing this module changes nothing; entry points call what they need."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
lazy import ctypes

lazy from threadpoolctl import threadpool_limits

INFERENCE_ENVIRONMENT = {
    "JAX_PLATFORMS": "cpu",
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0",
    "PJRT_NPROC": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
"""For the window's workers: their batches are so small that thread pools and GPUs only add latency."""

XLA_OPTIONS = {
    "xla_gpu_deterministic_ops": True,  # Otherwise, XLA selects GPU kernels by timing, and a seed does not reproduce.
    "xla_backend_optimization_level": 1,  # Higher levels compile more slowly, and make these networks no faster.
}
"""The `compiler_options` of every jitted function."""

_BULK_GC_THRESHOLD = 100_000  # A batch keeps many small objects alive, which each collection would traverse in vain.
_NICENESS_INCREMENT = 10
_WINDOWS_BELOW_NORMAL_PRIORITY_CLASS = 0x4000


def configure_window_process() -> None:
    """Set the environment of the window, which its child processes inherit. Call it before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Otherwise NumPy starts threads that busy-wait for work.


def configure_training_process() -> None:
    """Set the environment defaults of `mnist-train`. Call it before JAX is imported."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Allocate GPU memory only as it is needed.


@contextmanager
def freeze_startup_objects() -> Iterator[None]:
    """Disable garbage collection around start-up work, then exclude the objects that it created from collection.

    They live until exit. This shortens the imports, and avoids later pauses to traverse all of JAX or Qt.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def configure_bulk_inference() -> None:
    """Configure a process that recognizes many inputs in batches. Call it before JAX is imported."""
    os.environ.update(JAX_PLATFORMS="cpu", OPENBLAS_NUM_THREADS="1")
    gc.set_threshold(_BULK_GC_THRESHOLD)


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run NumPy's BLAS on one thread. Between small tasks, more threads would busy-wait on cores that JAX needs."""
    with threadpool_limits(1, "blas"):
        yield


def set_core_reserved(process_id: int, is_reserved: bool) -> None:
    """Keep another process off one of this process's cores, or give it all of them again.

    It applies only on Linux, whose scheduler lets even a low-priority thread finish its time slice. With every core
    busy, each hand-over between the window's threads and processes could wait several milliseconds.
    """
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        with suppress(FileNotFoundError):  # The process has exited.
            for thread_id in os.listdir(f"/proc/{process_id}/task"):  # noqa: PTH208
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(int(thread_id), cores[is_reserved:] or cores)


def lower_process_priority() -> None:
    """Give the window precedence, without starving this process on a busy machine. Later threads inherit the change."""
    if sys.platform == "win32":
        kernel32 = ctypes.windll.kernel32
        kernel32.SetPriorityClass(ctypes.c_void_p(kernel32.GetCurrentProcess()), _WINDOWS_BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS_INCREMENT)
    if sys.platform == "linux":
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))  # A batch process never preempts on wake-up.
