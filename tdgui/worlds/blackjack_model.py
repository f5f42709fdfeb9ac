"""The exact model of Gymnasium's Blackjack: an endless deck, and a dealer who sticks on 17."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from tdgui.worlds.model import Model

CARDS = dict.fromkeys(range(1, 10), 1 / 13) | {10: 4 / 13}  # with their chances
SHAPE = 32, 11, 2  # of an observation: the sum, the dealer's card, and whether an ace counts as 11
STICK, HIT = range(2)


class Hand(NamedTuple):
    total: int = 0
    is_soft: bool = False

    def plus(self, card: int) -> "Hand":
        points = self.total - 10 * self.is_soft + card  # with every ace as 1
        is_soft = (self.is_soft or card == 1) and points <= 11
        return Hand(points + 10 * is_soft, is_soft)

    def row(self, showing: int) -> int:
        return int(np.ravel_multi_index((self.total, showing, int(self.is_soft)), SHAPE))


@cache
def dealer_totals(hand: Hand) -> dict[int, float]:
    """The chance of each total on which the dealer ends."""
    if hand.total >= 17:
        return {hand.total: 1.0}
    totals: defaultdict[int, float] = defaultdict(float)
    for card, chance in CARDS.items():
        for total, later in dealer_totals(hand.plus(card)).items():
            totals[total] += chance * later
    return totals


def blackjack_model(sab: bool, natural: bool) -> Model:
    """A soft 21 is one row whether it was dealt or drawn to. What a dealt one earns besides is its opening bonus."""
    start = np.zeros(np.prod(SHAPE))
    bonus = np.zeros((len(start), 2))
    outcomes: defaultdict[tuple[int, int, int, int, bool], float] = defaultdict(float)
    hands = [Hand(total) for total in range(4, 22)] + [Hand(total, True) for total in range(12, 22)]
    for showing, showing_chance in CARDS.items():
        dealer = Hand().plus(showing)
        for first, second in product(CARDS, CARDS):
            start[Hand().plus(first).plus(second).row(showing)] += showing_chance * CARDS[first] * CARDS[second]
        for hand in hands:
            state = hand.row(showing)
            for total, chance in dealer_totals(dealer).items():
                reward = 1 if total > 21 else int(np.sign(hand.total - total))
                outcomes[state, STICK, state, reward, True] += chance
            for card, chance in CARDS.items():
                after = hand.plus(card)
                is_bust = after.total > 21
                outcomes[state, HIT, after.row(showing), -is_bust, is_bust] += chance

        ties = dealer_totals(dealer)[21]
        dealer_naturals = sum(chance for card, chance in CARDS.items() if dealer.plus(card).total == 21)
        bonus[Hand(21, True).row(showing), STICK] = ties - dealer_naturals if sab else natural * 0.5 * (1 - ties)

    states, actions, next_states, rewards, endings = np.array(list(outcomes)).T
    model = Model.from_outcomes(
        start,
        2,
        state=states,
        action=actions,
        next_state=next_states,
        chance=list(outcomes.values()),
        reward=rewards,
        terminated=endings,
    )
    return replace(model, opening_bonus=bonus if bonus.any() else None)
