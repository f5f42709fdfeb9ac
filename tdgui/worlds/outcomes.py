"""The outcomes of an action, by name, and one that is chosen by hand."""

import math
from typing import Any, NamedTuple

import numpy as np

from tdgui.errors import InputError, bad_setting, whole_number
from tdgui.worlds.model import Model, Outcomes
from tdgui.worlds.world import World

MOST_SHOWN = 500  # outcomes of one action. Listing more would hold up the window.
MOST_IN_A_MESSAGE = 6


class PossibleOutcome(NamedTuple):
    """One outcome that an action can have."""

    chance: float
    next_state: int
    reward: float
    terminated: bool
    noise: float  # the standard deviation of the reward


def state_name(world: World, state: int) -> str:
    """A state's shortest name: `low`, `7`, or `(1, 2)`."""
    parts = zip(world.buckets.shown, world.buckets.coordinates(state), strict=True)
    labels = [dimension.label(place) for dimension, place in parts]
    return labels[0] if len(labels) == 1 else f"({', '.join(labels)})"


def action_name(world: World, action: int) -> str:
    """An action's shortest name: `left`, or `3` for an action that has only a number."""
    name = world.action_names[action]
    return str(action) if name == f"action {action}" else name


def offered_actions(world: World, state: int) -> list[int]:
    return list(range(world.shape[1])) if world.allowed is None else np.flatnonzero(world.allowed[state]).tolist()


def possible_outcomes(world: World, state: int, action: int) -> list[PossibleOutcome]:
    """An action's outcomes, in the model's order. Identical entries, as at a lake's edge, are merged."""
    model = world.model
    if model is None:
        raise InputError(f"{world.name} has no transition table, so its outcomes cannot be chosen.", "next_state")
    return _merged(model.outcomes(state, action))


def likely_outcomes(model: Model, state: int, action: int, including: int | None) -> list[PossibleOutcome]:
    """An action's outcomes, up to MOST_SHOWN: first any that lead to the state `including`, then the likeliest."""
    outcomes = model.outcomes(state, action)
    if len(outcomes.chance) <= MOST_SHOWN:
        return _merged(outcomes)
    priority = outcomes.chance + (outcomes.next == including)  # adding 1 outranks any chance
    kept = np.sort(np.argpartition(-priority, MOST_SHOWN)[:MOST_SHOWN])
    return _merged(Outcomes(*(part[kept] for part in outcomes)))


def _merged(outcomes: Outcomes) -> list[PossibleOutcome]:
    chances: dict[tuple[int, float, bool, float], float] = {}
    for chance, *outcome in zip(*(part.tolist() for part in outcomes), strict=True):
        chances[tuple(outcome)] = chances.get(tuple(outcome), 0.0) + chance
    return [PossibleOutcome(chance, *outcome) for outcome, chance in chances.items()]


class WantedOutcome(NamedTuple):
    """The outcome that a user asks a step to have. A part that is None can be anything."""

    next_state: Any = None  # a row, a name, or its parts, such as (row, column)
    reward: float | None = None
    terminated: bool | None = None

    @property
    def is_given(self) -> bool:
        return any(part is not None for part in self)

    def among(self, world: World, outcomes: list[PossibleOutcome]) -> list[PossibleOutcome]:
        """The outcomes that fit. Any reward fits one whose reward is noisy."""
        if self.next_state is not None:
            row = self._row(world, outcomes)
            outcomes = [each for each in outcomes if each.next_state == row]
        if self.terminated is not None:
            outcomes = [each for each in outcomes if each.terminated == self.terminated]
        if self.reward is None:
            return outcomes
        if not isinstance(self.reward, int | float | np.number) or not np.isfinite(self.reward):
            raise bad_setting("reward", self.reward, "it should be a finite number.")
        exact = [each for each in outcomes if each.reward == self.reward]
        close = [each for each in outcomes if math.isclose(each.reward, self.reward, rel_tol=1e-6)]
        return exact or close or [each for each in outcomes if each.noise]

    def _row(self, world: World, outcomes: list[PossibleOutcome]) -> int | None:
        if isinstance(self.next_state, str):
            rows = [each.next_state for each in outcomes]
            named = {world.buckets.name(row): row for row in rows} | {state_name(world, row): row for row in rows}
            return named.get(self.next_state)
        if isinstance(self.next_state, tuple | list):
            wanted = tuple(self.next_state)
            return next((each.next_state for each in outcomes if _parts(world, each.next_state) == wanted), None)
        return whole_number("next_state", self.next_state, world.shape[0] - 1)

    def __str__(self) -> str:
        return ", ".join(f"{name} = {value!r}" for name, value in self._asdict().items() if value is not None)


def action_for(world: World, state: int, wanted: WantedOutcome) -> int:
    """The one action that can have this outcome."""
    offered = offered_actions(world, state)
    fitting = [action for action in offered if wanted.among(world, possible_outcomes(world, state, action))]
    if len(fitting) == 1:
        return fitting[0]
    names = ", ".join(world.action_names[action] for action in fitting)
    reason = f"several actions can give that ({names}). Say which." if fitting else "no action can give that."
    raise InputError(f"{wanted}: in state {state_name(world, state)}, {reason}", "next_state")


def outcome_for(world: World, state: int, action: int, wanted: WantedOutcome) -> PossibleOutcome:
    """The one outcome that fits."""
    outcomes = possible_outcomes(world, state, action)
    fitting = wanted.among(world, outcomes)
    if len(fitting) == 1:
        return fitting[0]
    cause = f"{world.action_names[action]} in state {state_name(world, state)}"
    if not fitting:
        raise InputError(f"{wanted}: {cause} cannot give that. It leads to {_listed(world, outcomes)}.", "next_state")
    differing = [name for name in WantedOutcome._fields if len({getattr(each, name) for each in fitting}) > 1]
    if not differing:  # they differ only in their noise
        return fitting[0]
    raise InputError(f"{wanted}: {cause} can give {_listed(world, fitting)}. Give {differing[0]} too.", differing[0])


def _parts(world: World, state: int) -> tuple[float, ...]:
    places = zip(world.buckets.shown, world.buckets.coordinates(state), strict=True)
    return tuple(dimension.low + place for dimension, place in places)


def _listed(world: World, outcomes: list[PossibleOutcome]) -> str:
    texts = []
    for outcome in sorted(outcomes, key=lambda each: -each.chance)[:MOST_IN_A_MESSAGE]:
        ending = ", terminated" if outcome.terminated else ""
        texts.append(f"{state_name(world, outcome.next_state)} (reward {outcome.reward:g}{ending})")
    if len(outcomes) > MOST_IN_A_MESSAGE:
        texts.append(f"one of {len(outcomes) - MOST_IN_A_MESSAGE:,} others")
    return " or ".join(texts)
