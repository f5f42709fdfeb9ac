"""From a table file to a run that holds it: which task it is judged on, and how its rows are taken."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

from tdgui.checker import conventions
from tdgui.checker.conventions import Reading
from tdgui.errors import InputError, NeedsConsent, brief, within
from tdgui.files.tables import TableFile
from tdgui.learning.registry import algorithm_for
from tdgui.run import Run
from tdgui.run.start import Start, settings_and_env, start_from_settings
from tdgui.settings import Settings, Source
from tdgui.settings.algorithms import is_own
from tdgui.settings.functions import OwnFunction
from tdgui.settings.model import WORLD, overlay
from tdgui.settings.schedules import extremes
from tdgui.settings.sources import require_consent, runs_code
from tdgui.worlds.python_envs.loading import OBJECT

TASK = ("env", "env_options", "max_steps")
LAYOUT = tuple(name for name in WORLD if name not in TASK)  # what the table's rows and columns mean
NO_FEATURES = {"tilings": 1, "features": None}


@dataclass(frozen=True)
class Imported:
    run: Run
    other_task: str = ""  # the task that the file says it is for, if the user named another
    reading: Reading | None = None  # how its rows were taken, if it stores no edges
    rival: Reading | None = None  # the plain reading if another was chosen, or a better one that the user ruled out


def imported(file: TableFile, source: Source, overrides: dict[str, Any], like: Start | None = None) -> Imported:
    """A run that holds the file's table. With `like`, its task is a copy of that one, down to any random layout."""
    overrides = overlay({}, overrides)
    settings, env = _settings_for(file, source, overrides)
    if file.weights and file.content is None:
        return _imported_weights(file, settings, env, overrides)
    start = start_from_settings(_on_a_table(settings), env, like=like)
    if start.features:  # the buckets only group discrete states, and a table has a row for each state
        start = replace(start, settings=start.settings.changed({"buckets": None}), features=None)
    other_task = _other_task(file, start)
    lacks_edges = start.world.buckets.continuous and not file.stores_edges
    if lacks_edges and "buckets" not in overrides:
        start = _with_counts_of(file, start, env)
    # A preset or a file of settings whose buckets fit the table is what it was trained with.
    names_settings = isinstance(source, str | PathLike)
    has_training_buckets = names_settings and settings.buckets and settings.buckets == start.settings.buckets
    try:
        start = replace(start, initial=file.table(start.world))
    except InputError as error:
        hint = f" The file says that it is for {other_task}." if other_task else ""
        raise InputError(f"{error}{hint}", error.setting) from None

    reading = None
    rival = None
    if lacks_edges:
        reading, *others = conventions.readings(start, env, conventions.is_flat(file))
        best = max(others, key=lambda other: other.trial.mean)
        if best.clearly_beats(reading):
            rival = best
        if rival and not (has_training_buckets or "bucket_rule" in overrides):
            reading, rival = rival, reading
            start = reading.start
    reordered = reading is not None and reading.backwards  # the file's name would then stand for another table
    initial_q = start.initial if reordered else file.path.resolve()
    run = Run(replace(start, settings=start.settings.changed({"initial_q": initial_q})))
    return Imported(run, other_task, reading, rival)


def _on_a_table(settings: Settings) -> Settings:
    """A Q-table is judged as one, whatever features or algorithm the settings have."""
    changes: dict[str, Any] = dict(NO_FEATURES)
    if extremes(settings.alpha)[1] > 1:  # only tilings allow that
        changes["alpha"] = 1.0
    if algorithm_for(settings).predicts:  # it has no room for Q
        changes |= {"algorithm": "q-learning", "algorithm_options": {}, "lambda": 0.0}
    return settings.changed(changes)


def _imported_weights(file: TableFile, settings: Settings, env: Any, overrides: dict[str, Any]) -> Imported:
    """A continuous task's weights are judged on the features that the file names."""
    named = {name: file.settings.get(name, off) for name, off in NO_FEATURES.items()}
    if is_own(named["features"]) and not isinstance(settings.features, OwnFunction):
        with within(file.path):
            raise NeedsConsent.of("features", str(named["features"]))
    if is_own(named["features"]):
        named["features"] = settings.features
    named |= {name: overrides[name] for name in NO_FEATURES if name in overrides}
    start = start_from_settings(settings.changed(named | {"initial_q": file.path.resolve()}), env)
    return Imported(Run(start), _other_task(file, start))


def _settings_for(file: TableFile, source: Source, overrides: dict[str, Any]) -> tuple[Settings, Any]:
    """The task is the one that the user names, exactly as named. Only if they name none is it the file's."""
    stated = file.settings
    overrides = overrides | {"policy": None, "behaviour": None, "initial_q": 0.0, "initial_weights": None}
    if source is None and overrides.get("env") is None:
        if "env" not in stated:
            raise InputError(f"{file.path}: the file does not say which task it is for. Give --env.", "env")
        with within(file.path):
            require_consent(stated["env"], None)
        if all(isinstance(given.get("env_options"), dict) for given in (stated, overrides)):
            overrides["env_options"] = stated["env_options"] | overrides["env_options"]
        overrides.pop("env", None)
        kept = [*WORLD, "gamma"]
    elif _kind_of_task(stated.get("env")) == _kind_of_task(settings_and_env(source, overrides)[0].env):
        kept = [*LAYOUT] if source else [*LAYOUT, "gamma"]
    else:
        kept = []
    stored = {name: stated[name] for name in kept if name in stated}
    if "bucket_rule" in stored:
        stored = {"buckets": None, "ranges": None} | stored  # what our own files leave out is the default
    return settings_and_env(source, overlay(stored, overrides))


def _kind_of_task(env: Any) -> str:
    """An id less its version, since the course's Taxi-v3 is today's Taxi-v4. One's own code goes by many names."""
    if runs_code(env) or str(env).endswith(OBJECT):
        return OBJECT
    return str(env).lower().partition("-v")[0]


def _other_task(file: TableFile, start: Start) -> str:
    env = file.settings.get("env")
    options = file.settings.get("env_options", {})
    if env is None or not isinstance(options, dict):
        return ""
    if _kind_of_task(env) == _kind_of_task(start.world.name):
        judged = start.world.all_options(start.settings.env_options)
        if start.world.all_options(options) == judged:
            return ""
    return f"{env} ({options_text(options)})" if options else str(env)


def options_text(options: dict[str, Any]) -> str:
    return ", ".join(f"{key}={brief(value)}" for key, value in options.items())


def _with_counts_of(file: TableFile, start: Start, env: Any) -> Start:
    counts = conventions.counts_in(file, start.world)
    if counts is None:
        return start
    with within(file.path):
        return start_from_settings(start.settings.changed({"buckets": counts}), env)
