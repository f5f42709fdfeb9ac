"""How settings and their values are written in a study's names, legends and axes."""

from contextlib import suppress
from typing import Any

from tdgui.learning.registry import title
from tdgui.settings import Settings
from tdgui.settings.algorithms import algorithm_setting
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
    if key not in Settings.model_fields or not isinstance(value, str):
        return value
    word = key_for(value).replace("_", "-")
    return word if word in choices(key) else value


def label(key: str, value: Any) -> str:
    """A value with its setting's symbol, unless the value speaks for itself."""
    text = level_text(key, value)
    return text if key in (NAME, "algorithm", "trace", "exploration", "env") else f"{symbol(key)} {text}"


def symbol(key: str) -> str:
    return SYMBOLS.get(key, key.removeprefix("env_options.").removeprefix("algorithm_options.").replace("_", " "))


def level_text(key: str, value: Any) -> str:
    if isinstance(value, dict) and key in SYMBOLS:
        return ", ".join(str(item) if part == "kind" else f"{part} {item}" for part, item in value.items())
    if key == "algorithm":
        return title(value)
    return describe(value) if isinstance(value, float) else str(value)
