"""A user's task of plain functions in a run file. That copy is what runs, and only if the user names the file again."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from tdgui.errors import InputError, NeedsConsent
from tdgui.functions.code import Code
from tdgui.settings.algorithms import python_file
from tdgui.settings.sources import read_text, short_name
from tdgui.worlds.functional.reading import TaskFunctions
from tdgui.worlds.world import World

notices = logging.getLogger("tdgui")


def stored_task(world: World) -> dict[str, Any] | None:
    """None for any other kind of task, and for functions that were given as an object."""
    functions = world.own_functions
    if functions is None or not python_file(world.name):
        return None
    return {"source": functions.code.source, "siblings": functions.code.siblings}


def task_in(stored: Any, name: str, consent: Any) -> TaskFunctions | None:
    """The run's copy of the task `name`. None if it has none, or if `consent` gives another task in its place."""
    if stored is None:
        return None
    siblings = {str(module): str(text) for module, text in stored["siblings"].items()}
    code = Code(str(consent), str(stored["source"]), siblings)
    if consent is None:
        error = NeedsConsent.of("env", name)
        error.stored = code.listing
        raise error
    if not isinstance(consent, str) or short_name(consent) != short_name(name):
        return None
    with suppress(InputError):  # the file may be gone
        if read_text(Path(consent)) != code.source:
            notices.warning("%s has changed since this run was trained. The run uses its own copy.", consent)
    return TaskFunctions(code)
