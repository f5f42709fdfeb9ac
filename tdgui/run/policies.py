"""The tables that `policy` and `behaviour` stand for, and whether the one can be learned from the other."""

from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import CodeError, InputError, suggest
from tdgui.exact import paths
from tdgui.exact.solving import Aim, solution
from tdgui.features.functions import ObservationFunction, function_of
from tdgui.files.fitting import as_array, fit
from tdgui.files.tables import open_table
from tdgui.functions.linking import UNREPEATABLE
from tdgui.learning.policies.asked_policy import ROUNDING, chances_from
from tdgui.learning.policies.off_policy import not_covered
from tdgui.settings import Settings
from tdgui.settings.functions import OwnFunction
from tdgui.settings.policies import ALWAYS, OPTIMAL, names_a_table_file
from tdgui.worlds.spaces import observation_from
from tdgui.worlds.world import World

ASKED_AGAIN = 200  # times, to see that a function keeps to its answers
DRAWS = "it draws its action at random, so its probabilities cannot be known. Return a probability for each action"


def policy_table(name: str, settings: Settings, world: World) -> Array:
    """A table of probabilities, or one whose greedy policy is meant."""
    given = getattr(settings, name)
    if isinstance(given, OwnFunction):
        return _answers(function_of(given, name), world)
    if isinstance(given, list):
        return _from_list(given, world)
    if names_a_table_file(given):
        return open_table(given).table(world, None)
    if given.lower() == OPTIMAL:
        if world.model is None:
            raise InputError("this task has no complete model, so its optimal policy is not known.")
        return solution(world, Aim(settings.gamma), everywhere=True).optimal.astype(float)
    table = np.zeros(world.shape)  # where every action ties, the policy is random
    if given.lower().startswith(ALWAYS):
        table[:, _column(given[len(ALWAYS) :].strip(), world)] = 1
    return table


def _column(action: str, world: World) -> int:
    names = world.action_names
    if action in names:
        return names.index(action)
    if action.isdecimal() and int(action) < len(names):
        return int(action)
    raise InputError(f"this task has no action {action!r}. {suggest(action, names)}")


def _from_list(given: list[Any], world: World) -> Array:
    """A whole table, an action for each state, or the same probabilities in every state."""
    states, actions = world.shape
    numbers = as_array(given)
    if numbers.shape == (states,) and actions > 1 and np.isin(numbers, np.arange(actions)).all():
        return np.asarray(numbers[:, None] == np.arange(actions), float)
    if numbers.shape == (actions,) and states > 1:
        if (numbers < 0).any() or not abs(numbers.sum() - 1) <= ROUNDING:
            raise InputError(f"one row stands for every state, so it should be probabilities that sum to 1: {given}.")
        return np.tile(numbers / numbers.sum(), (states, 1))
    return fit(given, world)


def _answers(function: ObservationFunction, world: World) -> Array:
    """What a function gives in each state. A bucket has the answer at its centre, though the agent asks afresh."""
    table = np.zeros(world.shape)
    centres = world.buckets.centres()
    for state, values in enumerate(centres):
        try:
            table[state] = chances_from(function, world, values)
        except CodeError as error:
            if world.model is None or world.model.reachable[state]:  # it need not know the states that never occur
                error.args = (str(error).replace(UNREPEATABLE, DRAWS),)
                raise
    answered = np.flatnonzero(table.any(axis=1))
    # Ask again to catch a function that draws at random. Its text cannot always be read for that.
    for state in answered[np.linspace(0, len(answered) - 1, ASKED_AGAIN).astype(int)]:
        if (chances_from(function, world, centres[state]) != table[state]).any():
            raise function.error(function.fault(DRAWS), observation_from(world.space, centres[state]))
    return table


def check_coverage(world: World, policy: Array | None, behaviour: Array) -> None:
    """Refuses a behaviour policy that never takes an action which the target policy may take.

    Without a model it is not known which states occur, so the loop checks each one as it comes to it.
    """
    model = world.model
    if model is None:
        return
    taken = world.chances(behaviour) > 0
    wanted = world.chances(np.zeros(world.shape) if policy is None else policy) > 0
    starts = world.training_starts(model)
    visited = paths.reached_from(model, taken, starts)
    uncovered = wanted & ~taken & visited[:, None]
    if uncovered.any():
        state, action = np.argwhere(uncovered)[0].tolist()
        raise not_covered(world, state, action)
