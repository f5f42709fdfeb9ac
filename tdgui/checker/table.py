"""How good someone's Q-table is, and where it is wrong."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tdgui.errors import InputError, brief, within
from tdgui.exact.evaluation import Evaluation
from tdgui.exact.truth import Aim, Solution, solution
from tdgui.files.tables import TableFile
from tdgui.run import Run
from tdgui.run.start import settings_and_env, start_from_settings
from tdgui.settings import Source
from tdgui.settings.model import WORLD, overlay
from tdgui.settings.sources import require_consent

SAMPLES, LISTED = 1000, 12


@dataclass(frozen=True)
class TableReport:
    run: Run  # holds the table, to watch or train further
    greedy: Evaluation
    best: Solution | None

    @property
    def greedy_return(self) -> float:
        return self.greedy.mean

    @property
    def wrong_states(self) -> list[int] | None:
        """The reachable states in which the greedy action is not optimal. None without a model."""
        return None if self.best is None else np.flatnonzero(self.best.wrong(self.run.q)).tolist()

    def data(self) -> dict[str, Any]:
        return {
            "env": self.run.world.name,
            "gamma": self.run.settings.gamma,
            "greedy_return": self.greedy_return,
            "exact": self.greedy.exact,
            "best_return": self.best and self.best.best_return,
            "wrong_states": self.wrong_states,
        }

    def __str__(self) -> str:
        world, wrong = self.run.world, self.wrong_states
        options = ", ".join(f"{key}={brief(value)}" for key, value in self.run.settings.env_options.items())
        lines = [f"Greedy return on {world.name}{f' ({options})' if options else ''}: {self.greedy}"]
        if self.best is None or wrong is None:
            return "\n".join([*lines, "This task has no exact answer to compare with."])
        lines.append(f"Best possible: {self.best.best_return:.6g}")
        reachable, optimal = self.best.reachable.sum(), self.best.optimal
        lines.append(f"Wrong in {len(wrong):,} of {reachable:,} reachable states, at γ = {self.run.settings.gamma:g}")
        for state in wrong[:LISTED]:
            taken, right = (
                " or ".join(np.array(world.action_names)[row])
                for row in (world.greedy(self.run.q, state) > 0, optimal[state])
            )
            lines.append(f"  state {state} ({world.buckets.name(state)}): takes {taken}; best is {right}")
        return "\n".join(lines + [f"  and {len(wrong) - LISTED:,} more"] * (len(wrong) > LISTED))


def imported(file: TableFile, source: Source, overrides: dict[str, Any]) -> Run:
    """A run that starts from the file's table. The file's own settings count unless the user names another task."""
    said = {key: value for key, value in file.settings.items() if key in (*WORLD, "gamma")}
    if source is not None or "env" in overrides:
        same = source is None and _task(said.pop("env", None)) == _task(overrides["env"])
        said = {key: value for key, value in said.items() if same and key != "max_steps"}
        if all(isinstance(given.get("env_options"), dict) for given in (said, overrides)):
            overrides = overrides | {"env_options": said["env_options"] | overrides["env_options"]}
    elif "env" not in said:
        raise InputError(f"{file.path}: the file does not say which task it is for. Give --env.", "env")
    with within(file.path):
        require_consent(said.get("env"), None)
    settings, env = settings_and_env(source, overlay(said, overrides) | {"policy": None, "initial_q": 0.0})
    start = start_from_settings(settings, env)
    named = start.settings.changed({"initial_q": file.path.resolve()})
    return Run(replace(start, settings=named, initial=file.table(start.world)))


def _task(env: Any) -> str:
    """An id less its version, since the course's Taxi-v3 is today's Taxi-v4."""
    return str(env).lower().partition("-v")[0]


def check_table(run: Run) -> TableReport:
    best = None
    with suppress(InputError):  # no model, or no finite answer
        best = solution(run.world, Aim(run.settings.gamma))
    episodes = max(run.settings.eval_episodes, SAMPLES) if run.world.make_env else None
    return TableReport(run, run.evaluate(episodes), best)
