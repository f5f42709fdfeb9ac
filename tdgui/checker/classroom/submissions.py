"""Finding the students and their work in a folder, as it was downloaded."""

import codecs
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tdgui.errors import InputError, within
from tdgui.settings.sources import defines_algorithm
from tdgui.settings.text_files import read_text

SYSTEM_FILES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r"}
SYSTEM_PREFIXES = (".", "~$")  # hidden files, and Office's locks
# What comes with the work: a write-up, its pictures, a project's own files.
SUPPORTING_SUFFIXES = {
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".md", ".tex", ".html", ".ppt", ".pptx"),
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".mp4", ".pyc", ".toml", ".yml", ".yaml"),
}
SUPPORTING_NAMES = {"readme", "license", "requirements", "__init__"}
IMPORT = re.compile(r"^(?:from|import) +(\w+)", re.MULTILINE)
GRADES_HEADER = re.compile(rb"\W*student\W+file\W+kind\W+verdict")  # a spreadsheet may have changed the separator


class Submission(NamedTuple):
    student: str
    file: str  # within the class's folder
    path: Path
    problem: str = ""  # why there is nothing to open

    @property
    def is_code(self) -> bool:
        return not self.problem and self.path.suffix.lower() == ".py"

    @property
    def is_loose(self) -> bool:
        """Whether it lies among other students' files, and not in a folder of its own."""
        return "/" not in self.file


def find_submissions(folder: Path, teachers_own: Collection[Path] = ()) -> list[Submission]:
    """Each subfolder, and each loose file, is a student. Every student gets at least one entry."""
    left_out = {path.resolve() for path in teachers_own}
    with within(folder):
        entries = _entries(folder, left_out)
        if len(entries) == 1 and entries[0].is_dir():  # unzipping often adds one more folder around the class
            inside = _entries(entries[0], left_out)
            if len(inside) > 1 and any(entry.is_dir() for entry in inside):
                entries = inside
        if not entries:
            raise InputError("this folder holds nothing to check.")
    return [submission for entry in entries for submission in _handed_in(entry, left_out)]


def _handed_in(entry: Path, left_out: set[Path]) -> list[Submission]:
    student = entry.name if os.path.isdir(entry) else entry.stem  # noqa: PTH112  (Path raises if it may not look)

    def submission(path: Path, problem: str = "") -> Submission:
        if path.suffix.lower() == ".ipynb":
            problem = "A notebook is not opened. Ask for the table as a file, or the function as a .py file."
        return Submission(student, path.relative_to(entry.parent).as_posix(), path, problem)

    try:
        files = list(_files_in(entry, left_out)) if entry.is_dir() else [entry]
    except OSError as error:
        return [submission(entry, f"{error.strerror}.")]
    helpers = _helper_modules(files)
    if work := [submission(path) for path in files if not _is_supporting_file(path) and path not in helpers]:
        return work
    found = f": only {', '.join(path.name for path in files[:5])}" if files else ""
    return [submission(entry, f"There is no table, log or function here{found}.")]


def _files_in(folder: Path, left_out: set[Path]) -> Iterator[Path]:
    for entry in _entries(folder, left_out):
        if not entry.is_dir():
            yield entry
        elif not entry.is_symlink() and not (entry / "pyvenv.cfg").exists():  # a link could lead round in a circle
            yield from _files_in(entry, left_out)


def _helper_modules(files: list[Path]) -> set[Path]:
    """The Python files that define no algorithm, and that another beside them imports. This only reads them."""
    imported = set()
    algorithms = set()
    for path in (path for path in files if path.suffix.lower() == ".py"):
        with suppress(InputError, OSError):  # its row will say why
            if path.is_file() and defines_algorithm(str(path)):
                algorithms.add(path)
                imported |= {path.with_name(f"{name}.py") for name in IMPORT.findall(read_text(path))}
    return imported - algorithms


def _entries(folder: Path, left_out: set[Path]) -> list[Path]:
    entries = [entry for entry in folder.iterdir() if not _is_system_file(entry.name)]
    entries = [entry for entry in entries if Path(os.path.realpath(entry)) not in left_out and not _holds_grades(entry)]
    return sorted(entries, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """A sort key by which student2 comes before student10."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name


def _is_system_file(name: str) -> bool:
    return name.lower() in SYSTEM_FILES or name.startswith(SYSTEM_PREFIXES)


def _is_supporting_file(path: Path) -> bool:
    return path.suffix.lower() in SUPPORTING_SUFFIXES or path.stem.lower() in SUPPORTING_NAMES


def _holds_grades(path: Path) -> bool:
    """Whether a file is the grades that an earlier check wrote."""
    try:
        if path.suffix.lower() != ".csv" or not path.is_file():
            return False
        with path.open("rb") as file:
            return bool(GRADES_HEADER.match(file.read(100).removeprefix(codecs.BOM_UTF8)))
    except OSError:  # its row will say why
        return False
