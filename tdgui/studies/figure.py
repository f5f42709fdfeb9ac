"""The keys of one of a study's figures."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tdgui.errors import bad_setting, suggest, whole_number
from tdgui.settings.validation import Strict
from tdgui.studies.metrics import CURVES, METRICS

LineStyle = Literal["solid", "dashed", "dotted", "dash-dot", "long-dash", "dash-dot-dot"]
Inches = Annotated[float, Field(ge=2, le=30)]
GENERIC_FONTS = ("sans-serif", "serif", "monospace")


class Figure(Strict):
    kind: Literal[
        "curves", "parameter", "heatmap", "ranking", "differences", "weights", "values", "policy", "visits"
    ] = "curves"
    metric: str = "return"
    x: str = ""
    y: str = ""
    by: Literal["episode", "step"] = "episode"
    band: Literal["95%", "sd", "se", "quartiles", "bootstrap", "tolerance", "none"] = "95%"
    points: int | None = Field(default=None, ge=1, le=500)  # curves: episodes are averaged down to this many
    best_of: str = ""  # curves: only the best configuration for each value of this setting
    most_lines: int = Field(default=9, ge=1, le=18)  # of more configurations, only the best are drawn
    configuration: int = Field(default=0, ge=0)  # whose maps or weights to show
    baseline: int | str | None = None  # the configuration that is subtracted, seed by seed: its number or its name
    each_seed: bool | None = None  # as a dot or a line. None: only among paired differences

    limits: tuple[float, float] | None = None
    x_limits: tuple[float, float] | None = None
    log_x: bool = False
    log_y: bool = False
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    line_styles: tuple[LineStyle, ...] = ()  # taken in turn
    size: tuple[Inches, Inches] | None = None  # width and height
    font: str = "sans-serif"
    font_size: float = Field(default=10, ge=4, le=40)  # points

    @model_validator(mode="after")
    def _a_log_x_is_positive(self) -> Self:
        if self.log_x and self.x_limits and min(self.x_limits) <= 0:
            raise ValueError("x_limits must be above 0 on a log axis")
        return self

    def check_fits(self, factors: list[str], configurations: list[str]) -> None:
        """Refuses what a study with these varied settings and configurations cannot show."""
        measures = CURVES if self.kind == "curves" else METRICS
        _check_among(self.metric, list(measures))
        for name in filter(None, (self.x, self.y)):
            _check_among(name, factors)
        self.baseline_among(configurations)

    def baseline_among(self, names: list[str]) -> int | None:
        """The baseline's number, among configurations with these names."""
        if self.baseline is None:
            return None
        if isinstance(self.baseline, int):
            return whole_number("baseline", self.baseline, len(names) - 1)
        for place, name in enumerate(names):
            if name.casefold() == self.baseline.casefold():
                return place
        raise bad_setting("baseline", self.baseline, f"no configuration has this name. {suggest(self.baseline, names)}")


def _check_among(name: str, known: list[str]) -> None:
    if name not in known:
        raise bad_setting("figures", name, f"a figure cannot show this. {suggest(name, known)}")


def installed_fonts() -> list[str]:
    from matplotlib.font_manager import get_font_names

    return [*GENERIC_FONTS, *sorted(get_font_names())]


def check_font(name: str) -> None:
    if name not in GENERIC_FONTS and name not in (fonts := installed_fonts()):
        raise bad_setting("figures", name, f"no such font is installed. {suggest(name, fonts)}")
