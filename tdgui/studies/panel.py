"""The keys of one panel of a lesson's figure."""

from typing import Annotated, Any, Final, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from tdgui.errors import InputError, bad_setting, suggest, within
from tdgui.settings.sources import runs_code
from tdgui.settings.validation import validate
from tdgui.studies.figure import Figure
from tdgui.studies.labels import spelled

# The kinds that only a panel can be, each with what it can show. The first is the default.
SHOWN = {
    "map": ("values", "policy", "greedy path", "optimal path", "last episode", "agent"),
    "surface": ("values",),
    "by-state": ("values", "true values", "best fit", "TD fixed point", "policy", "visits"),
    "history": ("value", "squared error", "weights", "value error", "projected Bellman error"),
    "predictions": ("predictions",),
    "updates": ("updates",),
}
STUDY_KINDS: tuple[str, ...] = get_args(Figure.model_fields["kind"].annotation)
OF_SNAPSHOTS = ("map", "surface", "by-state")
ONLY_OF_RUNS = ("last episode", "agent", "best fit", "TD fixed point", "visits")
# The keys that only some kinds take.
KINDS_TAKING = {
    **dict.fromkeys(("method", "in_place", "at", "remembered"), OF_SNAPSHOTS),
    **dict.fromkeys(("until", "truth_of"), ("history",)),
    "states": (*OF_SNAPSHOTS, "history"),
    "negate": (*OF_SNAPSHOTS, "curves", "parameter"),
    "actions": tuple(SHOWN),
    "slack": ("updates",),
    "configuration": STUDY_KINDS,
}
END: Final = "end"
Moment = Annotated[float, Field(ge=0, le=1e15)] | Literal["end"]


class Panel(Figure):
    """A study's figure, or a picture of a single run or of dynamic programming."""

    kind: str = "curves"  # type: ignore[assignment]
    font_size: float = Field(default=8.5, ge=4, le=40)
    where: dict[str, Any] = {}  # noqa: RUF012  (only the configurations with these values of varied settings)
    best_over: str = ""  # of the configurations that differ only in this setting, just the best
    negate: bool = False  # shows costs in place of rewards or values

    show: tuple[str, ...] = ()
    method: Literal["", "policy-evaluation", "value-iteration", "policy-iteration"] = ""  # in place of a run
    in_place: bool = False
    at: tuple[Moment, ...] = Field(default=(END,), min_length=1, max_length=24)  # episodes, steps, sweeps or policies
    actions: tuple[str, ...] = ()  # a run's first actions, chosen by hand
    states: dict[str, float | str | tuple[float, float]] = {}  # noqa: RUF012  (a value or a range, by dimension)
    remembered: str = ""  # a number in the algorithm's memory, to give in the note
    until: int | None = Field(default=None, ge=1, le=10**15)  # history: its last episode or step
    truth_of: str = ""  # history: the task whose model gives the true values, if the run's own task has none
    slack: float = Field(default=1, ge=1)  # updates: how many times the best path's length is short enough

    @property
    def is_of_the_study(self) -> bool:
        """Whether it is drawn from the study's results. The other kinds replay runs, or solve the task."""
        return self.kind in STUDY_KINDS

    @property
    def shown(self) -> tuple[str, ...]:
        return self.show or SHOWN[self.kind][:1]

    def matching(self, levels: list[dict[str, Any]]) -> list[int]:
        """The places of the configurations that `where` asks for, given each one's values of the varied settings."""
        for key, name in [*(("where", name) for name in self.where), ("best_over", self.best_over)]:
            if name and name not in levels[0]:
                raise bad_setting(key, name, f"the study does not vary this. {suggest(name, levels[0])}")
        chosen = list(range(len(levels)))
        for key, given in self.where.items():
            wanted = [given, *(spelled(key, each) for each in (given if isinstance(given, list) else [given]))]
            known = [str(levels[i][key]) for i in chosen]
            chosen = [i for i in chosen if levels[i][key] in wanted]
            if not chosen:
                raise bad_setting(f"where.{key}", given, f"no configuration has this. {suggest(given, known)}")
        return chosen

    @field_validator("show", "at", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return given if isinstance(given, list | tuple) else [given]

    @field_validator("actions", mode="before")
    @classmethod
    def _listed_or_in_one_text(cls, given: Any) -> Any:
        return given.replace(",", " ").split() if isinstance(given, str) else given

    @model_validator(mode="after")
    def _keys_go_together(self) -> Self:
        kinds = [*SHOWN, *STUDY_KINDS]
        if self.kind not in kinds:
            raise bad_setting("kind", self.kind, f"there is no such kind. {suggest(self.kind, kinds)}")
        for word in self.show:
            if word not in (known := SHOWN.get(self.kind, ())):
                raise bad_setting("show", word, f"a {self.kind} panel cannot show this. {suggest(word, known)}")
            if self.method and word in ONLY_OF_RUNS:
                raise bad_setting("show", word, "only a run has this. Leave out `method`.")
        for key, taking in KINDS_TAKING.items():
            if key in self.model_fields_set and self.kind not in taking:
                raise bad_setting(key, getattr(self, key), f"only these kinds take it: {', '.join(taking)}.")
        counts = [moment for moment in self.at if moment != END]
        if counts != sorted(counts) or END in self.at[:-1]:
            raise bad_setting("at", self.at, "list the moments from first to last.")
        if runs_code(self.truth_of):
            raise bad_setting("truth_of", self.truth_of, "give the id of a task.")
        return self


def read_panels(given: Any) -> list[Panel]:
    """The `[[panels]]` tables of a file. An error says which of them it is in."""
    if not isinstance(given, list) or not all(isinstance(each, dict | Panel) for each in given):
        raise InputError("panels: begin each panel with [[panels]].")
    panels = []
    for number, values in enumerate(given, 1):
        with within(f"panel {number}"):
            panels.append(values if isinstance(values, Panel) else validate(Panel, values))
    return panels
