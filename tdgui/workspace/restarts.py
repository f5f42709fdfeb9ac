"""New runs that take over from old ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from tdgui.errors import InputError
from tdgui.run import Run
from tdgui.run.start import start_from_settings
from tdgui.settings import Settings
from tdgui.workspace.titles import own_name
from tdgui.worlds.functional.reading import TaskFunctions

TASK_DEPENDENT = ("env_options", "buckets", "ranges")  # settings that an edit to a task is likely to outdate


def restarted(run: Run, overrides: dict[str, Any] | None = None) -> Run:
    """The same task from the start. It keeps its name unless more than the seed is overridden."""
    overrides = overrides or {}
    start = run.present().with_own_env()
    settings = start.settings.changed(overrides)
    if "algorithm" in overrides:  # it may learn another kind of table
        new = Run(start_from_settings(settings, drawn=True, like=start))
    else:
        new = Run(replace(start, settings=settings))
    if overrides.keys() <= {"seed"}:
        new.name = own_name(run)
        new.given_name = run.given_name
    return new


def with_task(old: Run, name: str, functions: TaskFunctions) -> Run:
    """A run of a task's new code. It keeps the settings of a run of its old code, less those that no longer fit."""
    if old.world.name != name:
        return Run(start_from_settings(Settings(env=name), functions))
    options = {key: value for key, value in old.settings.env_options.items() if key in functions.defaults}
    settings = old.settings.changed({"env_options": options})
    try:
        return Run(start_from_settings(settings, functions, like=old.present()))
    except InputError as error:
        if error.setting not in TASK_DEPENDENT:
            raise
    defaults = {key: getattr(Settings(), key) for key in TASK_DEPENDENT}
    return Run(start_from_settings(settings.changed(defaults), functions))


def with_settings(old: Run, settings: Settings, redrawn: bool) -> Run:
    """A new run with these settings. A grid that was `redrawn` keeps what was learned about the cells that remain."""
    new = Run(start_from_settings(settings, drawn=True, like=old.present()))
    if redrawn and (old.steps or old.timeline.record.changes):
        _copy_shared_cells(old, new)
    return new


def _copy_shared_cells(old: Run, new: Run) -> None:
    """Gives the new grid the old one's values, for the cells and the actions that both have."""
    before = np.array(old.q).reshape(*old.world.buckets.counts, -1)
    after = np.array(new.q).reshape(*new.world.buckets.counts, -1)
    rows, columns = np.minimum(before.shape[:2], after.shape[:2])
    if after.shape[2] == 1:  # state values
        after[:rows, :columns] = before[:rows, :columns]
    else:
        for name in set(old.world.action_names) & set(new.world.action_names):
            learned = before[:rows, :columns, old.world.action_names.index(name)]
            after[:rows, :columns, new.world.action_names.index(name)] = learned
    table = after.reshape(new.world.shape[0], -1)
    new.weights[:] = new.features.fit(table) if new.features else table
    new.advance(steps=0)  # takes up the edit
