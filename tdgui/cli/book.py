"""The `book` command."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from tdgui.cli.terminal import exit_code_after, progress_bar, stop_signals
from tdgui.errors import whole_number
from tdgui.settings.book import lessons_named


class Stopped(Exception):
    """Raised at a safe point in the work, after the user has asked to stop."""


def book(options: Namespace, overrides: dict[str, Any]) -> int:
    lessons = lessons_named(options.results)
    for name in ("seeds", "workers"):
        count = getattr(options, name)
        if count is not None:
            whole_number(name, count, least=1)

    from tdgui.book.computing import Book
    from tdgui.book.index import INDEX, duration

    pages = Book(Path(options.out), options.seeds, options.workers, options.keep_studies)
    pages.prepare()
    waiting = [lesson for lesson in lessons if not pages.has(lesson)]
    done = len(lessons) - len(waiting)
    if done:
        print(f"The folder already has {done} of the {len(lessons)}.", file=sys.stderr)

    with stop_signals() as caught, progress_bar("The book", len(lessons), "results") as show:

        def progress(share: float) -> None:
            if caught:
                raise Stopped
            show(done + 0.49 * share)  # under a half, or the count beside the bar would round up too soon

        try:
            for lesson in waiting:
                progress(0)
                record = pages.compute(lesson, progress)
                done += 1
                print(f"{done}/{len(lessons)} {record.title} ({duration(record.seconds)})", file=sys.stderr)
        except Stopped:
            print(f"Stopped after {done} of {len(lessons)}. The same command resumes.", file=sys.stderr)
            return exit_code_after(caught[0])
    print(f"Open {pages.folder / INDEX}")
    return 0
