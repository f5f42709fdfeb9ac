"""Who does a study's batches: threads if all is compiled, processes if Python takes part, or a Dask cluster."""

import faulthandler
import os
import pickle
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from multiprocessing import Pipe
from threading import Event, Thread
from typing import Any

import cloudpickle

from tdgui.errors import EnvError, InputError, bad_setting, notices
from tdgui.functions import guards
from tdgui.run.start import Start
from tdgui.studies.batches import FEWEST_BATCHES, Batch
from tdgui.studies.measuring import Arrays
from tdgui.studies.training import run_batch

LOOK_SECONDS = 0.1  # between looks for finished batches. Waking for each one would cost as much as a small one does.
DIED = (
    "A worker process died: the environment or the algorithm crashed or quit, or memory ran out. "
    "A study with a folder keeps its finished runs, and resumes from them."
)


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Batch], Future[Arrays]]
    count: int

    def work_through(self, batches: Iterable[Batch]) -> Iterator[list[tuple[Batch, Arrays]]]:
        """Yields whatever has finished, ten times a second or more."""
        waiting = iter(batches)
        running: dict[Future[Arrays], Batch] = {}
        done: set[Future[Arrays]] = set()
        while True:
            # Enough are out to last until the next look, and no more, so that finished ones do not pile up in memory.
            wanted = 2 * max(self.count, len(done))
            for batch in islice(waiting, max(wanted - len(running), 0)):
                running[self.submit(batch)] = batch
            if not running:
                return
            done = wait(running, LOOK_SECONDS, FIRST_EXCEPTION).done
            yield [(running.pop(future), future.result()) for future in done if not future.exception()]
            for future in done:
                future.result()  # a failure is raised only once the others are safe


def workers_for(in_python: bool, count: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
    """Leaving the context stops them."""
    if scheduler:
        return _cluster(scheduler)
    return (_processes if in_python else _threads)(count or cores_for(None))


def cores_for(scheduler: str | None) -> int:
    """How many could share a study, however many workers are asked for. A cluster may grow, so it counts as large."""
    import loky

    return FEWEST_BATCHES if scheduler else int(loky.cpu_count())


@contextmanager
def _threads(count: int) -> Iterator[Workers]:
    threads = ThreadPoolExecutor(count)
    cancel = Event()
    try:
        yield Workers(lambda batch: threads.submit(run_batch, batch, cancel), count)
    except KeyboardInterrupt:
        guards.closing.set()  # a user's function may be in a loop that never ends
        cancel.set()
        try:
            threads.shutdown(cancel_futures=True)
        finally:
            guards.closing.clear()
        raise
    finally:
        cancel.set()
        threads.shutdown(cancel_futures=True)


@contextmanager
def _processes(count: int) -> Iterator[Workers]:
    import loky  # its processes need no `if __name__ == "__main__"`, and take classes defined anywhere

    lifeline, our_end = Pipe(duplex=False)
    processes = loky.ProcessPoolExecutor(
        count, timeout=10, initializer=_serve_the_parent, initargs=(lifeline,), env={"PYTHONFAULTHANDLER": "0"}
    )
    try:
        yield Workers(_shipping(processes.submit), count)
    except (loky.BrokenProcessPool, SystemExit) as error:
        raise EnvError(DIED) from error
    finally:
        processes.shutdown(kill_workers=True)
        our_end.close()
        lifeline.close()


def _shipping(submit: Callable[..., Future[Arrays]]) -> Callable[[Batch], Future[Arrays]]:
    """Sends a batch to another process with the caller's very task, which is packed once for each configuration."""
    latest: dict[int, bytes] = {}

    def ship(batch: Batch) -> Future[Arrays]:
        rest = dict(vars(batch))
        start = rest.pop("start")
        if batch.part.configuration not in latest:
            latest.clear()
            latest[batch.part.configuration] = _packed(start)
        return submit(_run_shipped, latest[batch.part.configuration], rest)

    return ship


def _packed(start: Start) -> bytes:
    try:
        return cloudpickle.dumps(start)  # type: ignore[no-any-return]
    except (pickle.PicklingError, TypeError) as error:
        reason = f"it uses something that cannot be sent to a worker process ({error})."
        raise bad_setting("algorithm", start.settings.algorithm, reason) from None


def _run_shipped(start: bytes, rest: dict[str, Any]) -> Arrays:
    return run_batch(Batch(start=_unpacked(start), **rest))


@lru_cache(maxsize=1)
def _unpacked(start: bytes) -> Start:
    unpacked: Start = pickle.loads(start)
    return unpacked


def _serve_the_parent(lifeline: Any) -> None:
    """A worker leaves signals and messages to its parent, and ends when the parent does, however that happens."""

    def end_with_the_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()  # nothing is ever sent: this returns when the other end is closed
        os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    faulthandler.disable()
    notices.disabled = True  # the parent has given the same notices
    Thread(target=end_with_the_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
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
        threads = max(sum(client.nthreads().values()), 1)
        try:
            yield Workers(_shipping(client.get_executor(pure=False).submit), 4 * threads)
        except dask.KilledWorker as error:
            raise EnvError(DIED) from error
