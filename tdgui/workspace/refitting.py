"""Going between a table and features: the other settings that have to change with that."""

import math
from typing import Any

from tdgui.settings import Settings
from tdgui.settings.features import Basis, features_setting
from tdgui.settings.schedules import Visits, extremes
from tdgui.worlds.world import World

DECIDING = ("features", "tilings", "buckets")  # these settle what the weights are
FOR_BINARY_FEATURES = ("replacing", "clearing")


def refitted(settings: Settings, world: World, overrides: dict[str, Any]) -> dict[str, Any]:
    """`overrides`, and the changes without which their features would be refused or would diverge at once."""
    changes: dict[str, Any] = {}
    features = overrides.get("features", settings.features)
    if overrides.keys() & set(DECIDING):
        changes["initial_weights"] = None
        changes |= _step_size(settings, _largest_alpha(world, features, overrides.get("tilings", settings.tilings)))
    if features is not None and "features" in overrides and isinstance(settings.alpha, Visits):
        changes["alpha"] = min(Settings().values()["alpha"], _largest_alpha(world, features, 1))
    if (
        features is not None
        and settings.trace in FOR_BINARY_FEATURES
        and ("features" in overrides or "lambda" in overrides)
    ):
        changes |= {} if settings.lambda_ and "features" not in overrides else {"trace": "accumulating"}
    return {key: value for key, value in changes.items() if value != settings.values()[key]} | overrides


def _largest_alpha(world: World, features: Any, tilings: Any) -> float:
    """A step along x moves its own state x·x times as far, and x·x can be the size of a basis."""
    try:
        basis = features_setting(features)
    except ValueError:  # making the change will say so
        return math.inf
    if isinstance(basis, Basis):
        size = (basis.order + 1) ** sum(d.count > 1 or d.high is not None for d in world.buckets.shown)
        return 10.0 ** -math.ceil(math.log10(size))
    return 1 if tilings == 1 else math.inf


def _step_size(settings: Settings, largest: float) -> dict[str, Any]:
    if isinstance(settings.alpha, Visits) or extremes(settings.alpha)[1] <= largest:
        return {}
    return {"alpha": largest if largest < 1 else 0.5}
