"""What long commands share: a progress bar, and stopping at a safe point."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def exit_code_after(signal_number: int) -> int:
    """The code that a shell reports for a program that this signal ended."""
    return 128 + signal_number


@contextmanager
def stop_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM in a list, so that work can stop at a safe point. A second one interrupts."""
    caught: list[int] = []

    def note(number: int, _: object) -> None:
        caught.append(number)
        if len(caught) == 2:
            raise KeyboardInterrupt

    # A signal that the caller ignores, as nohup does, stays ignored.
    heeded = [number for number in STOPS if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, note) for number in heeded}
    try:
        yield caught
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def progress_bar(title: str, total: int, unit: str) -> Iterator[Callable[[float], None]]:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    count = progress.TextColumn(f"{{task.completed:,.0f}} / {total:,} {unit}")
    columns = title, progress.BarColumn(), count, progress.TimeRemainingColumn()
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, completed=done)
