"""A user's algorithm in a run file: its text, and what it declares. Reading it runs nothing."""

import logging
from contextlib import suppress
from typing import Any

from tdgui.errors import InputError, bad_setting
from tdgui.functions.code import Code
from tdgui.learning.algorithm import Algorithm, Declaration
from tdgui.learning.registry import named
from tdgui.run.format_1.learning import double_q
from tdgui.settings import Settings
from tdgui.settings.algorithms import OwnAlgorithm, algorithm_setting, is_own, python_file
from tdgui.settings.sources import read_text, short_name

FORMAT_1 = "double-q of format 1"
notices = logging.getLogger("tdgui")


def stored_algorithm(name: str) -> Any:
    """None for a built-in, whose name is enough."""
    if not isinstance(name, OwnAlgorithm):
        return None
    algorithm: Algorithm = name.algorithm
    if algorithm.built_in:
        return FORMAT_1
    code = algorithm.code
    text = {"name": code.name, "source": code.source, "siblings": code.siblings, "line_numbers": code.line_numbers}
    return text | {"complete": code.complete, "entry": algorithm.entry, "declared": algorithm.declared.data()}


def algorithm_in(stored: Any, name: str, consent: Any) -> str:
    """The `algorithm` setting of a stored run. `consent` is the user's naming of it, without which it cannot run."""
    if stored is None or stored == FORMAT_1:
        if is_own(name) or (consent is not None and algorithm_setting(consent) != name):
            raise bad_setting("algorithm", consent or name, f"this run was trained with {name}.")
        return double_q() if stored else name
    siblings = {str(module): str(text) for module, text in stored["siblings"].items()}
    code = Code(str(stored["name"]), str(stored["source"]), siblings, complete=bool(stored["complete"]))
    code.line_numbers = tuple(map(int, stored["line_numbers"]))
    own = OwnAlgorithm(name)
    own.algorithm = Algorithm(name, code, str(stored["entry"]), Declaration.of(stored["declared"]), trusted=False)
    if consent is not None:
        _allow(own.algorithm, algorithm_setting(consent))
    return own


def _allow(stored: Algorithm, given: str) -> None:
    """The run's own copy of the code is what runs, unless that copy is not enough."""
    if short_name(given) != short_name(stored.setting):
        raise bad_setting("algorithm", given, f"this run was trained with {stored.setting}. Name that.")
    stored.trusted = True
    if found := python_file(given):
        with suppress(InputError):  # the file may be gone
            if read_text(found[0]) != stored.code.source:
                notices.warning("%s has changed since this run was trained. The run uses its own copy.", found[0])
        return
    supplied = named(Settings(algorithm=given))
    if supplied.code.source == stored.code.source:
        stored.code = supplied.code  # it has the objects that text cannot hold
    elif not stored.code.complete:
        raise bad_setting("algorithm", given, "this is not the function that the run was trained with.")
    else:
        notices.warning("%s has changed since this run was trained. The run uses its own copy.", stored.entry)
