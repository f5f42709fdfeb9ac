"""What a study is: its own options, and the configurations that they spell out."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from tdgui.errors import InputError, NeedsConsent, bad_setting, suggest, within
from tdgui.learning.registry import name_of, named
from tdgui.run.start import Start, settings_and_env, start_from_settings
from tdgui.settings import Settings, limits
from tdgui.settings.algorithms import is_own, python_file
from tdgui.settings.features import TABLE
from tdgui.settings.functions import FUNCTION_SETTINGS, own_functions
from tdgui.settings.model import BUDGETS, EXTENSIONS, overlay
from tdgui.settings.sources import (
    names_file,
    require_consent,
)
from tdgui.settings.validation import key_for, keys_of, validate
from tdgui.studies.figure import Figure, check_font
from tdgui.studies.labels import NAME, Titles, labels, spelled
from tdgui.studies.metrics import WEIGHTED_ERRORS
from tdgui.studies.options import Options, with_algorithms
from tdgui.studies.own_code import reader
from tdgui.studies.own_functions import with_functions_read
from tdgui.studies.own_tasks import TaskCopies, agreed_task, copies_of
from tdgui.studies.watching import START, check_watched

__all__ = ["Configuration", "Figure", "Options", "Study", "task_of", "varied"]

# A rerun states these even where they equal the base's. Setting one clears its rivals, and algorithms can share a name.
ALWAYS_RESTATED = (*EXTENSIONS, *BUDGETS, "algorithm", "algorithm_options")


@dataclass(frozen=True, eq=False)
class Configuration:
    name: str
    levels: dict[str, Any]  # its value of each varied setting
    seeds: int
    settings: Settings
    make_start: Callable[[], Start]

    @cached_property
    def start(self) -> Start:
        return self.make_start()

    @cached_property
    def can_start(self) -> bool:
        """False where a stored study's task is gone, or is code that the user has not agreed to run."""
        try:
            return self.start is not None
        except InputError:
            return False


@dataclass(frozen=True, eq=False)
class Study:
    base: Settings
    options: Options
    env: Any = None  # an environment given as an object
    stored: bool = False  # read from a folder, whose results can be shown without making any task
    trusted: tuple[str, ...] = ()  # the Python environments that a stored study may run
    task_copies: TaskCopies = field(default_factory=dict)  # the text of its tasks that are a user's plain functions
    last_starts: dict[tuple[str, str], Start] = field(default_factory=dict)  # by task. A rerun inherits them.

    def __post_init__(self) -> None:
        if not self.stored:
            base, options = with_functions_read(*with_algorithms(self.base, self.options, reader()))
            object.__setattr__(self, "base", base)
            object.__setattr__(self, "options", options)
        self._check_size()
        if not self.stored:  # a task that cannot be made is refused here, before anything runs
            object.__setattr__(self, "task_copies", copies_of(each.start.world for each in self.configurations))
            self._check_varied_options()
        self._check_span_is_reached()
        self._check_figures()

    def _check_size(self) -> None:
        """The configurations are counted before they are made."""
        options = self.options
        count = sum(math.prod(map(len, self._levels_for(part))) for part in options.configurations or [{}])
        for key, values in options.vary.items():
            if not values:
                raise bad_setting(f"vary.{key}", values, "list at least one value.")
            if key == "seed":
                raise bad_setting(f"vary.{key}", values, "use `seeds`: run i has seed + i.")
        if count > limits.CONFIGURATIONS:
            raise InputError(f"vary: {count:,} configurations is over the limit of {limits.CONFIGURATIONS:,}.", "vary")
        if options.span and not 1 <= options.span[0] <= options.span[1]:
            raise bad_setting("span", options.span, "give the first and last episode, counted from 1.")
        if self.runs > limits.STUDY_RUNS:
            raise InputError(f"seeds: {self.runs:,} runs is over the limit of {limits.STUDY_RUNS:,}.", "seeds")

    def _check_varied_options(self) -> None:
        for key, values in self.options.vary.items():
            setting, _, option = key.partition(".")
            if setting != "algorithm_options" or not option:
                continue
            if not any(option in each.settings.algorithm_options for each in self.configurations):
                raise bad_setting(f"vary.{key}", values, "none of the study's algorithms has this option.")

    def _check_span_is_reached(self) -> None:
        span = self.options.span
        budgets = [configuration.settings.episode_budget for configuration in self.configurations]
        if span and all(budget is not None and budget < span[0] for budget in budgets):
            raise bad_setting("span", span, "it starts after the last episode.")

    def _check_figures(self) -> None:
        options = self.options
        if not self.stored:
            for figure in options.study_figures:
                check_font(figure.font)
        if not self.stored and options.watches:
            for configuration in self.configurations:
                check_watched(configuration.start, options)
        for figure in options.study_figures:
            figure.check_fits(self.factors, self.names)
        for number, panel in enumerate(options.panels, 1):
            with within(f"panel {number}"):
                panel.matching([configuration.levels for configuration in self.configurations])

    @cached_property
    def configurations(self) -> list[Configuration]:
        """Named ones outermost, then `vary` in row-major order."""
        vary = self.options.vary
        parts = [overlay({}, part) for part in self.options.configurations or [{}]]
        features = [*vary.get("features", ()), *(part["features"] for part in parts if "features" in part)]
        titles = Titles(self._algorithms, features)
        return [
            self._configuration(part, dict(zip(vary, values, strict=True)), titles)
            for part in parts
            for values in itertools.product(*self._levels_for(part))
        ]

    def _configuration(self, part: dict[str, Any], levels: dict[str, Any], titles: Titles) -> Configuration:
        """`part` is one of the named `configurations`, if there are any. `levels` has a value for each of `vary`."""
        own = {key: value for key, value in part.items() if key not in ("vary", "seeds", "name")}
        seeds = validate(Options, {"seeds": part["seeds"]}).seeds if "seeds" in part else self.options.seeds
        part_name = str(part.get("name", "")) or labels(titles.shown(own))
        shown_levels = titles.shown(levels)
        name = ", ".join(filter(None, [part_name, labels(shown_levels)]))
        if part:
            shown_levels = {NAME: part_name} | shown_levels

        place = f"configuration {name!r}" if name else "study"
        with within(place):
            settings, env = self._settings_and_env(own | {key: spelled(key, value) for key, value in levels.items()})

        def make_start() -> Start:
            with within(place):
                return self._start_like_the_last(settings, env)

        return Configuration(name or name_of(settings), shown_levels, seeds, settings, make_start)

    def _levels_for(self, part: Mapping[str, Any]) -> list[list[Any]]:
        """The values of each varied setting for a named configuration, whose own `vary` can list other numbers."""
        own = varied(validate(Options, {"vary": part.get("vary", {})}).vary.items())
        for key, values in own.items():
            if key not in self.options.vary or not values or any(type(each) not in (int, float) for each in values):
                reason = "a configuration can only list other numbers for a setting that the study varies."
                raise bad_setting(f"vary.{key}", values, reason)
        return list((self.options.vary | own).values())

    @cached_property
    def _algorithms(self) -> list[Any]:
        """Those that its configurations run."""
        parts = [overlay({}, part) for part in self.options.configurations or [{}]]
        names = self.options.vary.get("algorithm") or [part.get("algorithm", self.base.algorithm) for part in parts]
        return [spelled("algorithm", name) for name in names]

    def start(self, overrides: Mapping[str, Any], drawn: bool = False) -> Start:
        """The base with some settings changed. A key such as `alpha.n0` changes one part of a table."""
        return self._start_like_the_last(*self._settings_and_env(overrides), drawn)

    def _start_like_the_last(self, settings: Settings, env: Any, drawn: bool = False) -> Start:
        """Configurations of one task share one layout, even if its environment draws a new one each time it is made."""
        if self.stored:
            env = self._stored_task(settings.env) or env
            if settings.env not in self.trusted:
                require_consent(settings.env, None)
            if is_own(settings.algorithm) and not _is_read(settings.algorithm):
                raise NeedsConsent.of("algorithm", settings.algorithm)
        task = task_of(settings)
        same_name = (start for (name, _), start in self.last_starts.items() if name == settings.env)
        same_code = (start for start in same_name if start.world.own_functions)
        like = self.last_starts.get(task) or next(same_code, None)
        self.last_starts[task] = start_from_settings(settings, env, drawn, like)
        return self.last_starts[task]

    @cached_property
    def _stored_task(self) -> Callable[[str], Any]:
        """Gives the folder's copy of a task by its name, and reads each only once."""
        return cache(partial(agreed_task, self.task_copies, self.trusted))

    def _settings_and_env(self, overrides: Mapping[str, Any]) -> tuple[Settings, Any]:
        whole = _with_parts_joined(self.base, overrides)
        options = whole.get("algorithm_options", self.base.algorithm_options)
        if options and isinstance(options, dict):
            meant = overrides.get("algorithm_options", {})  # for this configuration alone
            lacked = self._others_options - _option_names(whole.get("algorithm", self.base.algorithm)) - set(meant)
            whole["algorithm_options"] = {name: value for name, value in options.items() if name not in lacked}
        try:
            settings, env = settings_and_env(self.base, whole)
        except InputError:
            if not self.stored:
                raise
            return self.base.changed(whole), None  # its map file is gone, but its results are not
        return settings, self.env if env is None and "env" not in whole else env

    @cached_property
    def _others_options(self) -> set[str]:
        """An option that one of the study's algorithms has is left out for those that lack it."""
        return {name for algorithm in [self.base.algorithm, *self._algorithms] for name in _option_names(algorithm)}

    @cached_property
    def measuring(self) -> Options:
        """Just the options that say what to measure, to be sent with each batch."""
        options = Options(span=self.options.span, mark=self.options.mark, evaluate=self.options.evaluate)
        if not self.options.watches:
            return options
        state = START if self.options.state is None else self.options.state
        return options.model_copy(update={"state": state, "action": self.options.action})

    @cached_property
    def weights_errors(self) -> bool:
        """Whether errors are also weighted by visits: where there are features, or a figure asks for it."""
        asked = any(figure.metric in WEIGHTED_ERRORS for figure in self.options.study_figures)
        return asked or any(configuration.start.features for configuration in self.configurations)

    @cached_property
    def names(self) -> list[str]:
        return [configuration.name for configuration in self.configurations]

    @property
    def factors(self) -> list[str]:
        return list(self.configurations[0].levels)

    @property
    def runs(self) -> int:
        return sum(configuration.seeds for configuration in self.configurations)

    def values(self) -> dict[str, Any]:
        """The study as its TOML file holds it. Files are named in full, so that it can be opened from anywhere."""

        def anchored(key: str, value: Any) -> Any:
            if key_for(key) in ("algorithm", *FUNCTION_SETTINGS) and is_own(value):
                return str(Path(value).resolve() if python_file(value) else value)
            return str(Path(value).resolve()) if isinstance(value, str) and names_file(key, value) else value

        def all_anchored(settings: Mapping[str, Any]) -> dict[str, Any]:
            return {key: anchored(key, value) for key, value in settings.items()}

        own = self.options.model_dump(exclude_defaults=True, exclude={"versions"})
        if "vary" in own:
            own["vary"] = {key: [anchored(key, level) for level in levels] for key, levels in own["vary"].items()}
        for name in own.keys() & {"configurations", "runs"}:
            own[name] = [all_anchored(part) for part in own[name]]
        return {"seeds": self.options.seeds} | own | all_anchored(self.base.given())

    def rerun(self, chosen: list[int]) -> "Study":
        """Some configurations again, on seeds that played no part in choosing them."""
        base = self.base.values()
        again = []
        for configuration in (self.configurations[i] for i in chosen):
            values = configuration.settings.given()
            del values["seed"]
            kept = {key: value for key, value in values.items() if value != base[key] or key in ALWAYS_RESTATED}
            kept |= own_functions(configuration.settings)
            if self.base.features is not None and configuration.settings.features is None:
                kept["features"] = TABLE
            again.append({"name": configuration.name, "seeds": configuration.seeds} | kept)
        fresh = max(each.settings.seed + each.seeds for each in self.configurations)
        update = {"vary": {}, "configurations": again, "figures": [], "panels": [], "title": "The best, on fresh seeds"}
        return replace(self, base=self.base.changed({"seed": fresh}), options=self.options.model_copy(update=update))


def _with_parts_joined(base: Settings, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Turns each key such as `alpha.n0` into the whole of its setting, with that part changed."""
    whole = {key: value for key, value in overrides.items() if "." not in key}
    parts = {key: value for key, value in overrides.items() if "." in key}
    for key, value in parts.items():
        name, _, part = key.partition(".")
        if name not in keys_of(Settings):
            raise bad_setting(key, value, f"there is no such setting. {suggest(name, keys_of(Settings))}")
        table = whole.get(name, base.values().get(name))
        if name == "features":
            table = validate(Settings, {name: table}).values()[name]
        if not isinstance(table, dict):
            wanted = "a basis" if name == "features" else "a schedule"
            raise bad_setting(key, value, f"{name} has no parts. Give it {wanted} first.")
        whole[name] = table | {part: value}
    return whole


def _is_read(algorithm: Any) -> bool:
    return bool(getattr(algorithm, "algorithm", None))


def _option_names(algorithm: Any) -> set[str]:
    """This reads no file. A name that is wrong has none, and its configuration will say what is wrong."""
    try:
        settings = validate(Settings, {"algorithm": algorithm})
    except InputError:
        return set()
    unread = is_own(settings.algorithm) and not _is_read(settings.algorithm)
    return set() if unread else set(named(settings).declared.options)


def task_of(settings: Settings) -> tuple[str, str]:
    """The same for all settings that make the same environment."""
    return settings.env, repr(settings.env_options)


def varied(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Each varied setting's values, under its proper name. Options keep their spelling."""
    vary = {}
    for written, values in pairs:
        name, dot, part = str(written).partition(".")
        key = key_for(name) + dot + (part if key_for(name).endswith("_options") else key_for(part))
        if key in vary:
            raise InputError(f"vary names {key} twice. List all of its values at once.", "vary")
        vary[key] = [spelled(key, value) for value in values] if isinstance(values, list) else values
    return vary
