"""Hit or stick against a dealer who sticks on 17, with an endless deck, as in Gymnasium's Blackjack.

A state is the player's points with aces as 1, whether there is an ace, the count of cards, and the dealer's two cards.
"""

from gymnasium.spaces import Discrete, Tuple

HIT = 1

observation_space = Tuple((Discrete(32), Discrete(11), Discrete(2)))
observation_names = ["sum", "dealer", "usable ace"]
action_space = Discrete(2)
action_names = ["stick", "hit"]


def reset(rng):
    showing = card(rng)
    hidden = card(rng)
    first = card(rng)
    second = card(rng)
    has_ace = first == 1 or second == 1
    return first + second, has_ace, 2, showing, hidden


def observe(state):
    points, has_ace, _, showing, _ = state
    hand = total(points, has_ace)
    has_usable_ace = hand > points
    return hand, showing, has_usable_ace


def step(state, action, rng, sab=True, natural=False):
    points, has_ace, cards, showing, hidden = state
    if action == HIT:
        dealt = card(rng)
        is_bust = points + dealt > 21
        next_state = points + dealt, has_ace or dealt == 1, cards + 1, showing, hidden
        return next_state, -1.0 if is_bust else 0.0, is_bust

    mine = total(points, has_ace)
    dealer = dealers_total(showing, hidden, rng)
    if dealer > 21 or mine > dealer:
        reward = 1.0
    elif mine == dealer:
        reward = 0.0
    else:
        reward = -1.0
    if mine == 21 and cards == 2:  # a natural
        dealer_has_natural = total(showing + hidden, showing == 1 or hidden == 1) == 21
        if sab and not dealer_has_natural:  # Sutton and Barto's rule
            reward = 1.0
        elif not sab and natural and reward == 1.0:
            reward = 1.5
    return state, reward, True


def dealers_total(showing, hidden, rng):
    points = showing + hidden
    has_ace = showing == 1 or hidden == 1
    while total(points, has_ace) < 17:
        dealt = card(rng)
        points += dealt
        has_ace = has_ace or dealt == 1
    return total(points, has_ace)


def card(rng):
    return min(rng.integers(1, 14), 10)


def total(points, has_ace):
    return points + 10 if has_ace and points <= 11 else points
