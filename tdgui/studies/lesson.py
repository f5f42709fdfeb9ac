"""A lesson's steps, as its file gives them. docs/lessons.md says what each key means."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from tdgui.errors import InputError, bad_setting, within
from tdgui.settings import Settings
from tdgui.settings.validation import Strict, keys_of, validate

NAMED_MOMENTS = ("start", "first reward", "end")
MOMENTS = 'give "start", "first reward", "end", { episode = 10 } or { step = 10 }.'
MOST_COUNTED = 10**12  # steps or episodes


class Count(Strict):
    """A moment, as so many episodes or steps from the start."""

    episode: int | None = Field(default=None, ge=0, le=MOST_COUNTED)
    step: int | None = Field(default=None, ge=0, le=MOST_COUNTED)

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.episode is None) == (self.step is None):
            raise bad_setting("at", self.model_dump(exclude_none=True), MOMENTS)
        return self


class LessonStep(Strict):
    """What is left out is as the steps before had it. Without a moment, the runs stay where they are."""

    title: str = ""
    text: str = ""  # Markdown
    at: Count | Literal["start", "first reward", "end"] | None = None
    view: str | None = None  # the map's layer
    show: list[Literal["path", "wrong", "world", "update"]] | None = None  # the boxes to tick beside it
    plot: list[str] | None = None  # these and no others. An empty list puts the plots away.
    speed: float | Literal["full speed"] | None = None  # steps a second, for Play
    run: str | None = None  # the name of the run that the inspector shows
    inspector: Literal["update", "state", "buckets", "none"] | None = None
    state: int | None = Field(default=None, ge=0)  # the one to select
    action: str | None = None  # the name of the one whose trace or share is plotted

    @field_validator("at", mode="before")
    @classmethod
    def _check_moment(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return validate(Count, given, "at.")
        if not (given is None or isinstance(given, Count) or given in NAMED_MOMENTS):
            raise bad_setting("at", given, MOMENTS)
        return given

    @field_validator("show", "plot", mode="before")
    @classmethod
    def _one_is_a_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("speed", mode="before")
    @classmethod
    def _check_speed(cls, given: Any) -> Any:
        is_a_rate = isinstance(given, int | float) and given >= 1
        if not (is_a_rate or given in (None, "full speed")):
            raise bad_setting("speed", given, 'give the steps a second, from 1 up, or "full speed".')
        return given


def read_steps(given: Any) -> list[LessonStep]:
    """The `[[step]]` tables of a file. An error says which of them it is in."""
    if not isinstance(given, list) or not all(isinstance(each, dict | LessonStep) for each in given):
        raise InputError("step: begin each of a lesson's steps with [[step]]. The budget in steps is called steps.")
    steps = []
    for number, values in enumerate(given, 1):
        with within(f"step {number}"):
            steps.append(values if isinstance(values, LessonStep) else _read_step(values))
    return steps


def _read_step(values: dict[str, Any]) -> LessonStep:
    for key, value in values.items():
        if key in (*keys_of(Settings), "runs", "seeds", "vary", "figures"):
            raise bad_setting(key, value, "a step cannot hold this: settings go above the first [[step]].")
    return validate(LessonStep, values)
