"""A user's algorithm in a run file: its text, and what it declares. See `stored_code.py`."""

from typing import Any

from tdgui.errors import bad_setting
from tdgui.learning.algorithm import Algorithm, Declaration
from tdgui.learning.registry import named
from tdgui.run.format_1.learning import double_q
from tdgui.run.stored_code import can_stand_in, check_named, code_in, notice_edited_file, text_of
from tdgui.settings import Settings
from tdgui.settings.algorithms import OwnAlgorithm, algorithm_setting, is_own, python_file

DOUBLE_Q_OF_FORMAT_1 = "double-q of format 1"


def stored_algorithm(name: str) -> Any:
    """The header's entry for the algorithm. None for a built-in, whose name is enough."""
    if not isinstance(name, OwnAlgorithm):
        return None
    algorithm: Algorithm = name.algorithm
    if algorithm.built_in:  # only a run of format 1 holds a built-in's code
        return DOUBLE_Q_OF_FORMAT_1
    code = algorithm.code
    return {
        "name": code.name,
        **text_of(code),
        "line_numbers": code.line_numbers,
        "complete": code.complete,
        "entry": algorithm.entry,
        "declared": algorithm.declared.data(),
    }


def algorithm_in(stored: Any, name: str, consent: Any) -> str:
    """The `algorithm` setting of a stored run. Without `consent`, the run opens but cannot take a step."""
    if stored is None or stored == DOUBLE_Q_OF_FORMAT_1:
        if is_own(name) or (consent is not None and algorithm_setting(consent) != name):
            raise bad_setting("algorithm", consent or name, f"this run was trained with {name}.")
        return double_q() if stored else name
    code = code_in(stored, stored["name"], stored["complete"])
    code.line_numbers = tuple(map(int, stored["line_numbers"]))
    own = OwnAlgorithm(name)
    own.algorithm = Algorithm(name, code, str(stored["entry"]), Declaration.of(stored["declared"]), trusted=False)
    if consent is not None:
        _allow(own.algorithm, algorithm_setting(consent))
    return own


def _allow(algorithm: Algorithm, given: str) -> None:
    """Lets a stored algorithm run, if `given` names it."""
    check_named("algorithm", given, algorithm.setting)
    algorithm.trusted = True
    if python_file(given):
        notice_edited_file(given, algorithm.code)
        return
    supplied = named(Settings(algorithm=given)).code
    if can_stand_in("algorithm", given, supplied, algorithm.code):
        algorithm.code = supplied
