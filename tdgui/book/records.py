"""What a book's folder remembers of each finished result."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import tdgui
from tdgui.charts.figures import FORMATS
from tdgui.files.writing import write_text
from tdgui.settings.book import BookLesson

RECORDS = "records"


@dataclass(frozen=True)
class Record:
    source: str  # the digest of what it was computed from
    title: str
    caption: str
    settings: dict[str, str]
    seconds: float
    cpu_seconds: float
    resumed: bool  # whether an earlier attempt did some of the runs, whose time is not counted


def source_of(lesson: BookLesson, most_seeds: int | None) -> str:
    """A digest of the lesson, the limit on its seeds and tdgui's version."""
    return digest(lesson.path.read_text("utf-8"), most_seeds)


def digest(*things: object) -> str:
    return hashlib.sha256(repr([tdgui.__version__, *things]).encode()).hexdigest()[:12]


def figure_files(folder: Path, lesson: BookLesson) -> list[Path]:
    return [folder / f"{lesson.name}{suffix}" for suffix in FORMATS]


def write_record(folder: Path, lesson: BookLesson, record: Record) -> None:
    write_text(_path(folder, lesson), json.dumps(asdict(record), indent=1))


def read_record(folder: Path, lesson: BookLesson) -> Record | None:
    """None unless the record can be read and all of the figure's files are there."""
    if all(path.is_file() for path in figure_files(folder, lesson)):
        with suppress(OSError, ValueError, TypeError):
            return Record(**json.loads(_path(folder, lesson).read_bytes()))
    return None


def forget(folder: Path, lesson: BookLesson) -> None:
    _path(folder, lesson).unlink(missing_ok=True)


def _path(folder: Path, lesson: BookLesson) -> Path:
    return folder / RECORDS / f"{lesson.name}.json"
