"""Gymnasium's Blackjack, with its exact model: an endless deck, and a dealer who sticks on 17."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.settings.model import option
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.functional.description import describe_task
from tdgui.worlds.functional.reading import shipped
from tdgui.worlds.listing import GAMES, Listing
from tdgui.worlds.model import Model
from tdgui.worlds.options import Options
from tdgui.worlds.task import FixedMap, Shot

DIMENSIONS = (Dimension("sum", 32), Dimension("dealer", 11), Dimension("usable ace", 2, labels=("no", "yes")))
SHAPE = tuple(dimension.count for dimension in DIMENSIONS)
CARDS = dict.fromkeys(range(1, 10), 1 / 13) | {10: 4 / 13}  # with their chances
STICK, HIT = range(2)


class Hand(NamedTuple):
    total: int = 0
    is_soft: bool = False  # whether an ace counts as 11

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


def natural_bonus(dealer: Hand, sab: bool, natural: bool) -> float:
    """How much more a natural earns, on average, than a soft 21 that was drawn to."""
    tie_chance = dealer_totals(dealer)[21]
    if sab:  # a natural beats a dealer who draws to 21, and ties only with another natural
        dealer_natural_chance = sum(chance for card, chance in CARDS.items() if dealer.plus(card).total == 21)
        return tie_chance - dealer_natural_chance
    return 0.5 * (1 - tie_chance) if natural else 0.0  # a win pays 1.5 in place of 1


def blackjack_model(sab: bool, natural: bool) -> Model:
    """A natural shares its row with a soft 21 that was drawn to. Its extra reward is the model's opening bonus."""
    start = np.zeros(np.prod(SHAPE))
    bonus = np.zeros((len(start), 2))
    # The chance of each (state, action, next state, reward, terminated).
    outcomes: defaultdict[tuple[int, int, int, int, bool], float] = defaultdict(float)
    hands = [Hand(total) for total in range(4, 22)] + [Hand(total, is_soft=True) for total in range(12, 22)]
    for showing, showing_chance in CARDS.items():
        dealer = Hand().plus(showing)
        for first, second in product(CARDS, CARDS):
            dealt = Hand().plus(first).plus(second)
            start[dealt.row(showing)] += showing_chance * CARDS[first] * CARDS[second]
        for hand in hands:
            state = hand.row(showing)
            for total, chance in dealer_totals(dealer).items():
                reward = 1 if total > 21 else int(np.sign(hand.total - total))
                outcomes[state, STICK, state, reward, True] += chance
            for card, chance in CARDS.items():
                after = hand.plus(card)
                is_bust = after.total > 21
                reward = -1 if is_bust else 0
                outcomes[state, HIT, after.row(showing), reward, is_bust] += chance
        bonus[Hand(21, is_soft=True).row(showing), STICK] = natural_bonus(dealer, sab, natural)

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


class BlackjackOptions(Options):
    sab: bool = option(True, "Natural wins", "Sutton and Barto's rule: a natural wins unless the dealer has one too.")
    natural: bool = option(False, "Natural bonus", "Without that rule, a winning natural pays 1.5.")


def picture(shot: Shot) -> Array:
    env = shot.env()
    total, showing, is_soft = map(int, np.unravel_index(shot.state, SHAPE))
    points = total - 10 * is_soft
    showing = max(showing, 1)
    env.player = [1, points - 1] if is_soft else [points, 0]
    env.dealer = [showing, 0]
    env.dealer_top_card_value_str = {1: "A", 10: "K"}.get(showing, str(showing))
    frame: Array = env.render()
    return frame


def strategy_chart() -> FixedMap:
    """Hard hands beside soft ones, against the dealer's 2 to ace."""
    sums = np.arange(21, 7, -1)
    dealer = [*range(2, 11), 1]
    rows = np.arange(np.prod(SHAPE)).reshape(SHAPE)[sums][:, dealer]
    hard = rows[..., 0]
    soft = np.where(sums[:, None] < 12, -1, rows[..., 1])
    gap = np.full((len(sums), 1), -1)
    cards = [*map(str, range(2, 11)), "A"]
    return FixedMap(
        np.hstack([hard, gap, soft]),
        "dealer shows (left: no usable ace; right: usable ace)",
        "your sum",
        [*cards, "", *cards],
        [str(total) for total in sums],
    )


TASK = describe_task(
    shipped("blackjack"),
    name="Blackjack",
    ids={"Blackjack-v1": Listing("Blackjack", "Hit or stick against the dealer", GAMES)},
    dimensions=DIMENSIONS,
    options=BlackjackOptions,
    option_attributes=("sab", "natural"),
    model=lambda env: blackjack_model(env.sab, env.natural),
    picture=picture,
    fixed_map=strategy_chart(),
    first_layer="policy",
)
