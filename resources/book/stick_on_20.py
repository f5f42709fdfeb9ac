"""The Blackjack policy of Sutton and Barto's Example 5.1."""

STICK = 0
HIT = 1


def policy(observation):
    total, _, _ = observation
    return STICK if total >= 20 else HIT
