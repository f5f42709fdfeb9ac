"""How settings and their values are written in a study's names, legends and axes."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from tdgui.errors import brief
from tdgui.learning.registry import title
from tdgui.settings import Settings
from tdgui.settings.algorithms import FUNCTION, algorithm_setting, is_own
from tdgui.settings.features import TABLE, Basis, features_setting
from tdgui.settings.functions import FUNCTION_SETTINGS, function_setting
from tdgui.settings.model import choices
from tdgui.settings.schedules import describe
from tdgui.settings.validation import key_for

SYMBOLS = {"alpha": "α", "epsilon": "ε", "gamma": "γ", "lambda": "λ", "temperature": "τ", "n_step": "n"}
NAME = "configuration"  # stands for the named configurations wherever a varied setting can


def spelled(key: str, value: Any) -> Any:
    """A choice as the settings spell it, such as `sarsa` for `SARSA`. Any other value is left as it is."""
    if key == "algorithm":
        with suppress(ValueError):  # its configuration will say what is wrong
            return algorithm_setting(value)
    if key in FUNCTION_SETTINGS and (function := function_setting(value)):
        return function
    if key == "features" and value is None:
        return TABLE
    if key not in Settings.model_fields or not isinstance(value, str):
        return value
    word = key_for(value).replace("_", "-")
    return word if word in choices(key) else value


def label(key: str, value: Any) -> str:
    """A value with its setting's symbol, unless the value speaks for itself."""
    text = level_text(key, value)
    return text if key in (NAME, "algorithm", "trace", "exploration", "env", "features") else f"{symbol(key)} {text}"


def symbol(key: str) -> str:
    whole, _, part = key.partition(".")
    stands_alone = part and whole in ("env_options", "algorithm_options", "features")
    return SYMBOLS.get(key, (part if stands_alone else key).replace("_", " "))


def level_text(key: str, value: Any) -> str:
    if isinstance(value, dict) and key in SYMBOLS:
        return ", ".join(str(item) if part == "kind" else f"{part} {item}" for part, item in value.items())
    if key == "algorithm":
        return title(value)
    return describe(value) if isinstance(value, float) else str(value)


def features_titles(values: Iterable[Any]) -> dict[int, str]:
    """A short name for each value of `features`, by its `id`. Those that would share one are numbered."""
    unique: list[Any] = []
    places = {}
    for value in values:
        same = (i for i, other in enumerate(unique) if other is value or (not is_own(value) and other == value))
        places[id(value)] = place = next(same, len(unique))
        unique[place : place + 1] = [value]
    names = [_features_title(value) for value in unique]
    titles = [f"{x} ({names[: i + 1].count(x)})" if names.count(x) > 1 else x for i, x in enumerate(names)]
    return {key: titles[place] for key, place in places.items()}


def _features_title(value: Any) -> str:
    with suppress(ValueError):  # its configuration will say what is wrong
        setting = features_setting(value)
        if setting is None:
            return "table"
        if isinstance(setting, Basis):
            name = setting.kind.capitalize()
            return f"{name} {setting.order}" if "order" in setting.model_fields_set else name
        if isinstance(setting, str):
            return PureWindowsPath(setting.removesuffix(FUNCTION).strip()).name
        return f"matrix of {np.shape(setting)[-1]:,}"
    return brief(value)
