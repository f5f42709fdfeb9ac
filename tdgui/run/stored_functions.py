"""A user's functions of the observation in a run file. They run only if the user names them again."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike, fspath
from typing import Any

from tdgui.errors import InputError, NeedsConsent, bad_setting
from tdgui.features.functions import ObservationFunction, function_of
from tdgui.functions.code import Code
from tdgui.settings import Settings
from tdgui.settings.algorithms import is_own, python_file
from tdgui.settings.functions import FUNCTION_SETTINGS, OwnFunction, function_setting, own_functions
from tdgui.settings.sources import read_text, short_name

notices = logging.getLogger("tdgui")


def stored_functions(settings: Settings) -> dict[str, Any]:
    return {setting: stored_function(function_of(name, setting)) for setting, name in own_functions(settings).items()}


def stored_function(function: ObservationFunction) -> dict[str, Any]:
    code = function.code
    text = {"name": code.name, "source": code.source, "siblings": code.siblings}
    return text | {"complete": code.complete, "entry": function.entry, "operations": function.operations}


def function_from(setting: str, stored: Mapping[str, Any]) -> ObservationFunction:
    """This runs no code."""
    siblings = {str(module): str(text) for module, text in stored["siblings"].items()}
    code = Code(str(stored["name"]), str(stored["source"]), siblings, complete=bool(stored["complete"]))
    return ObservationFunction(setting, code, str(stored["entry"]), stored.get("operations"))


def functions_in(stored: Mapping[str, Any], names: Mapping[str, Any], consent: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that hold a run's functions. `names` are its stored settings."""
    for setting in consent.keys() - {*FUNCTION_SETTINGS}:
        raise bad_setting(setting, consent[setting], "a saved run keeps its own settings. Leave it out.")
    return {
        setting: agreed_to(setting, str(names[setting]), stored[setting], consent.get(setting))
        for setting in FUNCTION_SETTINGS
        if is_own(names.get(setting))
    }


def agreed_to(setting: str, name: str, stored: Mapping[str, Any], consent: Any) -> OwnFunction:
    """The run's own copy of the code is what runs, unless that copy is not enough."""
    given = function_setting(fspath(consent) if isinstance(consent, PathLike) else consent)
    if given is None:
        error = NeedsConsent.of(setting, name)
        error.stored = function_from(setting, stored).code.listing
        raise error
    if short_name(given) != short_name(name):
        raise bad_setting(setting, given, f"this run was trained with {name}. Name that.")
    function = function_from(setting, stored)
    code = function.code
    present = code.source
    if found := python_file(given):
        with suppress(InputError):  # the file may be gone
            present = read_text(found[0])
    elif given.function or given.read or not stored["complete"]:
        supplied = function_of(given, setting)
        present = supplied.code.source
        if supplied.operations != function.operations:  # a new version of Python changes them too
            notices.warning("%s may not be the function that this run was trained with.", name)
        if present == code.source:
            function = supplied  # it has the objects that text cannot hold
        elif not stored["complete"]:
            raise bad_setting(setting, given, "this is not the function that the run was trained with.")
    if present != code.source:
        notices.warning("%s has changed since this run was trained. The run uses its own copy.", short_name(name))
    own = OwnFunction(name)
    own.read = function
    return own
