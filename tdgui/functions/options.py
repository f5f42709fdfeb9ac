"""A function's options: the parameters whose defaults a user can replace from the settings."""

from typing import Any

from tdgui.errors import bad_setting, suggest


def chosen_options(setting: str, owner: str, defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Each option's value: the one that is given, or else its default. The two have to be of one kind."""
    options = dict(defaults)
    for name, value in given.items():
        key = f"{setting}.{name}"
        if name not in defaults:
            advice = suggest(name, defaults) if defaults else "It has none."
            raise bad_setting(key, value, f"{owner} has no such option. {advice}")
        default = defaults[name]
        if default is not None and _kind(value) != _kind(default):
            raise bad_setting(key, value, f"it should be {_kind(default)}.")
        options[name] = _like(default, value)
    return options


def _kind(value: Any) -> str:
    """A value's kind as a message words it, or "" for a value that no option can take."""
    if isinstance(value, bool):
        return "true or false"
    if isinstance(value, int | float):
        return "a number" if abs(value) < 1e15 else ""
    if isinstance(value, list | tuple):
        return "a list"
    return "text" if isinstance(value, str) else ""


def _like(default: Any, value: Any) -> Any:
    """A value in its default's type. Settings files have lists for tuples, and may hold 2.0 for 2."""
    if isinstance(value, list | tuple):
        return tuple(_like(None, item) for item in value)
    if default is None or _kind(value) != "a number":
        return value
    return int(value) if type(default) is int and value % 1 == 0 else float(value)
