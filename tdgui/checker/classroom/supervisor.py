"""The process that has submissions graded by other processes, and stops those that take too long or too much memory.

It reads a `Job` from its standard input, and writes pickles to its standard output: the standard, then a `(place,
grade)` for each submission. Between them it writes None, which fails once the program that started it has gone.
"""

import gc
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import tempfile
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import cache
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from tdgui.checker.classroom.assignment import Assignment
from tdgui.checker.classroom.grades import Grade
from tdgui.checker.classroom.submissions import Submission
from tdgui.errors import EnvError, InputError, notices

TICK = 0.05  # seconds between looks at the graders
DATA_SECONDS = 120  # at least, for a table or a log. These run no student's code, and a long log is honest work.
MANY_FUNCTIONS = 8  # from this many, warming up saves more time than it takes
STARTED = "started"
Numbered = tuple[int, Submission]


class Job(NamedTuple):
    assignment: bytes  # pickled
    submissions: list[Numbered]
    time_limit: float  # seconds for one function
    memory_limit: int  # bytes that one submission may add to its process
    graders: int  # at a time
    start_method: str  # multiprocessing's. A forked grader inherits the loaded libraries and the solved task.


class Grader:
    """A process that grades some submissions in turn: one function, or many tables and logs."""

    def __init__(self, job: Job, batch: list[Numbered], scratch: Path) -> None:
        self.job = job
        self.waiting = deque(batch)
        context: Any = multiprocessing.get_context(job.start_method)
        self.connection, far_end = context.Pipe()
        submissions = [submission for _, submission in batch]
        self.process = context.Process(target=_grade_all, args=(job.assignment, submissions, scratch, far_end))
        self.process.start()
        far_end.close()
        self._watched = psutil.Process(self.process.pid)
        self._deadline = time.monotonic() + DATA_SECONDS  # to start
        self._most_memory = float("inf")
        self.is_over = False

    @property
    def _seconds(self) -> float:
        is_code = self.waiting[0][1].is_code
        return self.job.time_limit if is_code else max(self.job.time_limit, DATA_SECONDS)

    def collect(self) -> Iterator[tuple[int, Grade]]:
        """The grades that are ready. One that will never be ready gets the reason, and the grader is then over."""
        was_alive = self.process.is_alive()  # asked first, so that a grade sent just before it ends is not missed
        with suppress(EOFError, OSError, psutil.Error):
            while self.waiting and self.connection.poll():
                message = self.connection.recv()
                if message == STARTED:
                    self._deadline = time.monotonic() + self._seconds
                    self._most_memory = self._watched.memory_info().rss + self.job.memory_limit
                else:
                    yield self.waiting.popleft()[0], message
        if not self.waiting:
            self.is_over = True
        elif problem := self._problem(was_alive):
            self.is_over = True
            place, submission = self.waiting.popleft()
            yield place, Grade.without_result(submission, problem)

    def _problem(self, was_alive: bool) -> str:
        if not was_alive:
            code = self.process.exitcode
            return f"It crashed: {signal.strsignal(-code)}." if code < 0 else f"It quit, with exit code {code}."
        if time.monotonic() > self._deadline:
            return f"It was still running at the time limit of {self._seconds:g} s, so it was stopped."
        with suppress(psutil.Error):
            if self._watched.memory_info().rss > self._most_memory:
                return f"It took over {self.job.memory_limit / 1e9:g} GB of memory, so it was stopped."
        return ""

    def close(self) -> None:
        kill_family(self._watched)
        self.process.join()
        self.connection.close()


def kill_family(process: psutil.Process) -> None:
    """Kills a process, its descendants, and whatever is left in the process groups that they lead."""
    family = [process]
    with suppress(psutil.Error):
        process.suspend()  # or it could start another meanwhile
        family += process.children(recursive=True)
    for member in family:
        if hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(member.pid, signal.SIGKILL)
        with suppress(psutil.Error):
            member.kill()


@cache
def _unpacked(assignment: bytes) -> Assignment:
    unpacked: Assignment = pickle.loads(assignment)
    return unpacked


def _grade_all(packed: bytes, submissions: list[Submission], scratch: Path, connection: Any) -> None:
    """The work of a grader's process."""
    if hasattr(os, "setpgid"):
        os.setpgid(0, 0)  # what it starts is then in its group, and can be found even after a crash
    sys.dont_write_bytecode = True  # which would litter the students' folders
    assignment = _unpacked(packed)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for submission in submissions:
        connection.send(STARTED)
        connection.send(assignment.grade(submission, folder))
    connection.poll(DATA_SECONDS)  # it waits to be killed, since its descendants are easiest to find while it lives


def _batches(job: Job) -> deque[list[Numbered]]:
    """The work of each grader. Tables and logs are shared out, and every function gets a process of its own."""
    data = [(place, submission) for place, submission in job.submissions if not submission.is_code]
    shares = [data[first :: job.graders] for first in range(job.graders)]
    functions = [[(place, submission)] for place, submission in job.submissions if submission.is_code]
    return deque([*filter(None, shares), *functions])


def _messages(job: Job, scratch: Path) -> Generator[Any, None, None]:
    try:
        yield _unpacked(job.assignment).prepare()
    except (InputError, EnvError) as error:
        yield error
        return
    if job.start_method == "fork" and sum(submission.is_code for _, submission in job.submissions) >= MANY_FUNCTIONS:
        _unpacked(job.assignment).warm_up()
    gc.freeze()  # a forked grader's collector would otherwise copy every page that holds an object
    batches = _batches(job)
    graders: list[Grader] = []
    try:
        while batches or graders:
            while batches and len(graders) < job.graders:
                graders.append(Grader(job, batches.popleft(), scratch))
            wait([grader.connection for grader in graders], TICK)
            yield None
            for grader in list(graders):
                yield from grader.collect()
                if grader.is_over:
                    graders.remove(grader)
                    grader.close()
                    if grader.waiting:
                        batches.appendleft(list(grader.waiting))
    finally:
        for grader in graders:
            grader.close()


def main() -> None:
    job, scratch = pickle.load(sys.stdin.buffer)
    channel = os.dup(sys.stdout.fileno())
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (sys.stdin, sys.stdout):  # what students print is dropped, and input() finds nothing
        os.dup2(nowhere, stream.fileno())
    notices.disabled = True  # the caller has given the same notices
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, channel))  # it must close when this process ends
    with suppress(OSError), os.fdopen(channel, "wb") as out, closing(_messages(job, scratch)) as messages:
        for message in messages:
            pickle.dump(message, out)
            out.flush()
    shutil.rmtree(scratch, ignore_errors=True)  # the caller does this too, unless it was killed
