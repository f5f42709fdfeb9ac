"""A run's settings as a `.toml` that needs no other file, and that trains the same run again."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdgui.errors import InputError
from tdgui.files.archive import STORED_TABLE
from tdgui.files.writing import PathName, toml_text, write_text
from tdgui.learning.registry import predicts
from tdgui.settings import Settings
from tdgui.settings.algorithms import OwnAlgorithm, is_own, python_file
from tdgui.settings.functions import FUNCTION_SETTINGS, own_functions
from tdgui.settings.model import BUDGETS, SCHEDULED
from tdgui.settings.schedules import Linear
from tdgui.settings.sources import names_file
from tdgui.settings.text_files import read_text

HARMLESS = {*BUDGETS, "eval_every", "eval_episodes"}  # changing these mid-run changes no step
NOT_THE_SAME_RUN = (
    "# These are the settings that the run ended with. They do not repeat it, because {}.\n"
    "# Save the run as a .tdrun to keep all of it.\n"
)
NAMES_CODE = "# The {0} setting names your own code. To run it, name it again: with --{0}, or {0}= in Python.\n"


@dataclass(frozen=True)
class History:
    """How a run came to be where it is."""

    first: Settings
    changed: set[str]  # the settings that changed after its first step
    by_hand: bool  # whether someone chose an action or edited the table
    steps: int
    episodes: int
    mid_episode: bool
    task_source: str | None  # the text that it ran, if its task is a user's plain functions


def write_settings(path: PathName, settings: Settings, tables: dict[str, Any], history: History) -> None:
    """`tables` has the arrays that settings such as `initial_q` and `policy` stand for."""
    values = settings.given()
    own_code = [name for name in ("algorithm", *FUNCTION_SETTINGS) if is_own(getattr(settings, name))]
    for name in own_code:
        if python_file(values[name]):
            values[name] = _from_folder(values[name], Path(path).resolve().parent)
    if "initial_weights" in tables and not isinstance(settings.initial_q, float):
        values["initial_weights"] = values.pop("initial_q")  # only the weights that were fitted to it are kept
    values = _with_budget_as_trained(values, settings, history)

    rows = ""
    for name, table in tables.items():
        given = values.get(name)
        has_rows = isinstance(given, list) and any(isinstance(row, list) for row in given)  # a flat list stays as it is
        if has_rows or (isinstance(given, str) and (given == STORED_TABLE or names_file(name, given))):
            del values[name]
            holds_v = name == "initial_q" and predicts(settings)
            rows += _table_text(name, np.asarray(table)[:, :1] if holds_v else table)

    sections = {key: value for key, value in values.items() if isinstance(value, dict)}  # TOML puts these last
    lines = {key: value for key, value in values.items() if key not in sections}
    causes = " and ".join(_reasons_not_repeatable(settings, history))
    warning = NOT_THE_SAME_RUN.format(causes) if causes else ""
    warning += "".join(NAMES_CODE.format(name) for name in own_code)
    write_text(path, f"{warning}{toml_text(lines)}{rows}\n{toml_text(sections)}")


def _with_budget_as_trained(values: dict[str, Any], settings: Settings, history: History) -> dict[str, Any]:
    """The values, with a budget that reaches where the run is. Linear schedules keep the length of the first budget."""
    budget = _longer_budget(settings, history)
    if not budget and settings.episode_budget == history.first.episode_budget:
        return values
    if budget:
        values = {key: value for key, value in values.items() if key not in BUDGETS} | budget
    for name in SCHEDULED:
        schedule = getattr(settings, name)
        if isinstance(schedule, Linear) and schedule.episodes is None:
            values = values | {name: values[name] | {"episodes": history.first.episode_budget or 1}}
    return values


def _from_folder(name: str, folder: Path) -> str:
    """A file's name as a settings file in `folder` gives it."""
    path = Path(name).resolve()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _code_has_changed(algorithm: Any) -> bool:
    """Whether the name now stands for other code than the run's."""
    found = python_file(algorithm)
    if found is None:
        return isinstance(algorithm, OwnAlgorithm) and not is_own(algorithm)  # an earlier release's built-in
    return _file_has_changed(found[0], algorithm.algorithm.code.source)


def _file_has_changed(path: Path, source: str) -> bool:
    try:
        return read_text(path) != source
    except InputError:
        return True


def _longer_budget(settings: Settings, history: History) -> dict[str, int]:
    """A budget that ends where the run is, if it was trained past its own."""
    if settings.steps is not None:
        return {"steps": history.steps} if history.steps > settings.steps else {}
    if history.episodes + history.mid_episode <= (settings.episode_budget or 0):
        return {}
    return {"steps": history.steps} if history.mid_episode else {"episodes": history.episodes}


def _table_text(name: str, table: Any) -> str:
    """A table as TOML, with a row on each line."""
    return "".join([f"{name} = [\n", *(f"    {row},\n" for row in table.tolist()), "]\n"])


def _reasons_not_repeatable(settings: Settings, history: History) -> Iterator[str]:
    """The reasons why these settings would not repeat the run."""
    if changed := sorted(history.changed - HARMLESS):
        yield f"{', '.join(changed)} changed during it"
    if _code_has_changed(settings.algorithm):
        yield "the algorithm's code has changed since, or is gone"
    task_file = python_file(settings.env)
    if task_file and history.task_source and _file_has_changed(task_file[0], history.task_source):
        yield "the task's code has changed since, or is gone"
    for setting, name in own_functions(settings).items():
        function_file = python_file(name)
        if function_file and _file_has_changed(function_file[0], name.read.code.source):
            yield f"the code of {setting} has changed since, or is gone"
    if history.by_hand:
        yield "actions or values were chosen by hand"
    if any(option is None for option in settings.env_options.values()):
        yield "TOML cannot hold an option that is None"
