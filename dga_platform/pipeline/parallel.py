"""Spreads a stage's chunks of work over a Dask cluster, when there is one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from dga_platform.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 15


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item], scheduler: str | None) -> Iterator[Result]:
    """Results in the items' order. Only a few items are held at a time."""
    if scheduler is None:
        yield from map(function, items)
        return
    with _connect(scheduler) as client:
        in_flight: deque[Any] = deque()
        most = 2 * len(client.nthreads())
        for item in items:
            # The item travels inside its task, so the scheduler can give it to another worker if one dies.
            in_flight.append(client.submit(function, item, pure=False))
            if len(in_flight) >= most:
                yield in_flight.popleft().result()
        while in_flight:
            yield in_flight.popleft().result()


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError("dask_scheduler is set, but Dask is not installed: install dga-platform[dask]") from error
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except OSError as error:
        raise UserError(f"no Dask scheduler with a worker answered at {scheduler}") from error
    return client
