"""Going between a table and features: the other settings that have to change with that."""

import math
from typing import Any

from tdgui.settings import Settings
from tdgui.settings.features import Basis, features_setting
from tdgui.settings.schedules import Visits, extremes
from tdgui.worlds.world import World

FEATURE_SETTINGS = {"features", "tilings", "buckets"}  # these settle what the weights mean
BINARY_TRACES = ("replacing", "clearing")  # they need features that are 0 or 1


def with_feature_changes(settings: Settings, world: World, overrides: dict[str, Any]) -> dict[str, Any]:
    """`overrides`, and the changes without which their features would be refused or would diverge at once."""
    changes: dict[str, Any] = {}
    features = overrides.get("features", settings.features)
    if overrides.keys() & FEATURE_SETTINGS:
        tilings = overrides.get("tilings", settings.tilings)
        changes["initial_weights"] = None
        changes |= _lowered_alpha(settings, _largest_alpha(world, features, tilings))
    if features is not None:
        features_are_new = "features" in overrides
        traces_are_new = "lambda" in overrides and not settings.lambda_
        if features_are_new and isinstance(settings.alpha, Visits):
            changes["alpha"] = min(Settings().values()["alpha"], _largest_alpha(world, features, tilings=1))
        if (features_are_new or traces_are_new) and settings.trace in BINARY_TRACES:
            changes["trace"] = "accumulating"
    return {key: value for key, value in changes.items() if value != settings.values()[key]} | overrides


def _largest_alpha(world: World, features: Any, tilings: Any) -> float:
    """The largest safe α. A step along x moves its own state's value x·x times as far, up to the size of a basis."""
    try:
        basis = features_setting(features)
    except ValueError:  # making the change will say so
        return math.inf
    if isinstance(basis, Basis):
        dimensions = sum(d.count > 1 or d.high is not None for d in world.buckets.shown)
        size = (basis.order + 1) ** dimensions
        return 10.0 ** -math.ceil(math.log10(size))  # 1 / size, rounded down to a power of ten
    return 1 if tilings == 1 else math.inf


def _lowered_alpha(settings: Settings, largest: float) -> dict[str, Any]:
    if isinstance(settings.alpha, Visits) or extremes(settings.alpha)[1] <= largest:
        return {}
    return {"alpha": largest if largest < 1 else 0.5}
