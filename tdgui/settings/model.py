"""Every option, once. The panel, TOML files, flags, keyword arguments and the docs derive from this."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from tdgui.errors import bad_setting, suggest
from tdgui.settings import limits
from tdgui.settings.algorithms import BUILT_IN, algorithm_setting
from tdgui.settings.faults import faults_of
from tdgui.settings.features import Basis, features_setting
from tdgui.settings.policies import POLICY_SETTINGS, policy_setting
from tdgui.settings.schedules import KINDS, Schedule
from tdgui.settings.validation import Strict, key_for, plain, validate

DEFAULT_EPISODES = 1_000
LARGEST_COUNT = 10**15
GUESSED_LENGTH = 10  # steps in an episode, where that is not known yet
BUDGETS = ("episodes", "steps")
# The ways to extend a one-step method, with the value that turns each off. At most one can be on.
EXTENSIONS = {"lambda": 0.0, "n_step": 1, "planning_steps": 0}
SCHEDULED = ("alpha", "epsilon", "temperature")
WORLD = (  # the settings that a world is made from
    "env",
    "env_options",
    "max_steps",
    "buckets",
    "ranges",
    "bucket_rule",
    "action_buckets",
    "action_mask",
    "exploring_starts",
)
LIVE = (*SCHEDULED, "lambda", "ucb_c", *BUDGETS, "eval_every", "eval_episodes")  # can change mid-run


def option(default: Any, title: str, text: str, **rules: Any) -> Any:
    return Field(default, title=title, description=text, **rules)


class Settings(Strict):
    env: str = option(
        "FrozenLake-v1",
        "Task",
        "The task to learn: a Gymnasium id, a map, a CSV table or a Python file (`file.py` or `file.py:Name`).",
    )
    env_options: dict[str, Any] = option({}, "Options", "The task's own options, such as whether the ice is slippery.")
    max_steps: int | None = option(
        None,
        "Step limit",
        f"An episode is cut off after this many steps. Default: the task's, else {limits.DEFAULT_MAX_STEPS:,}.",
        ge=1,
        le=10**9,
    )
    buckets: list[int] | None = option(
        None,
        "Buckets",
        "How many intervals each number in the observation is cut into. On a discrete task they group nearby states.",
    )
    ranges: list[tuple[float, float]] | None = option(
        None, "Ranges", "The (low, high) that the buckets cover, for each number. Values outside go in the end buckets."
    )
    bucket_rule: Literal["equal", "nearest"] = option(
        "equal",
        "Bucket rule",
        "`equal` buckets have one width. `nearest` rounds to evenly spaced points, so its ends are half as wide.",
    )
    tilings: int = option(
        1,
        "Tilings",
        "How many shifted grids of buckets to use. 1 is a plain table, and more is tile coding.",
        ge=1,
        le=1024,
    )
    features: Any = option(
        None,
        "Features",
        "Learn weights instead of a table. Give `fourier 5`, `polynomial 5`, a matrix or your own function.",
    )
    action_buckets: int = option(
        5,
        "Action buckets",
        "A continuous action is cut into this many evenly spaced values. So is an integer Box, if you change this.",
        ge=2,
        le=1000,
    )
    action_mask: bool = option(
        False, "Action mask", "Ignore the actions that the task rules out in a state, both when acting and in targets."
    )
    exploring_starts: bool = option(
        False,
        "Exploring starts",
        "Start each training episode in a random state, with a random action. The task needs a transition table.",
    )
    algorithm: str = option(
        "q-learning",
        "Algorithm",
        "The learning rule: a built-in's name, or your own as `file.py`, `file.py:name` or a function.",
    )
    algorithm_options: dict[str, Any] = option({}, "Options", "Values for the algorithm's own options.")
    lambda_: float = option(
        0.0,
        "λ",
        "How slowly traces fade, from 0 to 1. Above 0, each TD error also updates the steps before it.",
        ge=0,
        le=1,
        alias="lambda",
    )
    trace: Literal["accumulating", "replacing", "clearing", "dutch"] = option(
        "replacing",
        "Trace",
        "How a visit changes its trace. `accumulating` adds 1, and `replacing` sets it to 1. "
        "`clearing` also zeroes the state's other actions. `dutch` gives the true online methods.",
    )
    n_step: int = option(
        1, "n steps", "How many real rewards a target adds up before it uses an estimate.", ge=1, le=10**4
    )
    planning_steps: int = option(
        0, "Planning", "How many remembered steps Dyna-Q learns from after each real step.", ge=0, le=10**4
    )
    visit: Literal["first", "every"] = option(
        "first", "Visits", "Whether Monte Carlo learns from the `first` visit in an episode, or from `every` visit."
    )
    policy: Any = option(
        None,
        "Target policy",
        "Learn this fixed policy's values: `random`, `optimal`, `always left`, probabilities, a table or a function.",
    )
    behaviour: Any = option(
        None, "Behaviour", "Act by this fixed policy while learning about another. It takes the same forms as `policy`."
    )
    gamma: float = option(
        0.99, "γ", "The discount, from 0 to 1. A reward that comes one step later counts γ times as much.", ge=0, le=1
    )
    alpha: Schedule = option(
        0.1,
        "α",
        "Step size: how far a value moves towards its target. Above 0 and at most 1 (2 with tilings), or a schedule.",
    )
    initial_q: float | str | list[list[float]] = option(
        0.0, "Initial Q", "The values before any learning: one number, a table or a table's file."
    )
    initial_weights: str | list[float] | list[list[float]] | None = option(
        None, "Initial weights", "The weights before any learning: a number or a row for each feature, or a file."
    )
    exploration: Literal["epsilon-greedy", "softmax", "ucb"] = option(
        "epsilon-greedy", "Exploration", "How the agent chooses its actions while it learns."
    )
    epsilon: Schedule = option(
        0.1, "ε", "The chance of taking a random action instead of the best-looking one: 0 to 1, or a schedule."
    )
    temperature: Schedule = option(
        1.0, "Temperature", "How random softmax is. A lower τ favours the best action more. Above 0, or a schedule."
    )
    ucb_c: float = option(1.0, "UCB's c", "How strongly UCB favours actions that it has seldom tried.", ge=0)
    episodes: int | None = option(
        None, "Episodes", f"How many episodes to train for. Default: {DEFAULT_EPISODES:,}.", ge=0, le=LARGEST_COUNT
    )
    steps: int | None = option(
        None, "Steps", "How many steps to train for, instead of a number of episodes.", ge=0, le=LARGEST_COUNT
    )
    seed: int = option(
        0, "Seed", "Fixes the random numbers. The same settings and seed give exactly the same run.", ge=0, lt=2**62
    )
    eval_every: int | None = option(
        None,
        "Test every",
        "How many episodes pass between tests of the greedy policy. 0 means no tests.",
        ge=0,
        le=LARGEST_COUNT,
    )
    eval_episodes: int = option(
        100,
        "Test episodes",
        "How many episodes a test plays, when its result cannot be computed exactly.",
        ge=1,
        le=10**7,
    )

    @field_validator("algorithm", mode="plain")
    @classmethod
    def _algorithm(cls, value: Any) -> str:
        return algorithm_setting(value)

    @field_validator(*POLICY_SETTINGS, mode="plain")
    @classmethod
    def _policy(cls, value: Any) -> Any:
        return policy_setting(value)

    @field_validator("features", mode="plain")
    @classmethod
    def _features(cls, value: Any) -> Any:
        return features_setting(value)

    @field_validator("trace", "exploration", "bucket_rule", "visit", mode="before")
    @classmethod
    def _choice(cls, value: Any, info: ValidationInfo) -> str:
        word = key_for(value).replace("_", "-")
        known = choices(str(info.field_name))
        if word not in known:
            raise ValueError(f"there is no such choice. {suggest(word, known)}")
        return word

    @field_validator(*SCHEDULED, mode="before")
    @classmethod
    def _schedule(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, dict):
            return value
        table = {key_for(key): item for key, item in value.items()}
        kind = key_for(table.pop("kind", ""))
        if kind not in KINDS:
            raise bad_setting(f"{info.field_name}.kind", kind, f"no such schedule. {suggest(kind, KINDS)}")
        return validate(KINDS[kind], table, f"{info.field_name}.")

    @field_validator("buckets", "ranges", mode="before")
    @classmethod
    def _one_dimension(cls, value: Any) -> Any:
        return [value] if isinstance(value, int) else value

    @field_validator("ranges", mode="before")
    @classmethod
    def _usable_ranges(cls, ranges: Any) -> Any:
        for dimension, pair in enumerate(ranges if isinstance(ranges, list) else []):
            numbers = isinstance(pair, list) and len(pair) == 2 and all(isinstance(x, int | float) for x in pair)
            if not (numbers and -1e30 < pair[0] < pair[1] < 1e30):
                raise ValueError(f"dimension {dimension} needs a finite (low, high) with low below high")
        return ranges

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if fault := next(faults_of(self), None):
            name, reason = fault
            raise bad_setting(name, self.given().get(name), reason)
        return self

    @property
    def extensions(self) -> list[str]:
        """The names of those that are on. Valid settings have at most one."""
        values = (self.lambda_, self.n_step, self.planning_steps)
        return [name for (name, off), value in zip(EXTENSIONS.items(), values, strict=True) if value != off]

    @property
    def extension(self) -> str:
        """Which of lambda, n_step and planning_steps is on, or "" for the one-step method."""
        return "".join(self.extensions)

    @property
    def episode_budget(self) -> int | None:
        """None when the budget is in steps."""
        return DEFAULT_EPISODES if self.episodes is None and self.steps is None else self.episodes

    @property
    def expected_episodes(self) -> int:
        """For sizing arrays: the budget, or a guess where that is in steps."""
        return self.episode_budget or (self.steps or 0) // GUESSED_LENGTH

    def in_force(self) -> dict[str, Any]:
        """`values`, with the default budget written out."""
        return self.values() | {"episodes": self.episode_budget}

    def values(self) -> dict[str, Any]:
        """Every setting as plain data, under its public name."""
        values = {}
        for name, field in Settings.model_fields.items():
            value = getattr(self, name)
            needs_converting = name in (*SCHEDULED, "ranges") or isinstance(value, Basis)
            values[field.alias or name] = plain(value) if needs_converting else value
        return values

    def given(self) -> dict[str, Any]:
        """The settings that have a value, as a TOML file holds them."""
        return {key: value for key, value in self.values().items() if value is not None}

    def changed(self, overrides: Mapping[str, Any]) -> "Settings":
        return validate(Settings, overlay(self.values(), overrides))


@cache
def choices(name: str) -> tuple[str, ...]:
    return tuple(BUILT_IN) if name == "algorithm" else get_args(Settings.model_fields[name].annotation)


def overlay(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`overrides` on top of `base`, less whatever in `base` they rule out."""
    new = {key_for(key): value for key, value in overrides.items()}
    new = {key: value if key == "env_options" else plain(value) for key, value in new.items()}
    cleared: set[str] = set()
    if any(new.get(key) is not None for key in BUDGETS):
        cleared.update(BUDGETS)
    if any(key in new for key in EXTENSIONS):
        cleared.update(EXTENSIONS)
    if "algorithm" in base and new.get("algorithm", base["algorithm"]) != base["algorithm"]:
        cleared.add("algorithm_options")
    return {key: value for key, value in base.items() if key not in cleared} | new
