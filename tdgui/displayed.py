"""The methods that notebooks use, for classes that lie below the charts.

This is the one module that imports upwards. It does so only inside a method, so `tdgui.notebook` and matplotlib are
loaded when something is first shown, and training never depends on them.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from tdgui.notebook.animation import Animation


class Displayed:
    """A base for objects that a notebook shows as a picture or a table."""

    def _repr_html_(self) -> str:
        from tdgui.notebook.displays import html_of

        return html_of(self)


class DisplayedStep(Displayed):
    def __str__(self: Any) -> str:
        """The step's explanation."""
        from tdgui.notebook.steps import step_text

        return step_text(self)


class DisplayedRun(Displayed):
    def plot(self: Any, ax: "Axes | None" = None, *, kind: str = "", label: str = "", **options: Any) -> "Axes":
        """Draws a curve or a map on `ax`, or else on a new figure, and returns the axes.

        `kind` is "return", "length", "greedy", "error", "map", "policy" and so on. A curve's options are `smoothing`,
        `log_x` and `log_y`, and the `state` and `action` that it follows.
        """
        from tdgui.notebook.plotting import plot_run

        return plot_run(self, ax, kind, label, options)

    def to_frame(self: Any, table: str = "episodes") -> Any:
        """A pandas frame, with a row for each of the "episodes", or with each state's "values"."""
        from tdgui.notebook.frames import run_frame

        return run_frame(self, table)

    def animate(self: Any, seed: int | None = None) -> "Animation":
        """An episode of the greedy policy, which a notebook plays. The run is left as it is."""
        from tdgui.notebook.animation import episode_of

        return episode_of(self, seed)

    def open_window(self: Any) -> None:
        """Opens a copy of the run in the window, as a program of its own, and returns at once."""
        from tdgui.notebook.window import open_window

        open_window(self)


class DisplayedStudy(Displayed):
    def plot(self: Any, ax: "Axes | None" = None, **figure: Any) -> "Axes":
        """Draws on `ax`, or else on a new figure, and returns the axes. Keywords are those of a study's figures."""
        from tdgui.notebook.plotting import plot_study

        return plot_study(self, ax, figure)

    def to_frame(self: Any, table: str = "runs") -> Any:
        """A pandas frame of one of the study's tables: "runs", "summary", "curves" or "by-step"."""
        from tdgui.notebook.frames import study_frame

        return study_frame(self, table)


class DisplayedClass(Displayed):
    def to_frame(self: Any) -> Any:
        """A pandas frame, with a row for each submission."""
        from tdgui.notebook.frames import class_frame

        return class_frame(self)
