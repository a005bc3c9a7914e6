"""How the platform's own processes are set up, and the helper process that gives a run a second core.

This imports no library, so that the helper can start while its parent is still loading them.
"""

import atexit
import gc
import importlib
import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

# With fewer in hand the helper would wait for work, and more would only take memory.
ITEMS_IN_HAND = 3

_helper: ProcessPoolExecutor | None = None


def spare_the_collector() -> None:
    """The libraries make a million lasting objects, which it would scan over and over, and once more on leaving."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


@contextmanager
def second_core() -> Iterator[None]:
    """Lets work be shared with the helper, which starts when first needed.

    Only for our own programs and Dagster's: the helper imports the main module again, and would rerun a bare script.
    """
    global _helper
    if _helper or (os.cpu_count() or 1) == 1:
        yield
        return
    # A fork would inherit our locks and SQLite's connections.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _become_helper) as _helper:
        try:
            yield
        finally:
            _helper = None


def load_in_helper(module: str) -> None:
    """Without waiting. If the import fails, it does so again where the module is used."""
    if _helper:
        _helper.submit(_load, module)


def in_helper(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a pure, importable function there, or here if there is no helper."""
    global _helper
    if _helper:
        try:
            return _helper.submit(function, *arguments).result()
        except BrokenExecutor:
            _helper = None
            log.warning("the helper process has died, perhaps for lack of memory; going on with one core")
    return function(*arguments)


def shared_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results in the items' order. The helper works while the next items are being read, and is then joined."""
    if not _helper:
        yield from map(function, items)
        return
    jobs: deque[_Job[Item, Result]] = deque()
    # An item waits with this thread and not in the helper's queue, from which it could not be taken back.
    courier = ThreadPoolExecutor(1)
    try:
        for item in items:
            jobs.append(_Job(function, item, courier))
            if len(jobs) == ITEMS_IN_HAND:
                yield _finish_oldest(jobs)
        while jobs:
            yield _finish_oldest(jobs)
    finally:
        courier.shutdown(cancel_futures=True)


class _Job(Generic[Item, Result]):
    def __init__(self, function: Callable[[Item], Result], item: Item, courier: ThreadPoolExecutor) -> None:
        self.function, self.item, self.outcome = function, item, courier.submit(in_helper, function, item)

    def do_here_unless_begun(self) -> None:
        if self.outcome.cancel():
            self.outcome = Future()
            self.outcome.set_result(self.function(self.item))


def _finish_oldest(jobs: deque[_Job[Item, Result]]) -> Result:
    for job in reversed(jobs):
        if not jobs[0].outcome.done():
            job.do_here_unless_begun()
    return jobs.popleft().outcome.result()


def _become_helper() -> None:
    spare_the_collector()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both, and the parent answers it
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _load(module: str) -> None:
    importlib.import_module(module)
