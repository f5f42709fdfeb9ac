"""The settings behind a result's figure, in words for its page."""

from pathlib import Path
from typing import Any

from tdgui.settings.book import BOOK, BookLesson
from tdgui.settings.sources import bundled
from tdgui.settings.text_files import read_toml
from tdgui.studies.design import Study
from tdgui.studies.panel import OF_SNAPSHOTS

PLANNING_SETTINGS = ("env", "env_options", "gamma", "policy")  # the others only matter to the lesson's live runs


def settings_shown(lesson: BookLesson, study: Study) -> dict[str, str]:
    """The settings that the lesson's file or its preset chooses, then what the study varies."""
    options = study.options
    chosen = read_toml(lesson.path)
    if "preset" in chosen:
        chosen |= read_toml(bundled("presets")[chosen["preset"]])
    shown: dict[str, Any] = {
        key: value for key, value in study.base.given().items() if key in chosen and key not in options.vary
    }
    if all(panel.method for panel in options.panels):
        shown = {key: value for key, value in shown.items() if key in PLANNING_SETTINGS}
        shown["method"] = list(dict.fromkeys(panel.method for panel in options.panels))
    elif all(panel.kind in OF_SNAPSHOTS for panel in options.panels):
        shown["seeds"] = 1
    elif not all("seeds" in part for part in options.configurations or [{}]):
        shown["seeds"] = options.seeds
    shown |= {f"{panel.by}s": panel.until for panel in options.panels if panel.until}
    shown |= options.vary
    for part in options.configurations:
        own = {key: value for key, value in part.items() if key != "name"}
        shown[f"“{part.get('name', '')}”"] = own or "as above"
    return {key: _written(value) for key, value in shown.items()}


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} = {_nested(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_nested, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.6g}"
    text = str(value)
    if "\n" in text:
        return "as in the lesson's files"  # a map or a table
    return Path(text).name if text.startswith(str(BOOK)) else text


def _nested(value: Any) -> str:
    return f"[{_written(value)}]" if isinstance(value, dict | list | tuple) else _written(value)
