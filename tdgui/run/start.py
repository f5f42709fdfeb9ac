"""What a run starts from: its settings, its world, and any tables that the settings name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import CodeError, InputError, NeedsConsent, within
from tdgui.exact.solving import Aim, solution
from tdgui.exact.truth import Solution
from tdgui.features.features import Features
from tdgui.files.archive import VERSION
from tdgui.files.fitting import fit
from tdgui.files.tables import open_table
from tdgui.learning.algorithm import OPTIMAL
from tdgui.learning.learners import Learners
from tdgui.learning.loop.schedules import pack, value_at
from tdgui.learning.loop.state import NEVER, VISITS
from tdgui.learning.registry import algorithm_for, predicts
from tdgui.learning.suiting import check_suits
from tdgui.run.policies import check_coverage, policy_table
from tdgui.run.weights import features_for, given_weights, weights_nearest
from tdgui.settings import Settings, Source, resolve
from tdgui.settings.model import overlay
from tdgui.settings.policies import POLICY_SETTINGS
from tdgui.settings.sources import MAP_SUFFIXES, names_file
from tdgui.settings.text_files import read_text
from tdgui.settings.typed_text import parse_value
from tdgui.worlds.catalogue import make_world, name_of
from tdgui.worlds.grids.text import parse_map
from tdgui.worlds.known import task_behind
from tdgui.worlds.mdp.storing import TABLE_ID, is_table_data, is_table_file, text_of_data, text_of_file
from tdgui.worlds.world import World


@dataclass(frozen=True)
class Start:
    settings: Settings
    world: World
    initial: Array | float = 0.0
    policy: Array | None = None  # the table whose policy is predicted
    task_format: int = VERSION  # the format of the run file whose rules made the world
    features: Features | None = None  # with these, `initial` holds weights
    behaviour: Array | None = None  # the table whose policy acts, if that is another

    def learners(self, seeds: Sequence[int]) -> Learners:
        return Learners(self.world, self.settings, seeds, self.initial, self.policy, self.features, self.behaviour)

    def with_own_env(self) -> "Start":
        """The same start with a copy of any Python environment, so that two runs do not step one object."""
        world = self.world.fresh()
        return self if world is self.world else replace(self, world=world)

    @cached_property
    def aim(self) -> Aim:
        """What this learner converges to."""
        return replace(self._discounted_aim(), differential=algorithm_for(self.settings).declared.differential)

    def _discounted_aim(self) -> Aim:
        """The aim, average reward aside. If exploration never ends, an on-policy learner's values allow for it."""
        settings = self.settings
        if self.policy is not None:
            return Aim(settings.gamma, predicts=predicts(settings), evaluates=not predicts(settings))
        algorithm = algorithm_for(settings)
        if algorithm.declared.converges_to is None:
            return Aim(settings.gamma, unknown=f"{algorithm.name} does not say that its table converges to values")
        if algorithm.declared.converges_to == OPTIMAL or settings.exploration == "ucb":
            return Aim(settings.gamma)
        softmax = settings.exploration == "softmax"
        lasting = _last_value(settings.temperature if softmax else settings.epsilon)
        if softmax and lasting:
            return Aim(settings.gamma, unknown="an on-policy learner with softmax has no single answer to reach")
        return Aim(settings.gamma, lasting)

    def truth(self, cancel: Event | None = None) -> Solution:
        return self.for_learner(solution(self.world, self.aim, self.policy, cancel, behaviour=self.behaviour))

    def for_learner(self, truth: Solution) -> Solution:
        """The same solution with this learner's features and behaviour, which its fits and weighted errors need."""
        behaviour = None
        if self.behaviour is not None:
            behaviour = self.world.chances(self.behaviour)
        elif self.policy is None and self.settings.exploration == "epsilon-greedy":
            behaviour = truth.soft_optimum(_last_value(self.settings.epsilon))
        return replace(truth, features=self.features, behaviour=behaviour)


def _last_value(setting: Any) -> float:
    """Where a schedule ends up."""
    schedule = pack(setting, 1)
    return 0.0 if schedule.kind == VISITS else float(value_at(schedule, NEVER))


def start_from_source(source: Source, overrides: Mapping[str, Any], drawn: bool = False) -> Start:
    """A preset, a file or settings, then overrides. A fault in a file's own values names the file."""
    try:
        return start_from_settings(*settings_and_env(source, overrides), drawn)
    except InputError as error:
        is_a_file = isinstance(source, str | PathLike) and str(source).lower().endswith(".toml")
        if not is_a_file or error.setting in overlay({}, overrides):
            raise
        with within(source):
            raise


def settings_and_env(source: Source, overrides: Mapping[str, Any]) -> tuple[Settings, Any]:
    """The settings, and the environment if it was given as an object. A map or a table goes inside the settings."""
    env = overrides.get("env")
    keep_all_options = env is None or "env_options" in overrides
    if is_table_data(env):
        settings = resolve(source, {**overrides, "env": TABLE_ID})
        return _with_task_inside(settings, TABLE_ID, {"table": text_of_data(env)}, keep_all_options), None
    if env is not None and not isinstance(env, str | PathLike):
        return resolve(source, {"env_options": {}, **overrides, "env": name_of(env)}), env
    settings = resolve(source, {key: value for key, value in overrides.items() if key != "env" or env is not None})
    if names_file("env", settings.env):
        return _with_task_inside(settings, *_task_in(Path(settings.env)), keep_all_options), None
    data = settings.env_options.get("table")
    if task_behind(settings.env).takes_table and is_table_data(data):
        return _with_task_inside(settings, settings.env, {"table": text_of_data(data)}, keep_all_options), None
    return settings, None


def _task_in(path: Path) -> tuple[str, dict[str, str]]:
    """The id and the option that stand for a file. A .txt may hold a map or a table."""
    if path.suffix.lower() not in MAP_SUFFIXES or is_table_file(path):
        return TABLE_ID, {"table": text_of_file(path)}
    with within(path):
        text = read_text(path)
        parse_map(text)  # so that a fault in the map names the file
    return "tdgui/Grid-v0", {"map": text}


def _with_task_inside(settings: Settings, env: str, inside: dict[str, str], keep_all_options: bool) -> Settings:
    """Settings for the task `env`, whose map or table is the option in `inside`.

    Options that came with another task, as from a preset, are kept only if this one has them too.
    """
    known = task_behind(env).option_fields
    options = {key: value for key, value in settings.env_options.items() if keep_all_options or key in known}
    return settings.changed({"env": env, "env_options": options | inside})


def start_from_settings(settings: Settings, env: Any = None, drawn: bool = False, like: Start | None = None) -> Start:
    """Makes the world and reads the tables that the settings name.

    `like` is an earlier start. Tables that it read for the same setting are used again, since their files may be gone.
    """
    algorithm = algorithm_for(settings)
    if algorithm.predicts and settings.policy is None:
        settings = settings.changed({"policy": "random"})
    world = make_world(settings, env, drawn, like.world if like else None)
    earlier_features = like.features if like and like.settings.features == settings.features else None
    features = features_for(world, settings, earlier_features)
    check_suits(algorithm, settings, features)

    def table(name: str, earlier: Any, columns: int | None = None) -> Any:
        """What a setting stands for. `earlier` is what it stood for in `like`."""
        value = getattr(settings, name)
        if value is None or isinstance(value, float):
            return value
        is_a_table = isinstance(value, list) or names_file(name, value)
        if like and is_a_table and value == getattr(like.settings, name) and np.shape(earlier) == world.shape:
            return earlier
        return _read_table(name, settings, world, columns)

    columns = 1 if algorithm.predicts else world.shape[1]
    resolved: dict[str, Any] = {"env": world.name}
    initial: Array | float | None = _first_weights(features, settings, columns, like) if features else None
    if initial is None:
        initial_q = table("initial_q", _first_table(like), columns)
        if isinstance(initial_q, float):
            resolved["initial_q"] = initial_q  # it may have been typed as text
        initial = weights_nearest(features, world, initial_q, columns) if features else initial_q

    policy = table("policy", like and like.policy)
    behaviour = table("behaviour", like and like.behaviour)
    if behaviour is not None:
        check_coverage(world, policy, behaviour)
    return Start(settings.model_copy(update=resolved), world, initial, policy, features=features, behaviour=behaviour)


def _read_table(name: str, settings: Settings, world: World, columns: int | None) -> Array | float:
    """The table that `initial_q`, `policy` or `behaviour` holds or names. `initial_q` may be a number as text."""
    value = getattr(settings, name)
    try:
        if name in POLICY_SETTINGS:
            return policy_table(name, settings, world)
        if isinstance(value, list):
            return fit(value, world, columns)
        if names_file(name, value):
            return open_table(value).table(world, columns)
        return float(parse_value(value))
    except (CodeError, NeedsConsent):
        raise
    except (InputError, TypeError) as error:
        raise InputError(f"{name}: {error}", name) from None


def _first_weights(features: Features, settings: Settings, columns: int, like: Start | None) -> Array | float | None:
    """The weights to start from, or None if they have to be fitted to `initial_q`."""
    if like and _same_first_weights(like, settings, features, columns):
        return like.initial
    return given_weights(features, settings, columns)


def _same_first_weights(like: Start, settings: Settings, features: Features, columns: int) -> bool:
    same_settings = all(getattr(like.settings, x) == getattr(settings, x) for x in ("initial_q", "initial_weights"))
    same_shape = np.shape(like.initial) == (features.count, columns)
    return bool(same_settings and same_shape and like.features and like.features.digest == features.digest)


def _first_table(like: Start | None) -> Any:
    """The table that `like` started from. With features only an approximation is left, used if the file is gone."""
    if like is None or like.features is None or not np.ndim(like.initial):
        return like and like.initial
    name = like.settings.initial_q
    is_gone = isinstance(name, str) and not Path(name).is_file()
    return like.features.by_row(np.asarray(like.initial)) if is_gone else None
