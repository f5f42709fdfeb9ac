"""A user's functions of the observation in a run file. See `stored_code.py`."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

from tdgui.errors import bad_setting, notices
from tdgui.features.functions import ObservationFunction, function_of
from tdgui.run.stored_code import (
    can_stand_in,
    check_named,
    code_in,
    needs_consent,
    notice_edited_file,
    text_of,
)
from tdgui.settings import Settings
from tdgui.settings.algorithms import is_own, python_file
from tdgui.settings.functions import FUNCTION_SETTINGS, OwnFunction, function_setting, own_functions


def stored_functions(settings: Settings) -> dict[str, Any]:
    return {setting: stored_function(function_of(name, setting)) for setting, name in own_functions(settings).items()}


def stored_function(function: ObservationFunction) -> dict[str, Any]:
    code = function.code
    return {
        "name": code.name,
        **text_of(code),
        "complete": code.complete,
        "entry": function.entry,
        "operations": function.operations,
    }


def function_from(setting: str, stored: Mapping[str, Any]) -> ObservationFunction:
    """The function that `stored_function` stored. Reading it runs no code."""
    code = code_in(stored, stored["name"], stored["complete"])
    return ObservationFunction(setting, code, str(stored["entry"]), stored.get("operations"))


def functions_in(stored: Mapping[str, Any], names: Mapping[str, Any], consent: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that hold a run's functions. `names` are its stored settings."""
    for setting, value in consent.items():
        if setting not in FUNCTION_SETTINGS:
            raise bad_setting(setting, value, "a saved run keeps its own settings. Leave it out.")
    return {
        setting: consented_function(setting, str(names[setting]), stored[setting], consent.get(setting))
        for setting in FUNCTION_SETTINGS
        if is_own(names.get(setting))
    }


def consented_function(setting: str, name: str, stored: Mapping[str, Any], consent: Any) -> OwnFunction:
    """The setting that holds a stored function. `consent` is the file or the function that the user gave for it."""
    function = function_from(setting, stored)
    given = function_setting(fspath(consent) if isinstance(consent, PathLike) else consent)
    if given is None:
        raise needs_consent(setting, name, function.code)
    check_named(setting, given, name)
    if python_file(given):
        notice_edited_file(given, function.code)
    elif given.function or given.read or not function.code.complete:
        supplied = function_of(given, setting)
        if supplied.operations != function.operations:  # a new version of Python changes them too
            notices.warning("%s may not be the function that this run was trained with.", name)
        if can_stand_in(setting, given, supplied.code, function.code):
            function = supplied
    own = OwnFunction(name)
    own.read = function
    return own
