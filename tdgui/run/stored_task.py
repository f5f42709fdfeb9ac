"""A user's task of plain functions in a run file. See `stored_code.py`."""

from typing import Any

from tdgui.run.stored_code import code_in, is_named_by, needs_consent, notice_edited_file, text_of
from tdgui.settings.algorithms import python_file
from tdgui.worlds.functional.reading import TaskFunctions
from tdgui.worlds.world import World


def stored_task(world: World) -> dict[str, Any] | None:
    """The text of a task that is a file of plain functions. None for any other task."""
    functions = world.own_functions
    return text_of(functions.code) if functions and python_file(world.name) else None


def task_in(stored: Any, name: str, consent: Any) -> TaskFunctions | None:
    """The stored copy of the task `name`. None if there is none, or if `consent` gives another task in its place."""
    if stored is None:
        return None
    if consent is None:
        raise needs_consent("env", name, code_in(stored, name))
    if not (isinstance(consent, str) and is_named_by(consent, name)):
        return None
    code = code_in(stored, consent)
    notice_edited_file(consent, code)
    return TaskFunctions(code)
