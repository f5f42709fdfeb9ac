"""A setting that holds a user's function of the observation."""

from typing import Any

from tdgui.settings.algorithms import function_name, is_own

FUNCTION_SETTINGS = ("features", "policy", "behaviour")


class OwnFunction(str):
    """The name of a user's function. Like an `OwnAlgorithm`, it remembers the code that it stood for at first."""

    function: Any = None  # if it was given as one, and has not been read yet
    read: Any = None  # an `ObservationFunction`, once it has been
    agreed = True  # False for a stored copy that the user has not named, which can be kept but not run


def function_setting(value: Any) -> OwnFunction | None:
    """None if a value is neither a function nor the name of one. This runs no code."""
    if isinstance(value, OwnFunction):
        return value
    if callable(value):
        name = OwnFunction(function_name(value, "function"))
        name.function = value
        return name
    return OwnFunction(value) if is_own(value) else None


def own_functions(settings: Any) -> dict[str, OwnFunction]:
    """The settings that hold one."""
    values = {setting: getattr(settings, setting) for setting in FUNCTION_SETTINGS}
    return {setting: value for setting, value in values.items() if isinstance(value, OwnFunction)}
