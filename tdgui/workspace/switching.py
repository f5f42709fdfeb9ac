"""Going from one algorithm to another: the settings that have to change with it."""

from typing import Any

import numpy as np

from tdgui.errors import InputError
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.registry import algorithm_for, named, options_of, uses
from tdgui.settings import Settings
from tdgui.settings.model import EXTENSIONS

USUAL_EXTENSIONS = {"lambda": 0.9, "n_step": 4, "planning_steps": 10}  # for an algorithm chosen while it is off


def with_algorithm_changes(settings: Settings, overrides: dict[str, Any], same_file: bool = False) -> dict[str, Any]:
    """`overrides`, and the other changes without which the algorithm that they name would be refused.

    A user's algorithm must have been read already. The `same_file` keeps the options that it still has.
    """
    if "algorithm" not in overrides:
        return overrides
    old = algorithm_for(settings)
    bare = Settings().changed({"algorithm": overrides["algorithm"]})
    new = named(bare)
    changes: dict[str, Any] = EXTENSIONS | _extension(settings, old, new)
    options = settings.algorithm_options if same_file or new is old else {}
    changes["algorithm_options"] = {name: value for name, value in options.items() if _takes(bare, name, value)}
    if not new.off_policy:
        changes["behaviour"] = None
    evaluates_off_policy = new.can_evaluate and new.off_policy and (new.uses_ratios or settings.behaviour)
    if not (new.predicts or evaluates_off_policy):
        changes["policy"] = None
    if new.predicts != old.predicts:  # a V table does not fit Q, nor the other way round
        if not isinstance(settings.initial_q, float):
            changes["initial_q"] = 0.0
        if np.ndim(settings.initial_weights or []) > 1:
            changes["initial_weights"] = None
    if new.asks("epsilon") or new.declared.chooses:
        changes["exploration"] = "epsilon-greedy"
    if settings.trace == "dutch" and new.built_in and new is not old:  # it would stand for another algorithm
        changes["trace"] = Settings().trace
    if settings.features is not None and not settings.lambda_ and changes["lambda"]:
        changes["trace"] = "accumulating"  # the others need features that are 0 or 1
    return changes | overrides


def _extension(settings: Settings, old: Algorithm, new: Algorithm) -> dict[str, Any]:
    """Keeps λ, n or the planning steps if the new algorithm uses that setting. Else turns on one that it does use."""
    if settings.extension in uses(new):
        return {settings.extension: settings.values()[settings.extension]}
    newly_used = [key for key in EXTENSIONS if key in uses(new) - uses(old)]
    return {key: USUAL_EXTENSIONS[key] for key in newly_used[:1]}


def _takes(settings: Settings, option: str, value: Any) -> bool:
    try:
        options_of(named(settings), settings.changed({"algorithm_options": {option: value}}))
    except InputError:
        return False
    return True


def same_settings(one: Settings, other: Settings) -> bool:
    """Two readings of one file have the same name, so the code is compared too."""
    return one == other and named(one) is named(other)
