"""Which settings apply to a run, and which others have to change along with one."""

from typing import Any

from tdgui.charts.progress import explores_by_settings
from tdgui.errors import InputError
from tdgui.gui.controls.buckets import cuttable
from tdgui.gui.controls.features import is_grouped
from tdgui.gui.controls.policy import policy_applies
from tdgui.learning.registry import algorithm_for, family, named, uses
from tdgui.settings import Settings
from tdgui.settings.model import EXTENSIONS, SCHEDULED
from tdgui.settings.policies import POLICY_SETTINGS
from tdgui.settings.schedules import Linear
from tdgui.worlds.world import World

FIELDS = {field.alias or name: field for name, field in Settings.model_fields.items()}
# What belongs to one task, and so goes back to its default with another.
OF_A_TASK: dict[str, Any] = {
    "env_options": {},
    "buckets": None,
    "ranges": None,
    "tilings": 1,
    "features": None,
    "max_steps": None,
    "action_mask": False,
    "exploring_starts": False,
}


def applies(key: str, settings: Settings, world: World) -> bool:
    """Whether the task, or the algorithm as it declares itself, uses a setting."""
    algorithm = algorithm_for(settings)
    if key in ("lambda", "trace") and _may_add_traces(settings):
        return True
    if key in EXTENSIONS:
        return key in uses(algorithm)
    if key in POLICY_SETTINGS:
        return policy_applies(key, settings, algorithm)
    exploring = settings.exploration if explores_by_settings(settings) and not algorithm.declared.chooses else ""
    return {
        "env_options": world.task.shows_options,
        "buckets": bool(cuttable(world)),
        "ranges": bool(cuttable(world)),
        "bucket_rule": world.buckets.continuous and settings.features is None,
        "groups": is_grouped(settings, world),
        "tilings": settings.features is None and (world.buckets.continuous or is_grouped(settings, world)),
        "action_buckets": world.action_names[0].startswith("apply"),
        "action_mask": world.task.masks == "optional",
        "exploring_starts": world.model is not None,
        "algorithm_options": bool(algorithm.declared.options),
        "trace": "mark" in algorithm.declared.calls,
        "gamma": not algorithm.declared.differential or algorithm.asks("gamma"),
        "visit": algorithm.asks("first_visit"),
        "alpha": algorithm.asks("alpha") or algorithm.asks("alphas"),
        "exploration": bool(exploring) and not algorithm.asks("epsilon"),
        "epsilon": exploring == "epsilon-greedy" or algorithm.asks("epsilon"),
        "temperature": exploring == "softmax",
        "ucb_c": exploring == "ucb",
        "eval_episodes": world.model is None,
    }.get(key, True)


def _may_add_traces(settings: Settings) -> bool:
    """Whether raising λ from 0 would turn a one-step built-in into its form with traces."""
    if settings.extension or "lambda" in uses(algorithm_for(settings)):
        return False
    try:
        algorithm_for(settings.changed({"lambda": 0.5, "trace": "accumulating"}))
    except InputError:
        return False
    return True


def can_vary(key: str, settings: Settings, world: World) -> bool:
    """Like `applies`, but it counts the forms that a built-in takes when the setting calls for one."""
    forms = family(named(settings))
    if key == "buckets" and not cuttable(world):
        return settings.features is None
    if key == "trace":
        return any("mark" in form.declared.calls for form in forms)
    return applies(key, settings, world) or any(key in uses(form) for form in forms)


def with_consequences(settings: Settings, key: str, value: Any, horizon: int) -> dict[str, Any]:
    """One change, and the others without which it would be refused."""
    overrides = {key: FIELDS[key].default if value is None else value}
    if key == "env" and value != settings.env:
        overrides |= OF_A_TASK
        overrides |= {name: None for name in POLICY_SETTINGS if getattr(settings, name) != "random"}
        if not isinstance(settings.initial_q, float):
            overrides["initial_q"] = 0.0
    if key in EXTENSIONS and value in (None, EXTENSIONS[key]) and key != settings.extension:
        return {}  # turning off what is off must not clear the others
    if key == "steps" and value is not None:
        for name in SCHEDULED:
            schedule = getattr(settings, name)
            if isinstance(schedule, Linear) and schedule.episodes is None:
                overrides[name] = schedule.model_dump() | {"episodes": horizon}
    return overrides


def tip_for(key: str) -> str:
    return str(FIELDS[key].description).replace("`", "")
