"""Reading a text or TOML file, within the limits on its size."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from tdgui.errors import InputError, within
from tdgui.settings import limits
from tdgui.settings.policies import POLICY_SETTINGS
from tdgui.settings.validation import key_for

TABLES = ("initial_q", "initial_weights", *POLICY_SETTINGS, "features")  # the settings that can hold a whole table
# One of those tables as `files.settings_file` writes it, with a row on each line.
TABLE_ROWS = re.compile(rf"^({'|'.join(TABLES)}) = (\[\n[-+.,\deE\[\] \n]*^\])$", re.MULTILINE)
PACKED = "packed:"  # begins the text of a large MDP, which is in base64
PACKED_TEXT = re.compile(rf'"({PACKED}[A-Za-z0-9+/=]{{100,}}+)"')
LFS_POINTER = b"version https://git-lfs."


def check_file(path: Path, limit: int) -> None:
    """Refuses a file that is too large, or that only stands in for the real one."""
    size = path.stat().st_size
    if size > limit:
        raise _too_large(size, limit)
    if 0 < size < 1024 and path.read_bytes().startswith(LFS_POINTER):
        raise InputError("this is a Git LFS pointer, not the file itself. Fetch the file with `git lfs pull`.")


def _too_large(size: int, limit: int) -> InputError:
    return InputError(f"{size:,} bytes is more than the limit of {limit:,} for such a file.")


def read_text(path: Path, limit: int = limits.TEXT_BYTES) -> str:
    with within(path):
        check_file(path, limit)
        return path.read_text(encoding="utf-8-sig")


def read_toml(path: Path) -> dict[str, Any]:
    with within(path):
        try:
            values = _large_toml(path) if path.stat().st_size > limits.TEXT_BYTES else tomllib.loads(read_text(path))
        except (tomllib.TOMLDecodeError, json.JSONDecodeError, RecursionError) as error:
            raise InputError(f'not valid TOML: {error}. Lines look like gamma = 0.9 or trace = "dutch".') from None
        if not values:
            raise InputError('the file is empty: it has no settings. Lines look like env = "Taxi-v4" or gamma = 0.9.')
        spellings: dict[str, str] = {}
        for key in values:
            if (first := spellings.setdefault(key_for(key), key)) != key:
                raise InputError(f"{first} and {key} are the same setting. Keep one of them.")
        return {key_for(key): value for key, value in values.items()}


def _large_toml(path: Path) -> dict[str, Any]:
    """Only exported tables and packed MDPs may take a file over its limit. Tables are read as JSON, for speed."""
    refusal = _too_large(path.stat().st_size, limits.TEXT_BYTES)
    with path.open("rb") as file:
        head = file.read(limits.TEXT_BYTES)
    if not any(mark.encode() in head for mark in (PACKED, *(f"{name} = [" for name in TABLES))):
        raise refusal
    text = read_text(path, limits.TABLE_FILE_BYTES)
    tables = dict(TABLE_ROWS.findall(text))
    rest = TABLE_ROWS.sub(r"\1 = []", text)
    if len(rest) - sum(map(len, PACKED_TEXT.findall(rest))) > limits.TEXT_BYTES:
        raise refusal
    values = tomllib.loads(rest)
    for name, rows in tables.items():
        if values.get(name) != []:
            raise refusal
        values[name] = json.loads(re.sub(r",\s*\]", "]", rows))  # JSON has no trailing commas
    return values
