"""How settings and their values are written in a study's names, legends and axes."""

from collections.abc import Iterable, Mapping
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
from tdgui.studies.own_code import distinct_titles, identity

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


def labels(settings: Mapping[str, Any]) -> str:
    return ", ".join(label(key, value) for key, value in settings.items())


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


class Titles:
    """Short names for a study's algorithms and features, which tell apart any that would share one."""

    def __init__(self, algorithms: Iterable[Any], features: Iterable[Any]) -> None:
        self._algorithms = distinct_titles(algorithms)
        self._features = _features_titles(features)

    def shown(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self._shown(key, value) for key, value in settings.items()}

    def _shown(self, key: str, value: Any) -> Any:
        if key == "features":
            return self._features[id(value)]
        value = spelled(key, value)
        return self._algorithms.get(identity(value), value) if key == "algorithm" else value


def _features_titles(values: Iterable[Any]) -> dict[int, str]:
    """By each value's `id`, since a matrix cannot be a key. Titles that would be shared are numbered."""
    distinct: list[Any] = []
    places = {}
    for value in values:
        same = [i for i, other in enumerate(distinct) if other is value or (not is_own(value) and other == value)]
        places[id(value)] = same[0] if same else len(distinct)
        if not same:
            distinct.append(value)
    names = [_features_title(value) for value in distinct]
    titles = []
    for place, name in enumerate(names):
        number = names[: place + 1].count(name)
        titles.append(f"{name} ({number})" if names.count(name) > 1 else name)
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
