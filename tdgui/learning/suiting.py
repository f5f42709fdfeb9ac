"""Which algorithms and settings can work on which features."""

from tdgui.errors import bad_setting
from tdgui.features.features import Features
from tdgui.learning.algorithm import Algorithm
from tdgui.settings import Settings
from tdgui.settings.schedules import Visits

NEED_RECURRING_STATES = ("model", "last_outcomes", "priority_queue")  # they look a state up again, long after


def check_suits(algorithm: Algorithm, settings: Settings, features: Features | None) -> None:
    """Refuses what would mean nothing on these features."""
    if features is None:
        if settings.initial_weights is not None:
            raise bad_setting("initial_weights", settings.initial_weights, "a table has none. Set initial_q.")
        return
    if algorithm.declared.tabular:
        reason = f"{algorithm.name} works only on a table, not on {features.name}."
        raise bad_setting("algorithm", algorithm.setting, f"{reason} Leave {features.setting} out, or use another.")
    needs = {*algorithm.declared.asks, *(memory.kind for memory in algorithm.declared.memory.values())}
    for parameter in NEED_RECURRING_STATES:
        if parameter in needs and not features.listed:
            reason = f"{algorithm.name} asks for {parameter}, which needs states that recur. Those of a continuous task"
            raise bad_setting("algorithm", algorithm.setting, f"{reason} never do. Leave {features.setting} out.")
    if features.binary:
        return
    replaces = "mark" in algorithm.declared.calls and settings.trace in ("replacing", "clearing")
    if replaces and settings.lambda_:
        raise bad_setting("trace", settings.trace, "it needs features that are 0 or 1. Use accumulating or dutch.")
    if isinstance(settings.alpha, Visits):
        raise bad_setting("alpha", "visits", "counting visits needs features that are 0 or 1. Use another schedule.")
