"""Training one of a study's runs again, to look at it on the way. The result is the study's, bit for bit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from tdgui.errors import InputError
from tdgui.learning.learners import UNEXPLAINED
from tdgui.learning.loop.state import NEVER
from tdgui.run import Run
from tdgui.run.pace import Pace
from tdgui.run.start import Start
from tdgui.studies.design import Configuration

SLICE_SECONDS = 0.1


@dataclass
class Replayer:
    """`check` is called between slices of training. It can raise, to stop the work."""

    check: Callable[[], object]
    pace: Pace = field(default_factory=lambda: Pace(SLICE_SECONDS))
    last_finished: tuple[Start, Run] | None = None

    def begin(self, configuration: Configuration, seed: int = 0, actions: Sequence[str] = ()) -> Run:
        """Run `seed` of a configuration, counted from 0, after any actions that are chosen by hand."""
        if seed == 0:
            self.pace = Pace(SLICE_SECONDS)  # this configuration's steps may be far slower than the last one's
        start = configuration.start.with_own_env()
        settings = start.settings.changed({"seed": start.settings.seed + seed, "eval_every": 0})
        run = Run(replace(start, settings=settings))
        for action in actions:
            run.step(action)
        return run

    def finished(self, configuration: Configuration) -> Run:
        """A configuration's first run, fully trained. The latest is cached, since the next panel often shows it too."""
        if self.last_finished is None or self.last_finished[0] is not configuration.start:
            run = self.begin(configuration)
            self.advance(run, *run.budget)
            self.last_finished = configuration.start, run
        return self.last_finished[1]

    def advance(self, run: Run, steps: int = NEVER, episodes: int = NEVER, explain: bool = False) -> None:
        """Trains until so many steps or episodes are done in all. With `explain`, the run keeps its last step."""
        if run.steps > steps or run.episodes > episodes:
            raise InputError("the run is past this moment once it has taken the panel's `actions`.")
        run.explain_at = (steps, episodes) if explain else UNEXPLAINED
        while run.steps < steps and run.episodes < episodes and not run.diverged:
            self.check()
            with self.pace as stride:
                run.advance(min(steps, run.steps + stride), episodes)
