"""The lessons that recompute Sutton and Barto's results, and the names that they go by."""

import re
from dataclasses import dataclass
from pathlib import Path

from tdgui.errors import InputError, brief
from tdgui.settings.sources import RESOURCES

BOOK = (RESOURCES / "book").resolve()
CHAPTERS = {
    3: "Markov decision processes",
    4: "Dynamic programming",
    5: "Monte Carlo methods",
    6: "Temporal-difference learning",
    7: "n-step methods",
    8: "Planning and learning",
    9: "Prediction with features",
    10: "Control with features",
    11: "Off-policy learning with features",
    12: "Eligibility traces",
}
NAME = re.compile(r"(?:(?P<figure>f|fig|figure)|(?P<example>e|ex|example))?[-_. ]*(?P<number>\d+\.\d+)", re.IGNORECASE)
CHAPTER = re.compile(r"(?:ch|chapter)?[-_. ]*(\d{1,4})", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class BookLesson:
    chapter: int
    number: int
    kind: str  # "example" or "figure"

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.chapter}.{self.number}"

    @property
    def path(self) -> Path:
        return BOOK / f"{self.name}.toml"


def book_lessons() -> list[BookLesson]:
    """All of them, by chapter and number."""
    names = (re.split(r"[-.]", path.stem) for path in BOOK.glob("*.toml"))
    return sorted(BookLesson(int(chapter), int(number), kind) for kind, chapter, number in names)


def book_lesson(name: str) -> BookLesson | None:
    """The one called `figure-6.2`, `Example 6.2`, `ex6.2` or the like. A bare number is the figure, if there is one."""
    written = NAME.fullmatch(name.strip())
    if written is None:
        return None
    kinds = [kind for kind in ("figure", "example") if written[kind]] or ["figure", "example"]
    known = {lesson.name: lesson for lesson in book_lessons()}
    return next(filter(None, (known.get(f"{kind}-{written['number']}") for kind in kinds)), None)


def lessons_named(names: list[str]) -> list[BookLesson]:
    """Those that some names of results and chapters stand for, in the book's order. No names means all."""
    # A shell splits `Example 6.2` in two.
    words = re.findall(r"(?:[^\W\d]+\.? +(?=\d))?[^\s,]+", " ".join(names))
    chosen = {lesson for word in words for lesson in _meant_by(word)}
    return sorted(chosen) if words else book_lessons()


def _meant_by(word: str) -> list[BookLesson]:
    if lesson := book_lesson(word):
        return [lesson]
    number = re.search(r"\d{1,4}", word)
    chapter = [lesson for lesson in book_lessons() if number and lesson.chapter == int(number[0])]
    if chapter and CHAPTER.fullmatch(word):
        return chapter
    if chapter:
        way = f"Chapter {chapter[0].chapter} has {', '.join(lesson.name for lesson in chapter)}."
    else:
        way = f"Give a number such as 7.2, or a chapter from {min(CHAPTERS)} to {max(CHAPTERS)}."
    raise InputError(f"{brief(word)} is not one of the book's results that tdgui computes. {way}")


def shipped_code(lesson: Path) -> list[Path]:
    """The code that a lesson file may run without asking, because both are part of tdgui."""
    return sorted(BOOK.glob("*.py")) if lesson.resolve().parent == BOOK else []
