"""A study's folder: whose it is, and reading and writing its results."""

import platform
import shutil
from dataclasses import replace
from importlib.metadata import version
from itertools import count
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

import tdgui
from tdgui.errors import InputError, within
from tdgui.files.archive import VERSION
from tdgui.files.writing import PathName, check_writable, without_none, write_toml
from tdgui.run.stored_code import is_named_by
from tdgui.settings import Settings
from tdgui.settings.algorithms import python_file
from tdgui.settings.functions import FUNCTION_SETTINGS
from tdgui.settings.sources import names_file, runs_code
from tdgui.settings.text_files import read_toml
from tdgui.settings.validation import keys_of, plain, validate
from tdgui.studies.design import Study
from tdgui.studies.from_tables import batches_from_tables
from tdgui.studies.measuring import averaged_metrics
from tdgui.studies.options import Options, own_algorithms, with_algorithms
from tdgui.studies.own_code import COPIES, changed_algorithm, stored_copies, write_copies
from tdgui.studies.own_functions import FUNCTIONS, changed_function, with_stored_functions, write_functions
from tdgui.studies.own_tasks import TASKS, changed_task, read_tasks, write_tasks
from tdgui.studies.result import Result
from tdgui.studies.store import BATCHES, Store

DESIGN = "study.toml"
OUTPUTS = (BATCHES, "figures", "arrays", "summary.csv", "runs.csv", "curves.csv", COPIES, FUNCTIONS, TASKS)
CODE_CHANGED = (
    "{} has changed since the study in this folder ran. Choose another folder. The code that it ran is in {}."
)


def result_in(folder: PathName | None, study: Study) -> Result:
    """Where a study's results will go. It holds those that the folder has already."""
    if folder is None:
        return Result(study, Store())
    place = claim(Path(folder), study)
    result = Result(study, Store(place))
    if not result.runs_done and (place / "runs.csv").exists():  # no batch vouches for these tables
        set_aside(place, study)
    return result


def load_study(path: PathName, env: Any = None, algorithm: Any = None, **functions: Any) -> Result:
    """The results in a study's folder, as they were stored. It trains nothing, and runs no code that the folder names.

    The maps, and opening a run, need a Python environment again: give it as `env`. If it is plain functions, the
    folder's copy of them runs. To train with the folder's copy of a user's algorithm, name it as `algorithm`, and
    likewise a function of the observation, as in `features=mine`. Each of these can be a list of several.
    """
    folder = Path(path).parent if Path(path).name == DESIGN else Path(path)
    values = read_toml(folder / DESIGN)
    with within(folder / DESIGN):
        base, options = _stored_design(values)
    base, options = with_stored_functions(folder, base, options, functions)
    tasks = read_tasks(folder)
    copies = iter(stored_copies(folder, own_algorithms(base, options), algorithm))
    with within(folder / DESIGN):
        study = Study(*with_algorithms(base, options, lambda _: next(copies)), stored=True, task_copies=tasks)
        names = env if isinstance(env, list) else [env]
        if all(isinstance(name, str | PathLike) for name in names):
            for name in names:
                study = _trusting(study, fspath(name))
        elif env is not None:
            study = replace(study, env=env)
        result = Result(study, Store(folder))
    if not result.runs_done and (folder / "runs.csv").exists():
        for part, arrays in batches_from_tables(folder, study):
            result.store.hold(part.key, arrays)
            result.add(part)
    return result


def _trusting(study: Study, env: str) -> Study:
    """A stored study that may run the Python task `env`. One that it does not name takes the place of its base's."""
    trusted = (*study.trusted, env)
    name = study.base.env
    if not runs_code(name) or any(each.settings.env == env for each in study.configurations):
        return replace(study, trusted=trusted)
    copies = study.task_copies
    if name in copies and is_named_by(env, name):  # the same file, by another path
        copies = copies | {env: copies[name]}
    return replace(study, base=study.base.changed({"env": env}), trusted=trusted, task_copies=copies)


def holds_results(path: PathName) -> bool:
    """Whether this is the study.toml of a folder in which a study has run."""
    return Path(path).name == DESIGN and any(Path(path).with_name(name).exists() for name in OUTPUTS)


def claim(folder: Path, study: Study) -> Path:
    """Makes the folder this study's, unless it is another's."""
    with within(folder):
        if not any((folder / name).exists() for name in (DESIGN, *OUTPUTS)):
            _write_design(folder, study)
        elif not _is_design_of(folder / DESIGN, study):
            raise InputError("this folder holds a different study, or files of the same names. Choose another.")
        elif changed := _changed_algorithm(folder, study):
            raise InputError(CODE_CHANGED.format(changed, COPIES))
        elif changed := changed_function(folder, study.base, study.options):
            raise InputError(CODE_CHANGED.format(changed, FUNCTIONS))
        elif changed := changed_task(folder, study.task_copies):
            raise InputError(f"this folder holds a different study. {CODE_CHANGED.format(changed, TASKS)}")
        check_writable(folder / DESIGN)
        (folder / BATCHES).mkdir(exist_ok=True)
    return folder


def copy_batches(result: Result, folder: Path) -> None:
    """Makes a folder hold a result, with its metrics over the span that is now in use."""
    options = result.study.options.model_copy(update={"span": result.span})
    there = result_in(folder, replace(result.study, options=options, stored=True))
    if there.store.folder == result.store.folder and there.runs_done:
        return
    for i in range(len(result.configurations)):
        again = np.isin(result.seeds(i), there.seeds(i))
        if not np.array_equal(result.values(i, "return")[again], there.values(i, "return"), equal_nan=True):
            raise InputError(f"{folder}: this folder holds other results of the same settings. Choose another.")
    for configuration, batches in zip(result.configurations, result.finished, strict=True):
        for batch in batches:
            arrays = result.store.get(batch.key)
            curves = {name: arrays[f"curve/{name}"] for name in batch.kept}
            metrics = averaged_metrics(curves, result.span, configuration.settings.eval_every)
            there.store.put(batch.key, arrays | {f"metric/{name}": values for name, values in metrics.items()})


def set_aside(folder: Path, study: Study) -> Path:
    """Moves the results into a new folder inside this one, which opens like any other. Returns that folder."""
    earlier = next(path for number in count(1) if not (path := folder / f"earlier-{number}").exists())
    with within(folder):
        earlier.mkdir()
        shutil.copy(folder / DESIGN, earlier)
        for name in OUTPUTS:
            if (folder / name).exists():
                (folder / name).rename(earlier / name)
        _write_design(folder, study)
        (folder / BATCHES).mkdir()
    return earlier


def _write_design(folder: Path, study: Study) -> None:
    versions = {name: version(name) for name in ("gymnasium", "numpy", "numba")}
    versions |= {"tdgui": tdgui.__version__, "python": platform.python_version(), "format": str(VERSION)}
    folder.mkdir(parents=True, exist_ok=True)
    try:
        write_toml(folder / DESIGN, study.values() | {"versions": versions})
        write_copies(folder, own_algorithms(study.base, study.options))
        write_functions(folder, study.base, study.options)
        write_tasks(folder, study.task_copies)
    except TypeError as error:
        raise InputError(f"{DESIGN} can hold only numbers, text, lists and tables ({error}).") from None


def _stored_design(values: dict[str, Any]) -> tuple[Settings, Options]:
    own = {key: value for key, value in values.items() if key in keys_of(Options)}
    settings = {key: value for key, value in values.items() if key not in own}
    return validate(Settings, settings), validate(Options, own)


def _changed_algorithm(folder: Path, study: Study) -> str:
    stored = own_algorithms(*_stored_design(read_toml(folder / DESIGN)))
    return changed_algorithm(folder, stored, own_algorithms(study.base, study.options))


def _is_design_of(path: Path, study: Study) -> bool:
    """Whether the file asks for the same runs. Whether they come out the same is for `rechecking` to say."""
    values = read_toml(path) if path.is_file() else {}
    if "versions" not in values:
        return False
    as_stored = without_none(plain(study.values()))
    try:
        return _runs_asked(values) == _runs_asked(as_stored)
    except InputError:
        return False


def _runs_asked(values: dict[str, Any]) -> list[Any]:
    """Names, titles and figures do not count. Nor does the place of a file, since folders are moved."""

    def without_folder(key: str, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        is_a_task = key == "env" and runs_code(value)
        is_a_function = key in ("algorithm", *FUNCTION_SETTINGS) and python_file(value)
        return Path(value).name if is_a_task or is_a_function or names_file(key, value) else value

    study = Study(*_stored_design(values), stored=True)
    asked: list[Any] = [study.options.span, study.options.mark, study.options.evaluate]
    asked += [study.options.watches, study.options.state, study.options.action]
    for configuration in study.configurations:
        settings = configuration.settings.in_force()
        asked.append((configuration.seeds, {key: without_folder(key, value) for key, value in settings.items()}))
    return asked
