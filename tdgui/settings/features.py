"""What the `features` setting can hold: a basis, a matrix, a matrix's file, or a user's function."""

import re
from typing import Any, Literal

from pydantic import Field

from tdgui.errors import suggest
from tdgui.settings.algorithms import is_own
from tdgui.settings.functions import function_setting
from tdgui.settings.validation import Strict, key_for, validate

BASES = ("fourier", "polynomial")
TABLE = "none"  # stands for no features where None cannot be written, as in a TOML file's sweep
NAME_AND_ORDER = re.compile(r"\s*([a-zA-Z]+)[\s:(-]*(\d*)\)?\s*")  # fourier, fourier 5, fourier-5 or fourier(5)


class Basis(Strict):
    kind: Literal["fourier", "polynomial"]
    order: int = Field(3, ge=0, le=10**4)

    def __str__(self) -> str:
        return f"{self.kind} {self.order}"


def features_setting(value: Any) -> Any:
    """The setting for whatever a user gave. This reads no file and runs no code."""
    if value is None or isinstance(value, Basis | list):
        return value
    if function := function_setting(value):
        return function
    if isinstance(value, dict):
        given = {key_for(key): item for key, item in value.items()}
        return validate(Basis, given | {"kind": _basis_named(given.get("kind", ""))}, "features.")
    if not isinstance(value, str):
        raise ValueError("give a basis such as 'fourier 5', a matrix with a row for each state, or a function")
    if key_for(value) == TABLE:
        return None
    if words := NAME_AND_ORDER.fullmatch(value):
        order = {"order": words[2]} if words[2] else {}
        return validate(Basis, {"kind": _basis_named(words[1])} | order, "features.")
    return value  # a matrix's file


def is_matrix(setting: Any) -> bool:
    """Whether it holds a matrix, or names the file of one."""
    return isinstance(setting, list | str) and not is_own(setting)


def _basis_named(word: Any) -> str:
    if key_for(word) not in BASES:
        raise ValueError(f"there is no such basis. {suggest(word, BASES)}")
    return key_for(word)
