"""The `plot` command."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tdgui
from tdgui.errors import InputError, bad_setting, suggest
from tdgui.files.writing import check_writable, format_of
from tdgui.settings.typed_text import parse_value
from tdgui.settings.validation import key_for, validate

if TYPE_CHECKING:
    from tdgui.charts.data import Chart, Map

TEXT_KEYS = ("title", "x_label", "y_label", "font")  # keys whose values are taken as they are typed
CONTENT_KEYS = ("kind", "state", "action", "smoothing")  # keys that choose what is drawn of a run
STYLE_KEYS = (*TEXT_KEYS, "size", "font_size", "log_x", "log_y", "x_limits", "limits")


def plot(options: Namespace, overrides: dict[str, Any]) -> int:
    from tdgui.charts.figures import FORMATS, export_picture
    from tdgui.charts.study import figure_for, study_picture

    keys = figure_keys(options.figure)
    for path in options.out:
        format_of(path, FORMATS)
        check_writable(path)
    if Path(options.source).is_dir() or options.source.endswith(".toml"):
        result = tdgui.load_study(options.source, **overrides)
        picture = study_picture(result, figure_for(result, keys))
    else:
        picture = _run_picture(tdgui.load(options.source, **overrides), keys)
    export_picture(picture, *options.out)
    return 0


def figure_keys(words: list[str]) -> dict[str, Any]:
    """A figure's keys, from words such as `band=bootstrap` and `size=5,3`."""
    keys = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals:
            raise InputError(f"--figure takes KEY=VALUE, such as kind={word.strip()}.")
        key = key_for(name)
        value = text if key in TEXT_KEYS else parse_value(text)
        keys[key] = text.split(",") if key == "line_styles" and isinstance(value, str) else value
    return keys


def _run_picture(run: "tdgui.Run", keys: dict[str, Any]) -> "Chart | Map":
    from tdgui.charts.of_run import chart_of
    from tdgui.charts.study import styled
    from tdgui.studies.figure import Figure, check_font

    for key, value in keys.items():
        if key not in (*CONTENT_KEYS, *STYLE_KEYS):
            raise bad_setting(key, value, f"a run's plot has no such key. {suggest(key, [*CONTENT_KEYS, *STYLE_KEYS])}")
    figure = validate(Figure, {key: value for key, value in keys.items() if key in STYLE_KEYS})
    check_font(figure.font)
    return styled(chart_of(run, **{key: value for key, value in keys.items() if key in CONTENT_KEYS}), figure)
