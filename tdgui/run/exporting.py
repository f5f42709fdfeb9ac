"""Which files a run can be written to, and its settings as a file."""

from pathlib import Path
from typing import Any

from tdgui.errors import InputError
from tdgui.features.features import Features
from tdgui.files.exports import EXPORTS, check_carries
from tdgui.files.settings_file import History, write_settings
from tdgui.files.writing import PathName, format_of
from tdgui.run.timeline import Timeline
from tdgui.settings import Settings
from tdgui.settings.algorithms import python_file
from tdgui.settings.features import is_matrix
from tdgui.settings.functions import own_functions

FORMATS = (".tdrun", *EXPORTS, ".toml")


def format_for(path: PathName, settings: Settings, features: Features | None) -> str:
    """The format of a path's extension, unless a run with these settings cannot or must not be written there."""
    suffix = format_of(path, FORMATS)
    if suffix in (".pkl", ".py") and settings.policy is not None:
        raise InputError(f"{path}: a prediction run learns values, not a policy. Export .csv, .npy or .json.")
    check_carries(path, suffix, features)
    code = {"environment": settings.env, "algorithm": settings.algorithm}
    code |= {f"{setting} function": name for setting, name in own_functions(settings).items()}
    for owner, name in code.items():
        source = python_file(name)
        if source and source[0].resolve() == Path(path).resolve():
            raise InputError(f"{path}: this is the {owner}'s own source. Choose another name.")
    return suffix


def export_settings(path: PathName, timeline: Timeline) -> None:
    """Writes the present settings, and says whether they repeat the run."""
    start = timeline.start
    learners = timeline.learners
    task = start.world.own_functions
    past = timeline.record.until(timeline.position)
    mid_run = [change for step, made in past.changes.items() if step > 0 for change in made]
    edited = any(change.cells is not None for made in past.changes.values() for change in made)
    history = History(
        first=start.settings,
        changed={name for change in mid_run for name in change.names},
        by_hand=edited or bool(past.actions),
        steps=timeline.steps,
        episodes=timeline.episodes,
        mid_episode=timeline.steps > learners.log[0, : timeline.episodes]["length"].sum(dtype="i8"),
        task_source=task.code.source if task else None,
    )
    tables: dict[str, Any] = {"initial_weights" if start.features else "initial_q": start.initial}
    tables |= {"policy": start.policy, "behaviour": start.behaviour}
    if start.features and is_matrix(start.settings.features):
        tables["features"] = start.features.matrix().toarray()
    write_settings(path, learners.settings, tables, history)
