"""What a class's check found: one grade for each submission."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tdgui.checker.classroom.submissions import Submission
from tdgui.displayed import DisplayedClass
from tdgui.files.writing import PathName, format_of, write_csv
from tdgui.run.formulas import number

COLUMNS = (
    "student",
    "file",
    "kind",
    "verdict",
    "greedy_return",
    "standard_error",
    "wrong_states",
    "rms_error",
    "updates_agreeing",
    "first_wrong_line",
    "first_wrong_update",
    "problem",
    "notes",
)
HEADINGS = ("File", "Verdict", "Return", "Wrong states", "RMS error", "Remark")  # of a summary
NO_SANDBOX = "This is no sandbox: a student's code can do anything that you can."
LONGEST_TEXT = 4000  # letters in a cell. A student's error message can be any length.
LONGEST_REMARK = 100  # letters, in a terminal

# The verdicts.
OPTIMAL = "optimal"
NOT_OPTIMAL = "not optimal"
PLAYED = "played"  # a table, on a task with no exact answer
AGREES = "agrees"
DIFFERS = "differs"
FAILED = "failed"  # code that raised an exception, crashed or ran out of time or memory
UNREADABLE = "unreadable"
NOT_CHECKED = "not checked"
PLURALS = {AGREES: "agree", DIFFERS: "differ"}


@dataclass(frozen=True)
class Grade:
    """A number that does not apply is None."""

    submission: Submission = field(repr=False)
    kind: str = ""  # "table", "log" or "function", once that is known
    verdict: str = NOT_CHECKED
    greedy_return: float | None = None
    standard_error: float | None = None  # 0 where the return is exact
    wrong_states: int | None = None
    rms_error: float | None = None  # against Q*
    updates_agreeing: int | None = None
    first_wrong_line: int | None = None
    first_wrong_update: str = ""
    problem: str = ""  # why it has no numbers
    notes: str = ""
    report: str = field(default="", repr=False)  # all that a check of this one file prints

    @classmethod
    def without_result(cls, submission: Submission, problem: str, verdict: str = "") -> "Grade":
        if submission.is_code:
            return cls(submission, "function", verdict or FAILED, problem=problem)
        return cls(submission, verdict=verdict or UNREADABLE, problem=problem)

    @property
    def student(self) -> str:
        return self.submission.student

    @property
    def file(self) -> str:
        return self.submission.file

    def cells(self) -> list[Any]:
        """Its value in each of the COLUMNS."""
        return [_tidied(getattr(self, name)) for name in COLUMNS]

    def summary(self) -> list[Any]:
        """Its value under each of the HEADINGS."""
        remark = self.problem or self.first_wrong_update
        shown = self.file, self.verdict, self.greedy_return, self.wrong_states, self.rms_error, remark
        return [_tidied(value) for value in shown]


@dataclass
class ClassReport(DisplayedClass):
    folder: Path
    grades: list[Grade]
    standard: list[str] = field(default_factory=list)  # what the work is held against, in sentences

    @property
    def tally(self) -> str:
        counts = Counter(grade.verdict for grade in self.grades).most_common()
        total = "1 submission" if len(self.grades) == 1 else f"{len(self.grades):,} submissions"
        parts = [f"{count:,} {PLURALS.get(verdict, verdict) if count > 1 else verdict}" for verdict, count in counts]
        return f"{total}: {', '.join(parts)}."

    def data(self) -> dict[str, Any]:
        rows = [dict(zip(COLUMNS, grade.cells(), strict=True)) for grade in self.grades]
        return {"standard": self.standard, "submissions": rows}

    def save(self, path: PathName) -> None:
        """Writes the grades as CSV."""
        format_of(path, [".csv"])
        write_csv(path, COLUMNS, (grade.cells() for grade in self.grades))

    def __repr__(self) -> str:
        return f"<ClassReport: {self.tally}>"

    def __str__(self) -> str:
        rows = [list(HEADINGS), *([cell_text(value) for value in grade.summary()] for grade in self.grades)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = []
        for *cells, remark in rows:
            remark = remark if len(remark) <= LONGEST_REMARK else f"{remark[:LONGEST_REMARK]}…"
            lines.append("  ".join([*map(str.ljust, cells, widths), remark]).rstrip())
        return "\n".join([*lines, "", self.tally, *self.standard])


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    return number(value) if isinstance(value, float) else str(value)


def _tidied(value: Any) -> Any:
    """Text becomes one line, with no control characters and none that cannot be written as UTF-8."""
    if not isinstance(value, str):
        return value
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in " ".join(value.split())[:LONGEST_TEXT])
