"""A class's check as its caller sees it: started, followed and perhaps cancelled."""

import math
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Generator, Iterator
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import IO, Any

import cloudpickle
import psutil

from tdgui.checker.classroom.assignment import NO_TASK, Assignment
from tdgui.checker.classroom.grades import NO_SANDBOX, ClassReport, Grade
from tdgui.checker.classroom.submissions import find_submissions
from tdgui.checker.classroom.supervisor import Job, kill_family
from tdgui.checker.pairing import reference_and_settings
from tdgui.errors import EnvError, InputError, bad_setting
from tdgui.files.writing import PathName, check_writable, format_of
from tdgui.learning.registry import title
from tdgui.run.start import start_from_source
from tdgui.settings import Source, limits
from tdgui.settings.algorithms import python_file

MEMORY_LIMIT = 1_000_000_000  # bytes for one submission
MOST_GRADERS = 8
START_METHOD = "fork" if sys.platform == "linux" else "spawn"  # macOS's libraries do not survive a fork
SUPERVISOR = "from tdgui.checker.classroom.supervisor import main; main()"
# The graders share the cores already, and a student's plt.show() must not wait for someone to close it.
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg", "SDL_VIDEODRIVER": "dummy"}


def check_class(folder: PathName, source: Source, overrides: dict[str, Any]) -> ClassReport:
    """Besides settings, `overrides` may hold `out` and `time_limit`."""
    settings = dict(overrides)
    out = settings.pop("out", None)
    grading = Grading(folder, source, settings, settings.pop("time_limit", None), out)
    return grading.finish()


class Grading:
    """Functions run only if `overrides` names the algorithm to compare them with. The grades go to `out`, if given."""

    def __init__(
        self,
        folder: PathName,
        source: Source,
        overrides: dict[str, Any],
        time_limit: float | None = None,
        out: PathName | None = None,
    ) -> None:
        if time_limit is not None and not (isinstance(time_limit, Real) and 0 < time_limit < math.inf):
            raise bad_setting("time_limit", time_limit, "it should be a number of seconds above 0.")
        if out is not None:
            format_of(out, [".csv"])
            check_writable(out)
        self.out = out
        self.time_limit = time_limit or limits.SUBMISSION_SECONDS
        self.assignment = _assignment(source, overrides)
        teachers_own = _files_named([source, out, *overrides.values()])
        submissions = find_submissions(Path(folder).absolute(), teachers_own)
        refusals = [self.assignment.refusal(submission) for submission in submissions]
        grades = [refusal or Grade(submission) for refusal, submission in zip(refusals, submissions, strict=True)]
        self.report = ClassReport(Path(folder), grades)
        self._waiting = {place: submissions[place] for place, refusal in enumerate(refusals) if refusal is None}
        self.runs_code = any(submission.is_code for submission in self._waiting.values())
        self._supervisor: psutil.Process | None = None
        self.cancelled = False

    @property
    def done(self) -> int:
        """How many submissions have their grade."""
        return len(self.report.grades) - len(self._waiting)

    def carry_out(self) -> Generator[int, None, None]:
        """Fills in the report, and yields the place of each new grade. Closing it stops every process."""
        with tempfile.TemporaryDirectory(prefix="tdgui-", ignore_cleanup_errors=True) as scratch:
            process = self._start(Path(scratch))
            assert process.stdout
            try:
                self._supervisor = psutil.Process(process.pid)
                if not self.cancelled:
                    yield from self._follow(process.stdout)
            finally:
                if self._supervisor:
                    kill_family(self._supervisor)
                self._supervisor = None
                process.stdout.close()
                process.wait()
        if self.cancelled:
            return
        if self._waiting:
            raise EnvError(f"The check stopped after {self.done:,} submissions: its process was killed, or crashed.")
        if self.out is not None:
            self.report.save(self.out)

    def finish(self) -> ClassReport:
        for _ in self.carry_out():
            pass
        return self.report

    def cancel(self) -> None:
        """From any thread. The grades so far are kept."""
        self.cancelled = True
        if supervisor := self._supervisor:
            kill_family(supervisor)

    def _start(self, scratch: Path) -> subprocess.Popen[bytes]:
        import loky

        try:
            packed = cloudpickle.dumps(self.assignment)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"The task or the algorithm cannot be sent to another process ({error}).") from None
        graders = min(max(loky.cpu_count(), 2), MOST_GRADERS)  # with one, an endless function would hold up the rest
        job = Job(packed, list(self._waiting.items()), self.time_limit, MEMORY_LIMIT, graders, START_METHOD)
        with tempfile.TemporaryFile() as file:  # a pipe could fill, and keep us waiting
            pickle.dump((job, scratch), file)
            file.seek(0)
            return subprocess.Popen(
                [sys.executable, "-P", "-c", SUPERVISOR],
                stdin=file,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                start_new_session=True,  # Ctrl-C is ours to handle
            )

    def _follow(self, messages: IO[bytes]) -> Iterator[int]:
        while self._waiting or not self.report.standard:
            try:
                message = pickle.load(messages)
            except (EOFError, pickle.UnpicklingError):
                return
            if isinstance(message, Exception):
                raise message
            if isinstance(message, list):
                self.report.standard = message + self._about_code()
            elif message is not None:
                place, grade = message
                self.report.grades[place] = grade
                del self._waiting[place]
                yield place

    def _about_code(self) -> list[str]:
        if not self.runs_code:
            return []
        reference = title(self.assignment.reference)
        limit = f"each in its own process, for up to {self.time_limit:g} s"
        return [f"Functions are run and compared with {reference}, {limit}. {NO_SANDBOX}"]


def _assignment(source: Source, overrides: dict[str, Any]) -> Assignment:
    overrides = {key: value for key, value in overrides.items() if key != "algorithm" or value is not None}
    names_task = source is not None or overrides.get("env") is not None
    runs_code = "algorithm" in overrides
    if not (names_task or runs_code):
        raise InputError(f"A class is checked on one task. {NO_TASK} For functions, give --algorithm.", "env")
    assignment = Assignment(source, overrides, start_from_source(source, overrides) if names_task else None)
    if runs_code:
        assignment.reference, assignment.stated = reference_and_settings(source, overrides)
    return assignment


def _files_named(values: list[Any]) -> list[Path]:
    """The files that these values name. A task, a model answer or the grades may lie in the class's folder."""
    files = []
    for name in (os.fspath(value) for value in values if isinstance(value, str | os.PathLike)):
        code = python_file(name)
        path = code[0] if code else Path(name)
        with suppress(OSError):  # a long setting is no file's name
            if path.is_file():
                files.append(path)
    return files
