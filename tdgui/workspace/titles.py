"""What runs are called: a name, and the settings that tell each from those that it is compared with."""

from collections import Counter
from pathlib import Path
from typing import Any

from tdgui.learning.algorithm import Algorithm
from tdgui.run import Run
from tdgui.run.explanation import task_title
from tdgui.settings import Settings
from tdgui.settings.model import BUDGETS, EXTENSIONS, SCHEDULED
from tdgui.settings.schedules import describe
from tdgui.settings.sources import names_file
from tdgui.studies.labels import label, symbol
from tdgui.workspace.readings import horizon_of
from tdgui.workspace.schedule_words import in_words

MOST_LABELS = 3
LONGEST_LABEL = 30  # letters
AS_IT_WAS = "as it was"  # ends the name of a record that was cut from another run
NOT_OF_LEARNING = (*BUDGETS, "eval_every", "eval_episodes")  # they make no difference to what is learned
OF_THE_METHOD = ("algorithm", "trace", *EXTENSIONS)  # a name that someone chose is taken to say these


def own_name(run: Run) -> str:
    """The name that a lesson, a study or a file gave it, if any."""
    return run.name.removesuffix(AS_IT_WAS).removesuffix(", ")


def differing(settings: list[Settings]) -> list[str]:
    """The keys whose values are not the same in all of these settings. The most telling come first."""
    first, *others = (each.values() for each in settings)
    keys = [key for key in first if any(other[key] != first[key] for other in others)]
    return sorted(keys, key=lambda key: (key in NOT_OF_LEARNING, key not in EXTENSIONS, key not in SCHEDULED))


class Versions:
    """Numbers the texts of users' algorithms or tasks that share a name, in the order that they came."""

    def __init__(self) -> None:
        self._seen: dict[str, list[object]] = {}

    def names(self, algorithms: list[Algorithm]) -> list[str]:
        """Each algorithm's name, with its version where another of them has that name and other code."""
        codes: dict[str, set[object]] = {}
        for algorithm in algorithms:
            codes.setdefault(algorithm.name, set()).add(_code_of(algorithm))
        numbers = [self._number(algorithm) for algorithm in algorithms]
        return [
            f"{algorithm.name} v{number}" if number and len(codes[algorithm.name]) > 1 else algorithm.name
            for algorithm, number in zip(algorithms, numbers, strict=True)
        ]

    def tasks(self, runs: list[Run]) -> list[str]:
        """The version of each run's task, where another of the runs has other code from the same file."""
        numbers: dict[str, dict[Run, int]] = {}
        for run in runs:
            if own := run.world.own_functions:
                numbers.setdefault(run.world.name, {})[run] = self._version(run.world.name, own.code.listing)
        edited: dict[Run, int] = {}
        for by_run in numbers.values():
            if len(set(by_run.values())) > 1:
                edited |= by_run
        return [f"task v{edited[run]}" if run in edited else "" for run in runs]

    def _number(self, algorithm: Algorithm) -> int:
        return 0 if algorithm.built_in else self._version(algorithm.name, _code_of(algorithm))

    def _version(self, name: str, text: object) -> int:
        seen = self._seen.setdefault(name, [])
        if text not in seen:
            seen.append(text)
        return seen.index(text) + 1


def _code_of(algorithm: Algorithm) -> object:
    return algorithm.entry, algorithm.code.source, *algorithm.code.siblings.values()


class TaskTitles:
    """A map or an MDP goes inside the settings as text. It keeps its file's name until that text is changed."""

    def __init__(self) -> None:
        self._files: dict[str, str] = {}  # names by text

    def note(self, source: Any, run: Run) -> None:
        """`source` is what the user asked for, which need not be a file."""
        if isinstance(source, str) and names_file("env", source):
            self._files[_task_text(run)] = Path(source).name

    def of(self, run: Run) -> str:
        return self._files.get(_task_text(run)) or task_title(run.world.name)


def _task_text(run: Run) -> str:
    options = run.settings.env_options
    return str(options.get("table") or options.get("map"))


def titles(runs: list[Run], on_stage: list[Run], versions: Versions, is_lesson: bool = False) -> list[str]:
    """A run side by side is compared with those beside it, and any other with all runs of its task.

    A lesson's runs on stage are titled as if the list held no others, so the lesson always looks the same.
    """
    compared = {}
    for task in {run.world.name for run in runs}:
        keys = differing([run.settings for run in runs if run.world.name == task])
        compared[task] = [key for key in keys if key not in NOT_OF_LEARNING]
    beside = differing([run.settings for run in on_stage]) if is_lesson or len(on_stage) > 1 else None
    found = {}
    methods = versions.names([run.algorithm for run in runs])
    for run, method, version in zip(runs, methods, versions.tasks(runs), strict=True):
        keys = beside if beside is not None and run in on_stage else compared[run.world.name]
        found[run] = run.given_name or ", ".join(filter(None, [_title(run, method, keys, runs), version]))
    _number_repeats(found, [*on_stage, *runs] if is_lesson else runs)
    return list(found.values())


def _number_repeats(found: dict[Run, str], in_order: list[Run]) -> None:
    """Adds (2), (3) and so on to a title that an earlier run of the same task has."""
    counts = Counter[tuple[str, str]]()
    for run in dict.fromkeys(in_order):
        key = found[run], run.world.name
        counts[key] += 1
        if counts[key] > 1:
            found[run] += f" ({counts[key]})"


def _title(run: Run, method: str, keys: list[str], runs: list[Run]) -> str:
    name = own_name(run) or method
    values = run.settings.values()
    said = OF_THE_METHOD if own_name(run) else ("algorithm",)
    labels = [
        _schedule_label(key, run, runs) if key in SCHEDULED else _label(key, values[key], run.settings)
        for key in keys
        if key not in said
    ]
    labels = [text for text in labels if text and text not in name.split(", ")]
    if len(labels) > MOST_LABELS:
        labels[MOST_LABELS:] = ["…"]
    if run.name.endswith(AS_IT_WAS):
        labels.append(AS_IT_WAS)
    return ", ".join([name, *labels])


def _schedule_label(key: str, run: Run, runs: list[Run]) -> str:
    """A schedule's start and end, and its shape or length too if another run of the task differs only in those."""
    schedule = getattr(run.settings, key)
    others = (getattr(other.settings, key) for other in runs if other.world.name == run.world.name)
    alike = [other for other in others if other != schedule and describe(other) == describe(schedule)]
    if not alike:
        text = describe(schedule)
    elif not isinstance(schedule, float) and all(other.kind != schedule.kind for other in alike):
        text = f"{describe(schedule)} {schedule.kind}"
    else:
        text = in_words(schedule, horizon_of(run)).removesuffix(" episodes")
    return f"{symbol(key)} {text}"


def _label(key: str, value: Any, settings: Settings) -> str:
    """Nothing for a setting that is not set, or is off."""
    if value is None or value == EXTENSIONS.get(key) or (key == "trace" and not settings.lambda_):
        return ""
    if key == "tilings":
        return f"{value} tilings" if value > 1 else ""
    if key == "features":
        return "a matrix" if isinstance(value, list) else Path(str(settings.features)).name
    if key in ("env_options", "algorithm_options"):
        return ", ".join(_short_label(name, option) for name, option in value.items())
    return _short_label(key, value)


def _short_label(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"{symbol(key).removeprefix('is ')} {'on' if value else 'off'}"
    text = label(key, value)
    return text if len(text) <= LONGEST_LABEL and "\n" not in text else f"own {symbol(key)}"
