"""A step in words: why its action was taken, and what was special about it."""

import ast
import math
from pathlib import Path
from typing import Any

import numpy as np

from tdgui.learning.explaining.step import Step
from tdgui.learning.registry import algorithm_for
from tdgui.run.arithmetic import arithmetic, line_text
from tdgui.run.formulas import number
from tdgui.settings import Settings
from tdgui.worlds.known import TASKS
from tdgui.worlds.task import Transition
from tdgui.worlds.world import World


def choice(step: Step, settings: Settings) -> str:
    """Why this action was taken."""
    if step.exploring_start and not step.by_hand:
        return "An exploring start: the state and this action were drawn at random."
    if math.isnan(step.probabilities[step.action]):
        return "Chosen by hand." if step.by_hand else "Picked by the algorithm's own choose function."
    chance = f"{step.probabilities[step.action]:.1%}"
    ties = int((step.values == step.values.max()).sum())
    if step.target_probabilities is not None:
        how = "Chosen by hand. The behaviour" if step.by_hand else "Followed the behaviour, which"
        return f"{how} gave it {chance}. The target policy gives it {step.target_probabilities[step.action]:.1%}."
    if step.by_hand:
        return f"Chosen by hand. The policy gave it {chance}."
    if settings.policy is not None:
        return f"Followed the fixed policy, which gave it {chance}."
    if algorithm_for(settings).declared.chooses:
        return f"Drawn from the algorithm's own policy, which gave it {chance}."
    offered = step.probabilities[step.values > -math.inf]
    if len(offered) == 1:
        return "It is the only action here."
    if len(offered) and offered.min() == offered.max():
        why = "No preference yet" if ties == len(offered) else "Explored"
        return f"{why}: every action had the same chance, {chance}."
    if step.explored:
        return f"Explored: another action looked better. Its chance was {chance}."
    if ties > 1:
        return f"Exploited: one of {ties} actions tied for best. Its chance was {chance}."
    return f"Exploited: the best-looking action. Its chance was {chance}."


def detour(step: Step, world: World) -> str:
    """Why the step went another way than its action meant, as when the ice slips. Empty if it did not."""
    transition = Transition(step.state, step.action, step.reward, step.next_state)
    return world.task.detour(world, transition) if world.task.detour else ""


def remarks(step: Step, settings: Settings, world: World) -> list[str]:
    """What is special about this step."""
    algorithm = algorithm_for(settings)
    found = []
    used = {node.id for statement in step.statements for node in statement.values if isinstance(node, ast.Name)}
    bootstraps = "next_state" in used
    if step.terminated:
        found.append("S′ is terminal" + ("." if bootstraps else ", so the bootstrap is dropped: nothing follows it."))
    elif step.truncated:
        kept = " The bootstrap is kept, because S′ is not terminal." if bootstraps else " S′ is not terminal."
        found.append(f"The time limit cut the episode off.{kept}")
    if step.cell and (earlier := _earlier_state(step, world)):
        action = [world.action_names[each] for each in step.cell[1:]]
        found.append(f"The update shown is for {'; '.join([earlier, *action])}.")
    moved = len(step.moves)
    if step.before is None and algorithm.asks("n_step"):
        found.append(f"No update yet: {step.t + 1} of the {settings.n_step} rewards are in.")
    elif step.before is None and algorithm.asks("episode"):
        found.append(f"No update yet: {algorithm.name} waits for more of the episode.")
    elif step.before is None:
        found.append("This step wrote nothing to the table.")
    elif step.terms is not None:
        changed = step.moves[step.moves["before"] != step.moves["after"]]
        if weights := len(np.unique(changed[["state", "action"]])):
            found.append(f"Weights moved: {weights:,}. Every state that shares one has moved too.")
    elif moved > 1 and not np.isnan(step.moves["trace"]).all():
        found.append("Every value with a trace moved in the same way, in proportion to its trace.")
    elif moved > 1 and algorithm.asks("planning_steps"):
        found.append(f"Then it planned with remembered transitions, for {moved:,} updates in all.")
    elif moved > 1 and len(np.unique(step.moves[["state", "action"]])) > 1:
        found.append(f"This step made {moved:,} updates in all.")
    return found


def task_title(name: str) -> str:
    """A task that is not listed goes by its id, or by its file's name."""
    return TASKS[name].title if name in TASKS else Path(name).name


def observation_name(world: World, observation: Any) -> str:
    pairs = zip(world.buckets.dimensions, observation.tolist(), strict=True)
    return ", ".join(f"{dimension.name} {number(value)}" for dimension, value in pairs)


def state_names(step: Step, world: World) -> tuple[str, str]:
    """The names of S and S′. Features see a continuous state as its observation, and not as its bucket."""
    if step.trail is None:
        return world.buckets.name(step.state), world.buckets.name(step.next_state)
    return observation_name(world, step.trail[-2]), observation_name(world, step.trail[-1])


def _earlier_state(step: Step, world: World) -> str:
    """The name of the state that was updated, if that was not this step's."""
    assert step.cell
    same_action = step.cell[1:] in ((), (step.action,))
    if step.trail is None:
        return "" if step.cell[0] == step.state and same_action else world.buckets.name(step.cell[0])
    if step.observation is None:
        return "a state earlier in the episode"
    is_this_steps = same_action and np.array_equal(step.observation, step.trail[-2])
    return "" if is_this_steps else observation_name(world, step.observation)


def as_text(step: Step, settings: Settings, world: World) -> str:
    names = world.action_names
    state, next_state = state_names(step, world)
    head = f"S = {state}; A = {names[step.action]}; R = {number(step.reward)}; S′ = {next_state}"
    if step.next_action is not None:
        head += f"; A′ = {names[step.next_action]}"
    lines = [head, detour(step, world), *map(line_text, arithmetic(step, world)), *remarks(step, settings, world)]
    return "\n".join(filter(None, lines))
