"""Sharing a study's batches out: threads for compiled worlds, processes for Python ones, or a Dask cluster."""

import signal
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from itertools import islice
from threading import Event
from typing import Any

from tdgui.errors import InputError, bad_setting
from tdgui.files.writing import PathName
from tdgui.settings import Source
from tdgui.studies.batches import Arrays, Batch, run_batch
from tdgui.studies.design import Study, design
from tdgui.studies.result import Result
from tdgui.studies.store import Store
from tdgui.studies.tidy import write_tables
from tdgui.worlds.bridge import Bridge

Submit = Callable[[Batch], Future[Arrays]]


def study(
    source: Source | Study = None,
    /,
    *,
    workers: int | None = None,
    out: PathName | None = None,
    scheduler: str | None = None,
    **overrides: Any,
) -> Result:
    """Trains every configuration on `seeds` seeds. It takes the arguments of `train`, and `vary`.

    With `out`, results go to that folder, and an interrupted study resumes from it.
    """
    plan = source if isinstance(source, Study) else design(source, overrides, lesson_first=False)
    result = Result(plan, Store(plan, out))
    for _ in carry_out(result, workers, scheduler):
        pass
    if result.store.folder:
        write_tables(result, result.store.folder)
    return result


def carry_out(result: Result, workers: int | None = None, scheduler: str | None = None) -> Generator[None]:
    """Fills in a result, yielding ten times a second or more. Closing the generator cancels the rest."""
    if workers is not None and not (isinstance(workers, int) and 1 <= workers <= 4096):
        raise bad_setting("workers", workers, "it should be a whole number from 1 to 4,096.")
    waiting = []
    for batch in result.batches:
        if result.store.has(batch.key):
            result.add(batch)
            yield
        else:
            waiting.append(batch)
    if not waiting:
        return
    in_python = any(isinstance(c.start.world, Bridge) for c in result.configurations)
    with _cluster(scheduler) if scheduler else _local(workers, in_python) as (submit, width):
        queue, running = iter(waiting), dict[Future[Arrays], Batch]()
        while True:
            # Only a few are out at once, so that finished ones do not pile up in memory.
            running |= {submit(batch): batch for batch in islice(queue, 2 * width - len(running))}
            if not running:
                return
            for future in wait(running, 0.1, FIRST_COMPLETED).done:
                batch = running.pop(future)
                result.store.put(batch.key, future.result())
                result.add(batch)
            yield


def _leave_signals_to_the_parent() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


@contextmanager
def _local(workers: int | None, in_python: bool) -> Iterator[tuple[Submit, int]]:
    import loky  # its processes need no `if __name__ == "__main__"`, and take classes defined anywhere

    workers = workers or loky.cpu_count()
    if in_python:
        processes = loky.ProcessPoolExecutor(workers, timeout=10, initializer=_leave_signals_to_the_parent)
        try:
            yield partial(processes.submit, run_batch), workers
        finally:
            processes.shutdown(kill_workers=True)
    else:
        threads, cancel = ThreadPoolExecutor(workers), Event()
        try:
            yield (lambda batch: threads.submit(run_batch, batch, cancel)), workers
        finally:
            cancel.set()
            threads.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Submit, int]]:
    try:
        import distributed
    except ImportError:
        raise InputError('scheduler needs Dask. In the tdgui folder, run: pip install -e ".[cluster]"') from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise bad_setting("scheduler", address, f"no Dask scheduler answers there ({error}).") from None
    with client:
        yield (partial(client.get_executor(pure=False).submit, run_batch), 4 * max(sum(client.nthreads().values()), 1))
