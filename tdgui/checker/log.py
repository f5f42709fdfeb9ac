"""Replaying someone's transitions through our loop, to find the first update in which they differ."""

from dataclasses import dataclass, replace
from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from tdgui.errors import bad_setting
from tdgui.files.transitions import Logged
from tdgui.learning.registry import algorithm_for, title
from tdgui.learning.state import NEVER
from tdgui.learning.step import Step
from tdgui.run.explanation import as_text
from tdgui.run.start import Start
from tdgui.settings import Settings
from tdgui.worlds.catalogue import make_world
from tdgui.worlds.world import World


@dataclass(frozen=True)
class LogReport:
    updates: int  # that agree
    line: int | None = None  # of the first that does not
    theirs: float | None = None
    ours: float | None = None
    explanation: str = ""

    def data(self) -> dict[str, Any]:
        first = {"line": self.line, "theirs": self.theirs, "ours": self.ours, "explanation": self.explanation}
        return {"updates_agreeing": self.updates, "first_difference": first if self.line else None}

    def __str__(self) -> str:
        if self.line is None:
            return f"All {self.updates:,} updates agree with ours."
        return (
            f"The first {self.updates:,} updates agree. Line {self.line} has Q = {self.theirs:.8g}, "
            f"where we get {self.ours:.8g}.\n{self.explanation}"
        )


class Script(gymnasium.Env[Any, Any]):
    """An environment that does what the log says happened."""

    def __init__(self, world: World, first: Logged) -> None:
        self.observation_space, self.action_space = Discrete(world.shape[0]), Discrete(world.shape[1])
        self.allowed, self.now = world.allowed, first

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        return self.now.state, self._info(self.now.state)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        now = self.now
        return (now.next_state, now.reward, bool(now.terminated), bool(now.truncated), self._info(now.next_state))

    def _info(self, state: int) -> dict[str, Any]:
        return {} if self.allowed is None else {"action_mask": self.allowed[state]}


def check_log(log: list[Logged], start: Start) -> LogReport:
    settings, world = start.settings, start.world
    algorithm = algorithm_for(settings)
    if any(map(algorithm.asks, ("episode", "rng", "model"))):
        raise bad_setting("algorithm", algorithm.name, "a log can check only updates that neither wait nor draw lots.")
    script = Script(world, log[0])
    scripted = make_world(Settings(max_steps=10**9, action_mask=world.allowed is not None), script)
    learners = replace(start, world=scripted).learners([0])
    for i, (entry, following) in enumerate(zip(log, [*log[1:], None], strict=True)):
        script.now = entry = _with_ending(entry, following, world)
        column, next_action = entry.action if start.policy is None else 0, entry.next_action
        if next_action is None and following and not (entry.terminated or entry.truncated):
            next_action = following.action
        if next_action is None:  # the log does not say, so take the A′ that best explains their number
            q, alpha = learners.q[0], max(float(learners.now.alpha), 1e-12)
            target = q[entry.state, column] + (entry.q - q[entry.state, column]) / alpha
            next_action = int(abs(entry.reward + settings.gamma * q[entry.next_state] - target).argmin())
        learners.advance(i + 1, explain=(i + 1, NEVER), action=entry.action, next_action=next_action)
        ours, step = float(learners.q[0, entry.state, column]), learners.last_step
        if step and abs(ours - entry.q) > entry.rounding:
            explanation = f"{as_text(step, settings, world)}\n{_likely_mistake(step, entry, settings)}"
            return LogReport(i, entry.line, entry.q, ours, explanation)
    return LogReport(len(log))


def _with_ending(entry: Logged, following: Logged | None, world: World) -> Logged:
    """Fills in how the episode ended, from `done`, the task's model and where the next line starts."""
    breaks = following is not None and (following.state != entry.next_state or following.episode != entry.episode)
    terminated = entry.terminated
    if terminated is None and (model := world.model) is not None:
        happened = model.next[entry.state, entry.action] == entry.next_state
        terminated = bool(model.terminated[entry.state, entry.action][happened].any()) if happened.any() else None
    if terminated is None:
        terminated = bool(entry.done or (breaks and entry.done is None)) and not entry.truncated
    return entry._replace(terminated=terminated, truncated=bool(entry.truncated or entry.done or breaks))


def _likely_mistake(step: Step, entry: Logged, settings: Settings) -> str:
    before, alpha, reward, gamma = step.before or 0.0, step.alpha or 0.0, step.reward, settings.gamma
    suspects = {f"uses the target of {title(rule)}": target for rule, target in step.targets.items()}
    if step.terminated:
        for worth in (step.next_values.max(), step.next_values[step.sampled_action]):
            suspects[f"bootstraps from a terminal state, adding γ × {worth:.6g}"] = reward + gamma * worth
    else:
        suspects["drops the bootstrap" + " at a time limit, where it should be kept" * step.truncated] = reward
        bootstrap = ((step.target or 0.0) - reward) / (gamma or 1)
        suspects["leaves out γ"] = reward + bootstrap
        suspects["discounts the reward too"] = gamma * (reward + bootstrap)
        suspects["bootstraps from S, not S′"] = reward + gamma * step.values.max()
        suspects["uses argmax where it needs max"] = reward + gamma * float(step.next_values.argmax())
    suspects["does not subtract the old Q(S,A) from the target"] = (step.target or 0.0) + before
    for mistake, target in suspects.items():
        if abs(before + alpha * (target - before) - entry.q) <= entry.rounding:
            return f"Your number is what comes out if the update {mistake}."
    if step.td_error and 0 < (implied := (entry.q - before) / step.td_error) <= 1:
        return f"Your number is what comes out with α = {implied:.4g}. Check α and γ."
    return "Check that the stated α, γ, ε and initial Q are the ones that your code used."
