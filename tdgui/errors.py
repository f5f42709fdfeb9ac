"""The errors that tdgui raises on purpose, and the wording that they share."""

import difflib
import logging
import operator
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

notices = logging.getLogger("tdgui")  # for what users should know, though it does not stop the work


class InputError(ValueError):
    """Input that cannot be used. The message names the setting or file, the value and the way out."""

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting  # the field for a form to mark
        self.place: object = None  # the file that it came from, if any


class NeedsConsent(InputError):
    """A file names Python code, which only the user can ask to run."""

    code = ""  # its name
    stored = ""  # the text that would run, if that is a copy inside the file that asks

    @classmethod
    def of(cls, setting: str, code: str) -> "NeedsConsent":
        error = cls(
            f"{setting} = {brief(code)}: this runs Python code, which a file cannot ask for. If you trust it, name it "
            f"yourself: with --{setting} on the command line, or {setting}= in Python.",
            setting,
        )
        error.code = str(code)
        return error


class CodeError(InputError):
    """A user's function cannot be used, or it failed. The run keeps every step before that."""

    run: object = None  # set by `tdgui.train`, which has not returned it

    def __init__(self, message: str, filename: str = "", line: int = 0) -> None:
        super().__init__(message, "algorithm")
        self.filename = filename  # as the function's code object gives it
        self.line = line


class EnvError(RuntimeError):
    """A Python environment raised an exception. The run keeps every step before it."""

    run: object = None  # set by `tdgui.train`, which has not returned it


class TaskError(CodeError, EnvError):
    """A task's plain functions cannot be used, or they failed."""

    def __init__(self, message: str, filename: str = "", line: int = 0) -> None:
        super().__init__(message, filename, line)
        self.setting = "env"

    @classmethod
    def of(cls, error: CodeError) -> "TaskError":
        return cls(str(error), error.filename, error.line)


_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 90
_BRIEF.maxother = 90


def brief(value: object) -> str:
    """A value as it can stand in a message, however large it is."""
    return _BRIEF.repr(value)


def bad_setting(name: str, value: object, reason: str) -> InputError:
    return InputError(f"{name} = {brief(value)}: {reason}", name.split(".")[0])


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence that names the closest known word to a misspelt one, or else all of them."""
    names = {name.lower(): name for name in known}
    close = difflib.get_close_matches(str(word).lower()[:100], names, n=1)
    if close:
        return f"Did you mean {names[close[0]]!r}?"
    return f"Choose from {', '.join(names.values())}." if names else "There are none to choose from."


@contextmanager
def within(place: object) -> Iterator[None]:
    """Puts a file's name, or another place, in front of whatever goes wrong while it is used."""
    try:
        yield
    except InputError as error:
        error.place = place
        prefix = f"{place}: "
        error.args = (prefix + str(error).removeprefix(prefix),)
        raise
    except UnicodeDecodeError:
        raise InputError(f"{place}: this is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}.") from None


def whole_number(name: str, value: Any, most: int | None = None, least: int = 0) -> int:
    """`value` as an int. It is refused unless it is a whole number from `least` to `most`."""
    number = operator.index(value) if hasattr(value, "__index__") else None
    if number is None or number < least or (most is not None and number > most):
        span = f"from {least} up" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{name} = {brief(value)}: it should be a whole number {span}.", name)
    return number
