"""Telling what a file holds, where its suffix does not say."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from tdgui.errors import InputError
from tdgui.settings import Settings
from tdgui.settings.algorithms import python_file
from tdgui.settings.functions import FUNCTION_SETTINGS
from tdgui.settings.sources import MAP_SUFFIXES, TASK_SUFFIXES, bundled
from tdgui.settings.text_files import read_text, read_toml
from tdgui.settings.validation import keys_of
from tdgui.studies.design import Options
from tdgui.studies.folder import holds_results
from tdgui.studies.own_code import COPIES
from tdgui.studies.own_functions import FUNCTIONS
from tdgui.studies.own_tasks import TASKS
from tdgui.workspace.typed_table import TypedTable
from tdgui.worlds.grids.text import parse_map
from tdgui.worlds.mdp.storing import is_table_file, parse_mdp

MENDABLE_BYTES = 300_000  # a larger table is not read on the window's thread


def is_python_file(source: str) -> bool:
    return python_file(source) is not None


def code_named_in(overrides: dict[str, Any], settings: Settings) -> str | None:
    """The Python file that a change of settings would run."""
    names = [str(overrides.get(key)) for key in ("algorithm", *FUNCTION_SETTINGS)]
    env = str(overrides.get("env"))
    if env != settings.env:
        names.append(env)
    return next(filter(is_python_file, names), None)


def is_study(source: str) -> bool:
    if source.lower().endswith(".toml"):
        return bool(read_toml(Path(source)).keys() & keys_of(Options))
    return source.lower() in bundled("lessons")


def holds_own_code(source: str) -> bool:
    """Whether this is the study.toml of a folder that has its own copies of a user's code."""
    return holds_results(source) and any(Path(source).with_name(name).exists() for name in (COPIES, FUNCTIONS, TASKS))


def is_mdp(source: str) -> bool:
    """A .csv can hold an MDP, a Q-table or a log."""
    try:
        return source.lower().endswith(TASK_SUFFIXES) and is_table_file(Path(source))
    except InputError:  # whichever reads it next will say why
        return False


def faulty_table(path: Path) -> TypedTable | None:
    """The rows of an MDP that cannot be run as it is, if the editor can take them."""
    with suppress(InputError):
        text = read_text(path, MENDABLE_BYTES)
        try:
            parse_mdp(text)
        except InputError:
            return TypedTable().with_pasted(0, 0, text)
    return None


def is_map(source: str) -> bool:
    """A .txt can hold a map or a table."""
    if not source.lower().endswith(MAP_SUFFIXES):
        return False
    try:
        parse_map(read_text(Path(source)))
    except InputError:
        return False
    return True
