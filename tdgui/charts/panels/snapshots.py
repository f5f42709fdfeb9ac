"""The values and the policy at a panel's moments: those of a run, or those of dynamic programming."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from tdgui.charts.maps import greedy_path
from tdgui.charts.panels.replay import Replayer
from tdgui.charts.planes import is_computed
from tdgui.charts.study_notes import counted
from tdgui.compiled.jit import Array
from tdgui.errors import bad_setting, suggest
from tdgui.exact.history import Planned
from tdgui.exact.planning import EVALUATION, POLICY_ITERATION
from tdgui.exact.solving import Aim, solution
from tdgui.run import Run
from tdgui.run.formulas import number
from tdgui.run.solving import solve_from
from tdgui.studies.design import Configuration
from tdgui.studies.panel import END, Moment, Panel
from tdgui.worlds.buckets import Buckets
from tdgui.worlds.world import World


@dataclass(frozen=True)
class Snapshot:
    moment: str  # such as "sweep 3"
    world: World
    grid: Buckets  # its rows: the task's states, or a fine grid where those are continuous
    v: Array  # NaN where no action is ever taken
    symbol: str  # of `v`
    greedy: Array | None  # (rows, actions): the policy's actions. None for a learner of V.
    paths: dict[str, list[int]] = field(default_factory=dict)  # rows, by the word in `show` that asks for them
    note: str = ""

    @property
    def policy(self) -> Array:
        if self.greedy is None:
            raise bad_setting("show", "policy", "this run learns the values of a fixed policy, so it has none to show.")
        return self.greedy


def snapshots_of(configuration: Configuration, panel: Panel, replayer: Replayer) -> list[Snapshot]:
    if panel.method:
        answer = solve_from(configuration.start, panel.method, panel.in_place)
        return [_of_planning(answer, moment, panel) for moment in panel.at]
    marks = {"last episode", "agent"} & set(panel.shown)
    if marks and is_computed(configuration.start.features):
        raise bad_setting("show", min(marks), "it cannot be drawn over features of a continuous task.")
    is_plain_end = panel.at == (END,) and not panel.actions and "last episode" not in panel.shown
    run = replayer.finished(configuration) if is_plain_end else replayer.begin(configuration, actions=panel.actions)
    return [_of_run(run, name, panel) for name in _moments_reached(run, panel, replayer)]


def _moments_reached(run: Run, panel: Panel, replayer: Replayer) -> Iterator[str]:
    """Takes the run to each moment in turn, and names it. Episode 1.5 is half way through the second."""
    explain = "last episode" in panel.shown
    for moment in panel.at:
        if moment == END:
            replayer.advance(run, *run.budget, explain)
        elif panel.by == "step":
            replayer.advance(run, steps=int(moment), explain=explain)
        else:
            replayer.advance(run, episodes=math.ceil(moment), explain=explain)
        if run.diverged:
            yield f"diverged at step {run.steps:,}"
        elif panel.by == "step" or (moment == END and run.settings.steps):
            yield counted(run.steps, "step")
        elif moment != END and moment % 1:
            episode = run.episodes
            run.go_to(step=run.steps - math.ceil(run.lengths[-1] * (episode - moment)))
            yield f"during episode {episode:,}"
        else:
            yield counted(run.episodes, "episode")


def _of_run(run: Run, moment: str, panel: Panel) -> Snapshot:
    world = run.world
    rows = run.features.grid_rows if run.features else slice(None)
    values = run.v if world.model is None else np.where(world.model.reachable[rows], run.v, np.nan)
    greedy = None
    if not run.algorithm.predicts:
        offered = np.ones(run.q.shape, bool) if world.allowed is None else world.allowed[rows]
        q = np.where(offered, run.q, -np.inf)
        greedy = q == q.max(axis=1, keepdims=True)
        has_a_preference = (greedy != offered).any(axis=1) | (offered.sum(axis=1) == 1)
        greedy &= (has_a_preference & ~np.isnan(values))[:, None]

    paths = _paths(world, None if greedy is None else run.q, run.settings.gamma, panel)
    step = run.last_step if "last episode" in panel.shown else None
    if step:
        paths["last episode"] = [*step.path[:, 0].tolist(), step.next_state]
    if "agent" in panel.shown:
        paths["agent"] = [run.state]
    note = _remembered(run, panel.remembered) if panel.remembered else ""
    grid = run.features.grid if run.features else world.buckets
    return Snapshot(moment, world, grid, values, "V" if greedy is None else "max Q", greedy, paths, note)


def _remembered(run: Run, name: str) -> str:
    numbers = {key: value.item() for key, value in run.memory.items() if value.size == 1}
    if name not in numbers:
        raise bad_setting("remembered", name, f"the algorithm keeps no such number. {suggest(name, numbers)}")
    return f"its {name.replace('_', ' ')} is {number(numbers[name], 3)}"


def _of_planning(answer: Planned, moment: Moment, panel: Panel) -> Snapshot:
    world = answer.world
    name, values, greedy = _planned(answer, moment)
    assert world.model
    reachable = world.model.reachable
    greedy = greedy & reachable[:, None]
    paths = _paths(world, greedy.astype(float), answer.gamma, panel)
    symbol = "V*" if moment == END and answer.method != EVALUATION else "V"
    return Snapshot(name, world, world.buckets, np.where(reachable, values, np.nan), symbol, greedy, paths)


def _paths(world: World, table: Array | None, gamma: float, panel: Panel) -> dict[str, list[int]]:
    paths = {}
    if "greedy path" in panel.shown and table is not None:
        paths["greedy path"] = greedy_path(world, table)
    if "optimal path" in panel.shown:
        paths["optimal path"] = greedy_path(world, solution(world, Aim(gamma)).q)
    return paths


def _planned(answer: Planned, moment: Moment) -> tuple[str, Array, Array]:
    """A moment's name, its values, and the actions of its policy. Sweeps count from 1, and policies from 0."""
    if moment == END:
        return "converged", answer.v, answer.optimal
    count = int(moment)
    if answer.method == POLICY_ITERATION:
        if count >= len(answer.history):
            raise bad_setting("at", count, f"policy iteration ends with policy {len(answer.history) - 1}.")
        return f"policy {count}", answer.history[count], answer.policies[count] > 0
    if count == 0:
        return "sweep 0", np.zeros_like(answer.v), answer.world.greedy(np.zeros(answer.world.shape)) > 0
    place = min(count, len(answer.history)) - 1  # further sweeps would change nothing
    return f"sweep {count:,}", answer.history[place], answer.policies[place] > 0
