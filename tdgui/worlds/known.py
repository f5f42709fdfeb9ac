"""What tdgui knows about particular Gymnasium tasks: names, good buckets, and compiled physics."""

from dataclasses import dataclass
from types import ModuleType

from tdgui.worlds import acrobot, blackjack, cartpole, mountaincar
from tdgui.worlds.buckets import Dimension


@dataclass(frozen=True)
class Known:
    actions: tuple[str, ...]
    dimensions: tuple[Dimension, ...] = ()
    physics: ModuleType | None = None
    physics_options: tuple[str, ...] = ()  # the attributes of the environment that `physics.step` reads


DEPOTS = ("red", "green", "yellow", "blue")

# By the name of the environment's class, less "Env".
KNOWN = {
    "FrozenLake": Known(("left", "down", "right", "up")),
    "CliffWalking": Known(("up", "right", "down", "left")),
    "Taxi": Known(
        ("south", "north", "east", "west", "pick up", "drop off"),
        (
            Dimension("row", 5),
            Dimension("column", 5),
            Dimension("passenger", 5, labels=(*DEPOTS, "aboard")),
            Dimension("destination", 4, labels=DEPOTS),
        ),
    ),
    "Blackjack": Known(
        ("stick", "hit"),
        (Dimension("sum", 32), Dimension("dealer", 11), Dimension("usable ace", 2, labels=("no", "yes"))),
        blackjack,
        ("sab", "natural"),
    ),
    "CartPole": Known(
        ("push left", "push right"),
        (
            Dimension("position", 3, -2.4, 2.4),
            Dimension("velocity", 3, -1.5, 1.5),
            Dimension("angle", 8, -0.21, 0.21),
            Dimension("angular velocity", 12, -1.5, 1.5),
        ),
        cartpole,
        ("_sutton_barto_reward",),
    ),
    "MountainCar": Known(
        ("push left", "coast", "push right"),
        (Dimension("position", 20, -1.2, 0.6), Dimension("velocity", 20, -0.07, 0.07)),
        mountaincar,
        ("goal_velocity",),
    ),
    "Acrobot": Known(
        ("torque back", "no torque", "torque forward"),
        (
            Dimension("cos upper", 3, -1, 1),
            Dimension("sin upper", 3, -1, 1),
            Dimension("cos lower", 3, -1, 1),
            Dimension("sin lower", 3, -1, 1),
            Dimension("upper speed", 8, -5, 5),
            Dimension("lower speed", 8, -10, 10),
        ),
        acrobot,
    ),
}

# The tasks that run compiled, as the window and `tdgui list` offer them.
TASKS = {
    "FrozenLake-v1": "Cross a slippery 4x4 lake without falling in",
    "FrozenLake8x8-v1": "The same on an 8x8 lake",
    "CliffWalking-v1": "Walk along a cliff's edge at −1 a step",
    "CliffWalkingSlippery-v1": "The cliff, with moves that slip",
    "Taxi-v4": "Fetch a passenger and drive them to their stop",
    "Blackjack-v1": "Hit or stick against the dealer",
    "CartPole-v1": "Balance a pole on a cart for 500 steps",
    "MountainCar-v0": "Rock a weak car up a hill",
    "Acrobot-v1": "Swing a two-link arm above a line",
    "tdgui/CheeseMaze-v0": "Find the cheese between two traps",
    "tdgui/DynaMaze-v0": "The maze of Sutton and Barto's Example 8.1",
    "tdgui/Windy-v0": "The windy gridworld of Example 6.5",
    "tdgui/RandomWalk-v0": "The random walk of Example 6.2",
    "tdgui/MaximizationBias-v0": "The noisy gamble of Example 6.7",
    "tdgui/Grid-v0": "A grid of your own",
}
