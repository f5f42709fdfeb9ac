"""What a frame reads from a run: where its agent is, its present α and ε, its tables and its rewards."""

from contextlib import suppress

import numpy as np

from tdgui.charts.study_notes import counted
from tdgui.compiled.jit import Array, Record
from tdgui.errors import CodeError, EnvError, InputError
from tdgui.learning.explaining.step import Step
from tdgui.learning.learners import Learners
from tdgui.learning.loop.rewards import RewardCurve, marked_steps
from tdgui.run import Run
from tdgui.run.formulas import number
from tdgui.settings.model import DEFAULT_EPISODES
from tdgui.settings.schedules import Visits
from tdgui.workspace.frame import Scene

MOST_TABLES_SHOWN = 8  # of each list of tables that an algorithm keeps


def scene_of(agent: Learners, at_next_start: bool, is_watched: bool) -> Scene:
    """Where the agent is, with a caption. A watched agent is one that plays the greedy policy."""
    now = agent.cursors.copy()[0]
    step = agent.last_step
    if now.steps == 0 or at_next_start:
        now = _start_of(agent)
        step = None
    short_caption = f"step {now.t:,}"
    outcome = f"return {number(now.total)}"
    has_ended = bool(now.over and now.t) and not agent.world.continuing
    if is_watched:
        short_caption = f"greedy policy, not learning: {short_caption}"
        if has_ended:
            outcome += ", ended"
    elif has_ended:  # it explored, so its return is not the greedy path's
        short_caption = f"last training episode: {counted(int(now.t), 'step')}"
    caption = f"{short_caption}, {outcome}"
    world = agent.world
    return Scene(int(now.state), now.pose, world.observation(now), world.photograph(), step, caption, short_caption)


def _start_of(agent: Learners) -> Record:
    """The cursor at the next start. If the loop is not compiled yet, or a reset fails, a likely start will do."""
    if agent.compiled:
        with suppress(EnvError, InputError):  # the first step will say so
            return agent.upcoming()
    now = agent.cursors.copy()[0]
    agent.world.guess_start(now)
    return now


def horizon_of(run: Run) -> int:
    """The episodes of a linear schedule that does not state them: the budget that the run began with."""
    return run.timeline.start.settings.episode_budget or DEFAULT_EPISODES


def alpha_of(run: Run, step: Step | None) -> float | None:
    """The present α. If it goes by visits, it is known only for a step."""
    if not isinstance(run.settings.alpha, Visits):
        return float(run.learners.now.alpha)
    return step.alpha if step else None


def exploration_of(run: Run, step: Step | None) -> float | None:
    """The present ε, temperature or c. If it goes by visits, it is known only for a step."""
    settings = run.settings
    schedule = {"epsilon-greedy": settings.epsilon, "softmax": settings.temperature}.get(settings.exploration)
    if not isinstance(schedule, Visits):
        return float(run.learners.now.exploration)
    return step.exploration if step else None


def recorded_rewards(run: Run) -> RewardCurve:
    """A run that has gone back has the rest of its curve in the checkpoint at its record's end."""
    end = run.timeline.checkpoints.end
    if end and end.steps > run.steps:
        steps = marked_steps(end.steps)
        totals = end.arrays.get("reward_totals", ())
        if np.shape(totals) == steps.shape:
            return RewardCurve(steps, np.asarray(totals))
    return run.reward_curve


def table_of(run: Run, weights: Array) -> Array:
    if run.features is None:
        return weights
    try:
        return run.features.by_row(weights)
    except CodeError:  # a user's function may fail in the middle of a bucket that the agent never comes to
        return np.full((run.world.shape[0], weights.shape[1]), np.nan)


def tables_in(memory: dict[str, Array]) -> dict[str, Array]:
    tables = {}
    for name, part in memory.items():
        if np.ndim(part) == 2:
            tables[name] = part
        elif np.ndim(part) == 3:
            tables |= {f"{name}[{place}]": table for place, table in enumerate(part[:MOST_TABLES_SHOWN])}
    return tables
