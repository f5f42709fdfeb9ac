"""The keys of a study that are not settings."""

from collections.abc import Callable
from typing import Any

from pydantic import Field, PositiveInt, field_validator

from tdgui.settings import Settings
from tdgui.settings.validation import Strict, key_for
from tdgui.studies.figure import Figure
from tdgui.studies.lesson import LessonStep, read_steps
from tdgui.studies.metrics import WATCHED_CURVES
from tdgui.studies.own_code import is_code
from tdgui.studies.panel import Panel, read_panels


class Options(Strict):
    """The keys of a study file that are not settings."""

    title: str = ""
    text: str = ""  # a lesson's few sentences
    step: list[LessonStep] = []  # noqa: RUF012
    runs: list[dict[str, Any]] = Field(default=[], max_length=4)  # a lesson's live runs
    seeds: int = Field(default=30, ge=1)
    vary: dict[str, list[Any]] = {}  # noqa: RUF012
    configurations: list[dict[str, Any]] = []  # noqa: RUF012
    span: tuple[int, int] | None = None  # the first and last episode of averaged metrics, counted from 1
    mark: float | None = None
    state: int | str | list[float] | None = None  # whose value to follow
    action: int | str | None = None  # whose share of the choices in that state to follow
    evaluate: bool | None = None  # None: unless it has to be sampled and no periodic tests are asked for
    figures: list[Figure] = []  # noqa: RUF012
    panels: list[Panel] = []  # noqa: RUF012  (of one more figure, the lesson's own)
    rows: list[PositiveInt] = Field(default=[2], min_length=1)  # its pictures in each row; the last count repeats
    versions: dict[str, str] = {}  # noqa: RUF012

    _read_steps = field_validator("step", mode="before")(read_steps)
    _read_panels = field_validator("panels", mode="before")(read_panels)

    @property
    def study_figures(self) -> list[Figure]:
        """All that is drawn from the study's results: its figures, and the panels of the same kinds."""
        return [*self.figures, *(panel for panel in self.panels if panel.is_of_the_study)]

    @property
    def lesson_steps(self) -> list[LessonStep]:
        """A lesson with no steps has its text as one. A study that is no lesson has none."""
        return self.step or ([LessonStep(text=self.text)] if self.text else [])

    @property
    def is_about_planning(self) -> bool:
        """Whether it is a lesson whose panels are all of a planning method. One with steps is about its runs."""
        return bool(self.text and self.panels) and not self.step and all(panel.method for panel in self.panels)

    @property
    def watches(self) -> bool:
        """Whether a state is read during training. Unless one is chosen, that is the start state."""
        asked = any(figure.metric in WATCHED_CURVES for figure in self.study_figures)
        return asked or self.state is not None or self.action is not None


def with_code(base: Settings, options: Options, setting: str, change: Callable[[Any], Any]) -> tuple[Settings, Options]:
    """The same, with `change` applied to each mention of a user's code for a setting. The order is always the same."""

    def changed(key: str, value: Any) -> Any:
        return change(value) if key_for(key) == setting and is_code(value) else value

    base = base.model_copy(update={setting: changed(setting, getattr(base, setting))})
    update: dict[str, Any] = {"vary": {key: [changed(key, x) for x in values] for key, values in options.vary.items()}}
    for name in ("configurations", "runs"):
        update[name] = [{key: changed(key, x) for key, x in part.items()} for part in getattr(options, name)]
    return base, options.model_copy(update=update)


def with_algorithms(base: Settings, options: Options, change: Callable[[Any], Any]) -> tuple[Settings, Options]:
    return with_code(base, options, "algorithm", change)


def own_code(base: Settings, options: Options, setting: str) -> list[Any]:
    """Each mention of a user's code for a setting, in that order."""
    found: list[Any] = []
    with_code(base, options, setting, found.append)
    return found


def own_algorithms(base: Settings, options: Options) -> list[Any]:
    return own_code(base, options, "algorithm")
