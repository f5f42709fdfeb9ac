"""Gymnasium's CartPole."""

import math

from tdgui.settings.model import option
from tdgui.worlds.camera import rendered_in_pose
from tdgui.worlds.functional.description import described
from tdgui.worlds.functional.reading import shipped
from tdgui.worlds.listing import CONTINUOUS, Listing
from tdgui.worlds.options import Options


class CartPoleOptions(Options):
    sutton_barto_reward: bool = option(False, "−1 for a fall", "0 a step and −1 for a fall, not 1 a step.")


TASK = described(
    shipped("cartpole"),
    name="CartPole",
    ids={"CartPole-v1": Listing("CartPole", "Balance a pole on a cart for 500 steps", CONTINUOUS)},
    # The speeds have no bounds, so people choose their own.
    usual_limits=((2.4, 4, 0.2095, 4), (4.8, 4, 0.418, 4), (2.4, 3, 0.5, 2), (4.8, 0.5, 0.418, math.radians(50))),
    options=CartPoleOptions,
    option_attributes=("_sutton_barto_reward",),
    picture=rendered_in_pose,
)
