"""What a study is: its own options, and the configurations that they spell out."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from tdgui.errors import InputError, bad_setting, suggest, within
from tdgui.run.start import Start, settings_and_env, start_from_settings
from tdgui.settings import Settings, Source, limits
from tdgui.settings.model import BUDGETS, EXTENSIONS, NAMES, overlay
from tdgui.settings.schedules import Strict, describe
from tdgui.settings.sources import MAP_SUFFIXES, bundled, from_file, locate, read_toml, require_consent
from tdgui.settings.validation import key_for, keys_of, plain, validate
from tdgui.studies.metrics import CURVES, METRICS

SYMBOLS = {"alpha": "α", "epsilon": "ε", "gamma": "γ", "lambda": "λ", "temperature": "τ", "n_step": "n"}
NAME = "configuration"  # stands for the named configurations wherever a varied setting can


class Figure(Strict):
    kind: Literal["curves", "parameter", "heatmap", "ranking", "values", "policy", "visits"] = "curves"
    metric: str = "return"
    x: str = ""
    y: str = ""
    by: Literal["episode", "step"] = "episode"
    band: Literal["95%", "sd", "se", "quartiles", "none"] = "95%"
    points: int = Field(default=100, ge=1, le=500)  # curves: episodes are averaged down to this many
    best_of: str = ""  # curves: only the best configuration for each value of this setting
    configuration: int = Field(default=0, ge=0)  # whose maps to show
    limits: tuple[float, float] | None = None


class Options(Strict):
    """The keys of a study file that are not settings."""

    title: str = ""
    text: str = ""  # a lesson's few sentences
    runs: list[dict[str, Any]] = Field(default=[], max_length=4)  # a lesson's live runs
    seeds: int = Field(default=30, ge=1)
    vary: dict[str, list[Any]] = {}  # noqa: RUF012
    configurations: list[dict[str, Any]] = []  # noqa: RUF012
    span: tuple[int, int] | None = None  # the first and last episode of averaged metrics, counted from 1
    mark: float | None = None
    evaluate: bool | None = None  # None: unless it has to be sampled and no periodic tests are asked for
    figures: list[Figure] = []  # noqa: RUF012
    versions: dict[str, str] = {}  # noqa: RUF012


@dataclass(frozen=True, eq=False)
class Configuration:
    name: str
    levels: dict[str, Any]  # its value of each varied setting
    seeds: int
    start: Start


@dataclass(frozen=True, eq=False)
class Study:
    base: Settings
    options: Options
    env: Any = None  # an environment given as an object

    def __post_init__(self) -> None:
        options = self.options
        count = math.prod(map(len, options.vary.values())) * max(len(options.configurations), 1)
        for key, values in options.vary.items():
            if not values or key == "seed":
                way = "list at least one value." if not values else "use `seeds`: run i has seed + i."
                raise bad_setting(f"vary.{key}", values, way)
        if count > limits.CONFIGURATIONS:
            raise InputError(f"vary: {count:,} configurations is over the limit of {limits.CONFIGURATIONS:,}.", "vary")
        if options.span and not 1 <= options.span[0] <= options.span[1]:
            raise bad_setting("span", options.span, "give the first and last episode, counted from 1.")
        if self.runs > limits.STUDY_RUNS:
            raise InputError(f"seeds: {self.runs:,} runs is over the limit of {limits.STUDY_RUNS:,}.", "seeds")
        budgets = [c.start.settings.episode_budget for c in self.configurations]
        if options.span and all(budget is not None and budget < options.span[0] for budget in budgets):
            raise bad_setting("span", options.span, "it starts after the last episode.")
        for figure in options.figures:
            known = CURVES if figure.kind == "curves" else METRICS
            for name, among in ((figure.metric, known), *((n, self.factors) for n in (figure.x, figure.y) if n)):
                if name not in among:
                    raise bad_setting("figures", name, f"a figure cannot show this. {suggest(name, among)}")

    @cached_property
    def configurations(self) -> list[Configuration]:
        """Named ones outermost, then `vary` in row-major order."""
        found: list[Configuration] = []
        vary = self.options.vary
        for named, *values in itertools.product(self.options.configurations or [{}], *vary.values()):
            own = overlay({}, named)
            seeds = validate(Options, {"seeds": own.pop("seeds", self.options.seeds)}).seeds
            title = str(own.pop("name", "")) or ", ".join(label(key, value) for key, value in own.items())
            levels = dict(zip(vary, values, strict=True))
            name = ", ".join(filter(None, [title, *(label(key, value) for key, value in levels.items())]))
            with within(f"configuration {name!r}" if name else "study"):
                start = self.start(own | levels, found[-1].start if found else None)
            levels = ({NAME: title} if named else {}) | levels
            found.append(Configuration(name or start.settings.name, levels, seeds, start))
        return found

    def start(self, overrides: Mapping[str, Any], like: Start | None = None, drawn: bool = False) -> Start:
        """The base with some settings changed. A key such as `alpha.n0` changes one part of a table."""
        whole = {key: value for key, value in overrides.items() if "." not in key}
        for key, value in overrides.items():
            if "." in key:
                name, _, part = key.partition(".")
                table = whole.get(name, self.base.values().get(name))
                if not isinstance(table, dict):
                    raise bad_setting(key, value, f"{name} has no parts. Give it a schedule first.")
                whole[name] = table | {part: value}
        settings, env = settings_and_env(self.base, whole)
        return start_from_settings(settings, self.env if env is None and "env" not in whole else env, drawn, like)

    @property
    def factors(self) -> list[str]:
        return [NAME] * bool(self.options.configurations) + list(self.options.vary)

    @property
    def runs(self) -> int:
        return sum(configuration.seeds for configuration in self.configurations)

    def values(self) -> dict[str, Any]:
        """The study as its TOML file holds it."""
        own = self.options.model_dump(exclude_defaults=True, exclude={"versions"})
        return {"seeds": self.options.seeds} | own | self.base.given()

    def rerun(self, chosen: list[int]) -> "Study":
        """Some configurations again, on seeds that played no part in choosing them."""
        base, again = self.base.values(), []
        for configuration in (self.configurations[i] for i in chosen):
            values = configuration.start.settings.given()
            kept = {k: v for k, v in values.items() if k != "seed" and (v != base[k] or k in (*EXTENSIONS, *BUDGETS))}
            again.append({"name": configuration.name, "seeds": configuration.seeds} | kept)
        fresh = max(c.start.settings.seed + c.seeds for c in self.configurations)
        update = {"vary": {}, "configurations": again, "figures": [], "title": "The best, on fresh seeds"}
        return Study(self.base.changed({"seed": fresh}), self.options.model_copy(update=update), self.env)


def label(key: str, value: Any) -> str:
    if key == "algorithm" and str(value) in NAMES:
        return NAMES[value][""]
    return str(value) if key in (NAME, "trace", "exploration", "env") else f"{symbol(key)} {level_text(key, value)}"


def symbol(key: str) -> str:
    return SYMBOLS.get(key, key.removeprefix("env_options.").replace("_", " "))


def level_text(key: str, value: Any) -> str:
    if isinstance(value, dict) and key in SYMBOLS:
        return ", ".join(f"{k} {v}" if k != "kind" else str(v) for k, v in value.items())
    if key == "algorithm":
        return label(key, value)
    return describe(value) if isinstance(value, float) else str(value)


def design(source: Source = None, overrides: Mapping[str, Any] | None = None, lesson_first: bool = True) -> Study:
    """A lesson's name, a preset's name or a TOML path, then overrides. Some names are both a lesson and a preset."""
    given = {key_for(key): value for key, value in (overrides or {}).items()}
    own = {key: plain(value) for key in keys_of(Options) if (value := given.pop(key, None)) is not None}
    if source is None or isinstance(source, Settings) or str(source).lower().endswith(MAP_SUFFIXES):
        return _assemble(source, given, own)
    name = str(source).lower()
    if name in bundled("presets") and not (lesson_first and name in bundled("lessons")):
        return _assemble(source, given, own)
    path = locate(source, "lessons")
    with within(path):
        values = read_toml(path)
        stored = {key: values.pop(key) for key in keys_of(Options) if key in values}
        options = validate(Options, stored)
        for key in ("configurations", "runs"):
            stored[key] = [from_file(part, path.parent, given.get("env")) for part in getattr(options, key)]
        stored["vary"] = {key_for(key): levels for key, levels in options.vary.items()}
        for key, levels in stored["vary"].items():
            for level in levels if key == "env" else []:
                require_consent(level, None)
            stored["vary"][key] = [from_file({key: level}, path.parent).get(key, level) for level in levels]
        base = overlay(from_file(values, path.parent, given.get("env")), given)
        return _assemble(None, base, stored | own)


def _assemble(source: Source, settings: dict[str, Any], own: dict[str, Any]) -> Study:
    if isinstance(vary := own.get("vary"), dict):
        own["vary"] = {key_for(key): values for key, values in vary.items()}
    (base, env), options = settings_and_env(source, settings), validate(Options, own)
    if base.extension in settings and base.extension not in options.vary:
        for rival in EXTENSIONS.keys() & options.vary.keys():
            raise bad_setting(f"vary.{rival}", options.vary[rival], f"it cannot be combined with {base.extension}.")
    return Study(base, options, env)
