"""What the `policy` and `behaviour` settings can hold."""

from typing import Any

from tdgui.settings.algorithms import is_own
from tdgui.settings.functions import function_setting

POLICY_SETTINGS = ("policy", "behaviour")
RANDOM = ("random", "uniform")
OPTIMAL = "optimal"
ALWAYS = "always "  # and then an action's name


def policy_setting(value: Any) -> Any:
    """The setting for whatever a user gave. This runs no code."""
    if function := function_setting(value):
        return function
    if value is None or isinstance(value, str | list):
        return value
    raise ValueError("give random, optimal, always and an action, probabilities, a table, a file or a function")


def names_a_table_file(value: str) -> bool:
    word = value.lower()
    is_an_action = word.startswith(ALWAYS) and not word.endswith((".csv", ".npy", ".json", ".pkl"))
    return not (word in (*RANDOM, OPTIMAL) or is_an_action or is_own(value))
