"""Blackjack that always starts with an ace and a 2 against the dealer's 2, as in Sutton and Barto's Example 5.4.

A state is the player's points, with aces as 1. `policy` is the one that the example evaluates.
"""

from gymnasium.spaces import Discrete, Tuple

STICK = 0
HIT = 1
SHOWING = 2  # the dealer's card

observation_space = Tuple((Discrete(32), Discrete(11), Discrete(2)))
observation_names = ["sum", "dealer", "usable ace"]
action_space = Discrete(2)
action_names = ["stick", "hit"]


def reset():
    return 3


def observe(state):
    usable_ace = state <= 11
    return state + 10 * usable_ace, SHOWING, usable_ace


def step(state, action, rng):
    if action == HIT:
        state += min(rng.integers(1, 14), 10)
        return state, -1.0 if state > 21 else 0.0, state > 21
    mine = observe(state)[0]
    dealers = dealers_total(rng)
    if dealers > 21 or mine > dealers:
        return state, 1.0, True
    return state, 0.0 if mine == dealers else -1.0, True


def dealers_total(rng):
    points = SHOWING
    total = SHOWING
    has_ace = False
    while total < 17:
        card = min(rng.integers(1, 14), 10)
        points += card
        has_ace = has_ace or card == 1
        total = points + 10 if has_ace and points <= 11 else points
    return total


def policy(observation):
    total, _, _ = observation
    return STICK if total >= 20 else HIT
