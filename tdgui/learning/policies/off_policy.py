"""The two policies of a run: the behaviour, which acts, and the target, which is learned about.

Usually they are one. Either may be a fixed table or a function, and the target may instead go by Q.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from tdgui.compiled.jit import inline, inline_once
from tdgui.compiled.lanes import Span
from tdgui.errors import InputError
from tdgui.learning.loop.agent import TARGET_ROW, Agent
from tdgui.learning.loop.state import BEHAVIOUR_FAILED, NOT_COVERED, RUNNING, TARGET_FAILED
from tdgui.learning.policies.asked_policy import ask
from tdgui.learning.policies.exploration import EXPLORATIONS
from tdgui.learning.structures.active import named
from tdgui.learning.structures.linear import seen
from tdgui.worlds.world import World

FIXED = "chances"  # the kind of exploration that follows a table of probabilities


class Policies(NamedTuple):
    """What a loop is compiled for, of its policies."""

    behaviour: str  # one of EXPLORATIONS
    target: str = ""  # likewise, if it is another policy
    asks_behaviour: bool = False  # whether that is a function which is asked at each step
    asks_target: bool = False


class Looks(NamedTuple):
    """Each fills a row of the choices for the latest state."""

    at_behaviour: Callable[..., Any]  # (agent, world, state, row) -> its values, room for its chances, and ε
    at_target: Callable[..., None]  # (agent, world, state, row)


@cache
def looks_of(policies: Policies, observe: Any) -> Looks:
    """Each `if` on one of the constants below is settled when the loop is compiled."""
    probabilities = EXPLORATIONS[policies.target or policies.behaviour].probabilities
    asks_behaviour = policies.asks_behaviour
    asks_target = policies.asks_target
    has_a_target = bool(policies.target)
    target_is_fixed = policies.target == FIXED

    @inline_once
    def at_behaviour(agent: Agent, world: Any, state: int, row: int) -> tuple[Span, Span, float]:
        values, chances = agent.choice(row)
        now = agent.now
        latest = named(agent.features, state, now.t + now.taken)
        for action in range(len(values)):
            values[action] = agent.acting.stored(latest, action) if agent.acting.offers(latest, action) else -math.inf
        if asks_behaviour and not (now.taken and now.terminated):
            if not ask(agent.plan.behaviour, observe(world, now), agent.answers, values):
                now.status = BEHAVIOUR_FAILED
            _mask(agent, latest, values)
        exploration = agent.exploration_in(state)
        if agent.alone:
            chances[len(chances)] = exploration
        return values, chances, exploration

    @inline_once
    def at_target(agent: Agent, world: Any, state: int, row: int) -> None:
        if not has_a_target:
            values, chances, exploration = at_behaviour(agent, world, state, row)
            probabilities(values, agent.visits_in(state), exploration, chances)
            return
        values, chances = agent.choice(row)
        now = agent.now
        latest = named(agent.features, state, now.t + now.taken)
        for action in range(len(values)):
            if target_is_fixed:
                values[action] = agent.target[state * len(values) + action]
            else:
                values[action] = seen(agent.learned, agent.features, False, False).stored(latest, action)
        if asks_target and now.status == RUNNING and not (now.taken and now.terminated):  # noqa: SIM102
            if not ask(agent.plan.target, observe(world, now), agent.answers, values):
                now.status = TARGET_FAILED
        _mask(agent, latest, values)
        probabilities(values, agent.visits_in(state), agent.exploration_in(state), chances)

    return Looks(at_behaviour, at_target)


@inline
def _mask(agent: Agent, state: int, values: Span) -> None:
    for action in range(len(values)):
        if not agent.acting.offers(state, action):
            values[action] = -math.inf


@inline
def check_covered(agent: Agent) -> None:
    """Stops the run if, in the present state, the target may take an action that the behaviour never takes."""
    now = agent.now
    wanted = agent.choice(TARGET_ROW)[1]
    taken = agent.choice(now.steps & 1)[1]
    for action in range(len(wanted)):
        if wanted[action] > 0 and taken[action] == 0 and now.status == RUNNING:
            now.status = NOT_COVERED
            now.action = action


def not_covered(world: World, state: int, action: int) -> InputError:
    return InputError(
        f"behaviour: it never takes {world.action_names[action]} in state {state} ({world.buckets.name(state)}), but "
        "the target policy may. Nothing can be learned of an action that is never taken, so give it some chance.",
        "behaviour",
    )
