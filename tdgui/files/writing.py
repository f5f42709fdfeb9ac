"""Every write goes through here, so that a crash or a full disk leaves the earlier file whole."""

import csv
import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import tomli_w

from tdgui.errors import InputError, within
from tdgui.settings.validation import plain

PathName = str | os.PathLike[str]


def format_of(path: PathName, known: Collection[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        raise InputError(f"{path}: the extension chooses the format. Use one of {', '.join(known)}.")
    return suffix


def _beside(path: Path) -> Path:
    if path.exists() and not path.is_file():
        raise InputError("this is not an ordinary file. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"the folder {path.parent} does not exist.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError("this file is read-only. Choose another name.")
    return path.with_name(f".{path.name[:80]}.{secrets.token_hex(4)}.part")


def check_writable(path: PathName) -> None:
    with within(path):
        trial = _beside(Path(path).resolve())
        trial.touch()
        trial.unlink()


@contextmanager
def atomic(path: PathName, text: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    with within(path):
        target = Path(path).resolve()
        part = _beside(target)
        try:
            with part.open("x", encoding="utf-8", newline="") if text else part.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, part)
            part.replace(target)
        finally:
            part.unlink(missing_ok=True)


def write_text(path: PathName, text: str) -> None:
    with atomic(path, text=True) as file:
        file.write(text)


def write_toml(path: PathName, values: dict[str, Any]) -> None:
    write_text(path, tomli_w.dumps(without_none(plain(values)), multiline_strings=True))


def without_none(value: Any) -> Any:
    """TOML says "no value" by leaving the key out."""
    if isinstance(value, dict):
        return {key: without_none(item) for key, item in value.items() if item is not None}
    return [without_none(item) for item in value] if isinstance(value, list) else value


def as_text(cell: Any) -> Any:
    """Keeps a spreadsheet from taking a name for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_csv(path: PathName, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with atomic(path, text=True) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_text, header))
        writer.writerows([as_text(cell) if type(cell) is str else cell for cell in row] for row in rows)
