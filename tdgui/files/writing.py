"""Every write goes through here, so that a crash or a full disk leaves the earlier file whole."""

import codecs
import csv
import io
import os
import secrets
import shutil
import tempfile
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


def _temporary_beside(path: Path) -> Path:
    """A name for a temporary file next to `path`. It refuses a path that cannot be written."""
    if path.exists() and not path.is_file():
        raise InputError("this is not an ordinary file. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"the folder {path.parent} does not exist.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError("this file is read-only. Choose another name.")
    return path.with_name(f".{path.name[:80]}.{secrets.token_hex(4)}.part")


def check_writable(path: PathName) -> None:
    with within(path):
        trial = _temporary_beside(Path(path).resolve())
        trial.touch()
        trial.unlink()


class CheckedFile(io.BufferedWriter):
    """A file that hides its descriptor. Given one, NumPy writes through C, and misses a disk that fills at the end."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")


@contextmanager
def atomic(path: PathName) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    with within(path):
        target = Path(path).resolve()
        part = _temporary_beside(target)
        try:
            with io.FileIO(part, "x") as raw, CheckedFile(raw) as file:
                yield file
                file.flush()
                os.fsync(raw.fileno())
            if target.exists():
                shutil.copymode(target, part)
            part.replace(target)
        finally:
            part.unlink(missing_ok=True)


def write_text(path: PathName, text: str) -> None:
    with atomic(path) as file:
        file.write(text.encode())


def toml_text(values: dict[str, Any]) -> str:
    return tomli_w.dumps(without_none(plain(values)), multiline_strings=True)


def write_toml(path: PathName, values: dict[str, Any]) -> None:
    write_text(path, toml_text(values))


def without_none(value: Any) -> Any:
    """TOML says "no value" by leaving the key out."""
    if isinstance(value, dict):
        return {key: without_none(item) for key, item in value.items() if item is not None}
    return [without_none(item) for item in value] if isinstance(value, list) else value


def _not_a_formula(cell: Any) -> Any:
    """Keeps a spreadsheet from taking a name for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_csv(path: PathName, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Writes UTF-8, with a byte order mark unless all is ASCII.

    Excel needs the mark to show α, but some readers take it for text.
    """
    folder = Path(path).resolve().parent
    with atomic(path) as file, tempfile.TemporaryFile(dir=folder) as draft:
        text = io.TextIOWrapper(draft, "utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        characters = writer.writerow(map(_not_a_formula, header))
        for row in rows:
            characters += writer.writerow([_not_a_formula(cell) if type(cell) is str else cell for cell in row])
        text.flush()
        if draft.tell() > characters:  # only ASCII takes one byte for each character
            file.write(codecs.BOM_UTF8)
        draft.seek(0)
        shutil.copyfileobj(draft, file)
