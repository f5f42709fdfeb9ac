"""The part of a study that one panel shows."""

import copy
from dataclasses import replace

from tdgui.studies.design import Configuration
from tdgui.studies.labels import labels
from tdgui.studies.panel import Panel
from tdgui.studies.result import Result


def selected(result: Result, panel: Panel) -> Result:
    """A result of just the panel's configurations. Their names leave out the settings that they all share."""
    chosen = panel.matching([each.levels for each in result.configurations])
    if panel.best_over:
        chosen = _best_over(result, chosen, panel)
    levels = [result.configurations[i].levels for i in chosen]
    differing = [key for key in levels[0] if any(each[key] != levels[0][key] for each in levels)]
    kept = [key for key in levels[0] if key in (*differing, panel.x, panel.y) and key != panel.best_over]

    study = copy.copy(result.study)  # with its cached properties, of which two have to change
    vars(study)["configurations"] = [_known_by(result.configurations[i], kept) for i in chosen]
    vars(study).pop("names", None)
    return result.part(study, chosen)


def _best_over(result: Result, chosen: list[int], panel: Panel) -> list[int]:
    best: dict[str, int] = {}
    for rank in result.ranking(panel.metric):
        if rank.configuration in chosen:
            levels = result.configurations[rank.configuration].levels
            others = [value for key, value in levels.items() if key != panel.best_over]
            best.setdefault(repr(others), rank.configuration)
    return sorted(best.values()) or chosen


def _known_by(configuration: Configuration, keys: list[str]) -> Configuration:
    levels = {key: configuration.levels[key] for key in keys}
    name = labels(levels) or configuration.name
    return replace(configuration, name=name, levels=levels, make_start=lambda: configuration.start)
