"""How good someone's Q-table is, and where it is wrong."""

import json
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tdgui.checker.importing import Imported, options_text
from tdgui.checker.optimum import Optimum, optimum_of
from tdgui.displayed import Displayed
from tdgui.exact.evaluation import Evaluation
from tdgui.exact.truth import Solution
from tdgui.files.exports import bucket_settings
from tdgui.run import Run
from tdgui.run.start import Start

SAMPLES = 1000  # episodes played where there is no exact return
LISTED = 12  # wrong states that the text names


@dataclass(frozen=True)
class TableReport(Displayed):
    imported: Imported
    greedy: Evaluation
    optimum: Optimum

    @property
    def best(self) -> Solution | None:
        return self.optimum.solution

    @property
    def run(self) -> Run:
        """A run that holds the table, to watch or train further."""
        return self.imported.run

    @property
    def greedy_return(self) -> float:
        return self.greedy.mean

    @cached_property
    def wrong_states(self) -> list[int] | None:
        """The reachable states in which the greedy action is not optimal. None without a model."""
        return None if self.best is None else np.flatnonzero(self.best.wrong(self.run.q)).tolist()

    @cached_property
    def rms_error(self) -> float | None:
        """The error of the values against Q*, over the reachable states. None without a model."""
        error = math.nan if self.best is None else float(self.best.rms_error(self.run.q))
        return None if math.isnan(error) else error

    def data(self) -> dict[str, Any]:
        world = self.run.world
        settings = self.run.settings
        reading = self.imported.reading
        return {
            "env": world.name,
            "env_options": json.loads(json.dumps(world.all_options(settings.env_options), default=repr)),
            "max_steps": world.limit,
            "action_mask": settings.action_mask,
            **bucket_settings(world),
            **({"convention": reading.convention.name, "axes_reversed": reading.backwards} if reading else {}),
            "gamma": settings.gamma,
            "greedy_return": self.greedy_return,
            "exact": self.greedy.exact,
            "best_return": self.best and self.best.best_return,
            "q_star_return": self.optimum.greedy_return,
            "wrong_states": self.wrong_states,
            "rms_error": self.rms_error,
            "notes": self.notes,
        }

    def __str__(self) -> str:
        lines = [f"Greedy return on {task_text(self.run.present())}: {self.greedy}"]
        if self.best is None or self.wrong_states is None:
            return "\n".join([*lines, *self.notes, self.optimum.unsolved])
        lines.append(f"Best possible: {self.best.best_return:.6g}")
        count = f"{len(self.wrong_states):,} of {self.best.reachable.sum():,}"
        lines.append(f"Wrong in {count} reachable states, at γ = {self.run.settings.gamma:.15g}")
        lines += [self._mistake(state, self.best) for state in self.wrong_states[:LISTED]]
        if len(self.wrong_states) > LISTED:
            lines.append(f"  and {len(self.wrong_states) - LISTED:,} more")
        if self.rms_error is not None:
            lines.append(f"RMS error of the values, against Q*: {self.rms_error:.4g}")
        if self.optimum.shortfall:
            lines.append(self.optimum.shortfall)
        return "\n".join(lines + self.notes)

    def _mistake(self, state: int, best: Solution) -> str:
        world = self.run.world
        names = np.array(world.action_names)
        taken = world.greedy(self.run.q, state) > 0
        verdict = f"best is {' or '.join(names[best.optimal[state]])}"
        if best.optimal[state][taken].all():
            verdict = "from here it goes round for ever, and never gets there"
        return f"  state {state} ({world.buckets.name(state)}): takes {' or '.join(names[taken])}; {verdict}"

    @property
    def notes(self) -> list[str]:
        """What the reader needs to know before trusting the numbers."""
        notes = []
        reading = self.imported.reading
        rival = self.imported.rival
        if self.imported.other_task:
            notes.append(f"The file says that it is for {self.imported.other_task}. Name no task to judge it on that.")
        if reading:
            notes.append(f"The file stores no bucket edges. Of the usual conventions, it is read as {reading}.")
        if reading and rival:
            notes.append(f"Read as {rival}, it earns about {rival.trial.mean:.4g}.")
        if self.best:
            blank = (self.best.reachable & ~self.run.q.any(axis=1)).sum()
            if blank:
                notes.append(f"Reachable states that are all 0, or not in the file: {blank:,}.")
            too_far = self.best.too_far.sum()
            if too_far:
                notes.append(f"States too far from any reward to be judged at this γ: {too_far:,}. Try a higher one.")
        return notes


def check_table(imported: Imported, optimum: Optimum | None = None) -> TableReport:
    """`optimum` saves solving the task again."""
    run = imported.run
    episodes = None if run.world.in_python else max(run.settings.eval_episodes, SAMPLES)
    greedy = run.evaluate(episodes)
    if optimum is None or run.world.model is None:  # playing may have shown that the model is wrong
        optimum = optimum_of(run.world, run.settings.gamma)
    return TableReport(imported, greedy, optimum)


def task_text(start: Start) -> str:
    """The task, with every option that a return depends on."""
    world = start.world
    details = world.all_options(start.settings.env_options) | {"max_steps": world.limit}
    details |= {key: float(f"{value:.6g}") for key, value in details.items() if isinstance(value, float)}
    if world.task.takes_table:
        details.pop("table", None)
    if start.settings.action_mask:
        details["action_mask"] = True
    if start.features:
        details["features"] = start.features.name
    return f"{world.name} ({options_text(details | bucket_settings(world))})"
