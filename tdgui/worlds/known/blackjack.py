"""Gymnasium's Blackjack."""

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.settings.model import option
from tdgui.worlds.blackjack_model import SHAPE, blackjack_model
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.functional.description import described
from tdgui.worlds.functional.reading import shipped
from tdgui.worlds.listing import GAMES, Listing
from tdgui.worlds.options import Options
from tdgui.worlds.task import FixedMap, Shot

DIMENSIONS = (Dimension("sum", 32), Dimension("dealer", 11), Dimension("usable ace", 2, labels=("no", "yes")))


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
    counts = [dimension.count for dimension in DIMENSIONS]
    rows = np.arange(np.prod(counts)).reshape(counts)[sums][:, dealer]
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


TASK = described(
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
