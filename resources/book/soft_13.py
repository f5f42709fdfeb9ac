"""Blackjack that always starts with an ace and a 2 against the dealer's 2, as in Sutton and Barto's Example 5.4.

`policy` is the one that the example evaluates: it sticks only on 20 or 21.
"""

from tdgui.tasks import blackjack
from tdgui.tasks.blackjack import card, observe, step  # noqa: F401  (the rules are Blackjack's)

STICK = 0
HIT = 1

observation_space = blackjack.observation_space
observation_names = blackjack.observation_names
action_space = blackjack.action_space
action_names = blackjack.action_names


def reset(rng):
    """The player's points with the ace as 1, that there is an ace, the count of cards, and the dealer's two cards."""
    return 3, True, 2, 2, card(rng)


def policy(observation):
    total, _, _ = observation
    return STICK if total >= 20 else HIT
