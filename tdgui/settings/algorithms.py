"""What the `algorithm` setting can hold: a built-in's name, a Python file, or a function."""

import re
from pathlib import Path
from typing import Any

from tdgui.errors import suggest
from tdgui.settings.validation import key_for

FUNCTION = "<function>"  # ends the name of an algorithm that was given as a function
BUILT_IN = {
    path.stem.replace("_", "-"): path for path in sorted((Path(__file__).parents[1] / "algorithms").glob("[a-z]*.py"))
}


class OwnAlgorithm(str):
    """The name of a user's algorithm. It remembers the code that it stood for when it was first used.

    So every run and study that takes its settings from another keeps that code, whatever becomes of the file.
    """

    function: Any = None  # if it was given as one, and has not been read yet
    algorithm: Any = None  # once it has been read


def python_file(name: str) -> tuple[Path, str | None] | None:
    """The file in `file.py` or `file.py:name`, and the name."""
    found = re.fullmatch(r"(.+\.py)(?::(\w+))?", name, re.IGNORECASE)
    return (Path(found[1]), found[2]) if found else None


def is_own(name: object) -> bool:
    """Whether a setting names a user's own code: a Python file or a function."""
    return isinstance(name, str) and (bool(python_file(name)) or name.endswith(FUNCTION))


def function_name(function: Any, fallback: str) -> str:
    """What stands in the settings for a function object, such as `lambda <function>`."""
    return f"{getattr(function, '__name__', fallback).strip('<>')} {FUNCTION}"


def algorithm_setting(value: Any) -> str:
    """The setting for whatever a user gave. This runs no code."""
    if isinstance(value, OwnAlgorithm):
        return value
    if callable(value):
        name = OwnAlgorithm(function_name(value, "learn"))
        name.function = value
        return name
    if is_own(value):
        return OwnAlgorithm(value)
    word = key_for(value).replace("_", "-")
    if word not in BUILT_IN:
        raise ValueError(f"there is no such choice. {suggest(word, BUILT_IN)} Your own is a .py file or a function")
    return word
