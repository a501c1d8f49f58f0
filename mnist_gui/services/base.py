"""The base class of services, which lets a task call a service that lives in a worker process."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import cast


class Service:
    """Use cases and their caches, for one data directory.

    A service is pickled by reference. When `partial(service.method, ...)` is sent to a worker, the method runs on
    that process's own instance, whose caches last from one task to the next. The sender's instance is only a handle,
    so constructors must be cheap, and JAX and OpenCV must be imported lazily.
    """

    def __init__(self, data_directory: Path) -> None:
        self.data_directory = data_directory

    def __reduce__(self) -> tuple[Callable[..., Service], tuple[object, ...]]:
        return get_service, (type(self), self.data_directory)


def get_service[S: Service](service_class: type[S], data_directory: Path) -> S:
    """Return this process's instance of `service_class` for `data_directory`."""
    return cast("S", _create_service(cast("type", service_class), data_directory))


@lru_cache(maxsize=16)
def _create_service(service_class: type[Service], data_directory: Path) -> Service:
    return service_class(data_directory)
