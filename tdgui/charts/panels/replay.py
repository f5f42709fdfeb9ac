"""Training one of a study's runs again, to look at it on the way. It repeats the study's bits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tdgui.errors import InputError
from tdgui.learning.learners import UNEXPLAINED
from tdgui.learning.state import NEVER
from tdgui.run import Run
from tdgui.run.pace import Pace
from tdgui.studies.design import Configuration
from tdgui.studies.panel import Panel

SLICE_SECONDS = 0.1


@dataclass
class Replayer:
    """`check` is called between slices of training. It can raise, to stop the work."""

    check: Callable[[], object]
    pace: Pace = field(default_factory=lambda: Pace(SLICE_SECONDS))

    def begin(self, configuration: Configuration, panel: Panel, seed: int = 0) -> Run:
        """Run `seed` of a configuration, counted from 0, after any actions that the panel chooses by hand."""
        if seed == 0:
            self.pace = Pace(SLICE_SECONDS)  # this configuration's steps may be far slower than the last one's
        start = configuration.start.with_own_env()
        settings = start.settings.changed({"seed": start.settings.seed + seed, "eval_every": 0})
        run = Run(replace(start, settings=settings))
        for action in panel.actions:
            run.step(action)
        return run

    def advance(self, run: Run, steps: int = NEVER, episodes: int = NEVER, explain: bool = False) -> None:
        """Trains until so many steps or episodes are done in all. With `explain`, the run keeps its last step."""
        if run.steps > steps or run.episodes > episodes:
            raise InputError("the run is past this moment once it has taken the panel's `actions`.")
        run.explain_at = (steps, episodes) if explain else UNEXPLAINED
        while run.steps < steps and run.episodes < episodes and not run.diverged:
            self.check()
            with self.pace as stride:
                run.advance(min(steps, run.steps + stride), episodes)
