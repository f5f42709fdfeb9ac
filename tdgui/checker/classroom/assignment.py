"""What the class was asked to do, and the grade of one submission against it."""

import math
import os
import shutil
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tdgui.checker.classroom import grades
from tdgui.checker.classroom.grades import Grade
from tdgui.checker.classroom.submissions import Submission
from tdgui.checker.code import CodeReport, check_code
from tdgui.checker.importing import imported
from tdgui.checker.log import LogReport, check_log_file, is_log
from tdgui.checker.optimum import Optimum, optimum_of
from tdgui.checker.table import TableReport, check_table, task_text
from tdgui.errors import EnvError, InputError
from tdgui.exact.evaluation import evaluate
from tdgui.files.tables import open_table
from tdgui.run.start import Start
from tdgui.settings import Settings, Source
from tdgui.settings.model import WORLD
from tdgui.settings.text_files import check_file

MOST_BYTES = 50_000_000  # of a table or a log, besides what its task's cells could need
BYTES_A_CELL = 100
NO_TASK = "Name the task to check it on, with --env or --preset."
NO_CONSENT = "Code runs only if you ask for it, with --algorithm NAME or the window's tick."


@dataclass
class Assignment:
    source: Source
    overrides: dict[str, Any]
    start: Start | None  # the task and its settings. None if only functions are checked.
    reference: Any = None  # the algorithm that functions are compared with. None if they may not run.
    stated: dict[str, Any] = field(default_factory=dict)  # the settings that they are compared under
    _optima: dict[str, Optimum] = field(default_factory=dict)

    def prepare(self) -> list[str]:
        """Solves the task and compiles what plays it. Returns the standard that the work is held to, in sentences."""
        standard = []
        if start := self.start:
            optimum = self._optimum(start)
            evaluate(start.world, np.zeros(start.world.shape), start.settings.seed, 1)
            standard.append(f"Tables are judged on {task_text(start)}, at γ = {start.settings.gamma:.15g}.")
            if optimum.solution:
                standard += [f"Best possible: {optimum.solution.best_return:.6g}.", optimum.shortfall]
            else:
                standard.append(optimum.unsolved)
        return [sentence for sentence in standard if sentence]

    def warm_up(self) -> None:
        """Checks a function that no usual mistake explains. That tries and caches them all, for forked graders."""
        with suppress(InputError):
            check_code(_unlike_any_other, self.reference, self.stated)

    def refusal(self, submission: Submission) -> Grade | None:
        """The grade of a submission that will not be opened."""
        if submission.problem:
            return Grade.without_result(submission, submission.problem)
        if submission.is_code and self.reference is None:
            return Grade.without_result(submission, NO_CONSENT, grades.NOT_CHECKED)
        if not submission.is_code and self.start is None:
            return Grade.without_result(submission, NO_TASK, grades.NOT_CHECKED)
        return None

    def grade(self, submission: Submission, scratch: Path) -> Grade:
        """Checks one submission. Code runs in this process, and changes its working folder to `scratch`."""
        try:
            if not submission.path.is_file():
                raise InputError("This is not an ordinary file. It may be a broken link.")
            return self._grade_code(submission, scratch) if submission.is_code else self._grade_data(submission)
        except (InputError, EnvError) as error:
            problem = _without_path(str(error), submission.path)
        except MemoryError:
            problem = "It ran out of memory."
        except BaseException as error:  # a student's code can raise anything
            problem = "".join(traceback.format_exception_only(error)).strip()
        return Grade.without_result(submission, problem[: grades.LONGEST_TEXT])

    def _grade_data(self, submission: Submission) -> Grade:
        start = self.start
        assert start
        check_file(submission.path, MOST_BYTES + BYTES_A_CELL * math.prod(start.world.shape))
        file = open_table(submission.path)
        if is_log(file):
            return _log_grade(submission, check_log_file(file, start))
        overrides = self.overrides | {"gamma": start.settings.gamma}  # a file may not choose an easier γ for itself
        table = imported(file, self.source, overrides, like=start)
        return _table_grade(submission, check_table(table, self._optimum(table.run.present())))

    def _grade_code(self, submission: Submission, scratch: Path) -> Grade:
        os.chdir(scratch)  # so that a file which it saves cannot replace another student's
        path = submission.path
        if submission.is_loose:
            # Modules beside an algorithm come before installed ones, and there they may be another student's numpy.py.
            sys.path.append(str(path.parent))
            path = Path(shutil.copyfile(path, path.name))
        return _code_grade(submission, check_code(path, self.reference, self.stated))

    def _optimum(self, start: Start) -> Optimum:
        """The task's answer, found once. A file with its own buckets or action mask has another, also found once."""
        key = _solution_key(start.settings)
        if key not in self._optima:
            self._optima[key] = optimum_of(start.world, start.settings.gamma)
        return self._optima[key]


def _without_path(message: str, path: Path) -> str:
    """A message less the file's name in front, which the grade shows already."""
    for name in (path, path.name):
        if message.startswith(f"{name}: "):
            sentence = message.removeprefix(f"{name}: ")
            return sentence[:1].upper() + sentence[1:]
    return message


def _unlike_any_other(Q, state, action):  # type: ignore[no-untyped-def]
    Q[state, action] += 1000


def _solution_key(settings: Settings) -> str:
    return repr([getattr(settings, name) for name in (*WORLD, "gamma")])


def _table_grade(submission: Submission, report: TableReport) -> Grade:
    wrong = report.wrong_states
    notes = report.notes
    if wrong is None:
        verdict = grades.PLAYED
    elif wrong:
        verdict = grades.NOT_OPTIMAL
    else:
        verdict = grades.OPTIMAL
        notes = [*notes, report.optimum.shortfall]
    return Grade(
        submission,
        "table",
        verdict,
        greedy_return=report.greedy_return,
        standard_error=report.greedy.standard_error,
        wrong_states=None if wrong is None else len(wrong),
        rms_error=report.rms_error,
        notes=" ".join(notes),
        report=str(report),
    )


def _log_grade(submission: Submission, report: LogReport) -> Grade:
    verdict = grades.AGREES if report.agrees else grades.DIFFERS
    return Grade(
        submission,
        "log",
        verdict,
        updates_agreeing=report.updates,
        first_wrong_line=report.line,
        first_wrong_update="" if report.agrees else _difference(report),
        report=str(report),
    )


def _code_grade(submission: Submission, report: CodeReport) -> Grade:
    if report.agrees:
        verdict = grades.AGREES
    elif report.theirs is None:
        verdict = grades.FAILED
    else:
        verdict = grades.DIFFERS
    return Grade(
        submission,
        "function",
        verdict,
        updates_agreeing=report.updates,
        first_wrong_line=report.line,
        first_wrong_update=_difference(report) if verdict == grades.DIFFERS else "",
        problem=report.mistake[: grades.LONGEST_TEXT] if verdict == grades.FAILED else "",
        notes=" ".join(report.notes),
        report=str(report)[: grades.LONGEST_TEXT],
    )


def _difference(report: LogReport | CodeReport) -> str:
    return f"Line {report.line} gives {report.theirs:.8g}, not {report.ours:.8g}. {report.mistake}"
