"""Jack's car rental, Sutton and Barto's Example 4.2."""

import numpy as np
from scipy.special import factorial, pdtrc

from tdgui.compiled.jit import Array
from tdgui.settings.model import option
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.envs import ModelEnv
from tdgui.worlds.listing import SMALL, Listing
from tdgui.worlds.model import Model
from tdgui.worlds.options import Options, Reward
from tdgui.worlds.task import Task

MOVES = np.arange(-5, 6)  # cars moved overnight from the first lot to the second
RENT = 10.0


class CarRentalOptions(Options):
    cars: int = option(20, "Cars", "The most that each lot holds.", ge=1, le=25)
    move_cost: Reward = option(2.0, "Cost to move", "The cost of moving one car. Renting one pays 10.")


def capped_poisson(mean: float, most: int) -> Array:
    """The chances of 0 to `most`, where `most` stands for the whole tail."""
    counts = np.arange(most)
    below_most = np.exp(-mean) * mean**counts / factorial(counts)
    tail = pdtrc(most - 1, mean) if most else 1.0  # Poisson's survival function
    return np.append(below_most, tail)


def day(requests: float, returns: float, cars: int) -> tuple[Array, Array]:
    """By a lot's cars in the morning and in the evening: the chance of that evening, and the mean number rented."""
    chance = np.zeros((cars + 1, cars + 1))
    rented = np.zeros((cars + 1, cars + 1))
    for morning in range(cars + 1):
        for out, out_chance in enumerate(capped_poisson(requests, morning)):
            left = morning - out
            evening = out_chance * capped_poisson(returns, cars - left)
            chance[morning, left:] += evening
            rented[morning, left:] += evening * out
    return chance, rented / chance


class CarRentalEnv(ModelEnv):
    """The state is the cars in each lot at the end of a day. A step pays the mean takings of such a day."""

    def __init__(self, cars: int = 20, move_cost: float = 2.0, render_mode: str | None = None) -> None:
        CarRentalOptions.check(cars=cars, move_cost=move_cost)
        self.state_parts = Dimension("first lot", cars + 1), Dimension("second lot", cars + 1)
        first_chance, first_rented = day(requests=3, returns=3, cars=cars)
        second_chance, second_rented = day(requests=4, returns=2, cars=cars)

        counts = np.arange(cars + 1)
        first, second, move, next_first, next_second = np.ix_(counts, counts, MOVES, counts, counts)
        # Each lot's cars in the morning and in the evening, as an index into the arrays above.
        first_day = np.clip(first - move, 0, cars), next_first
        second_day = np.clip(second + move, 0, cars), next_second
        can_move = (move <= first) & (-move <= second)
        start = np.zeros((cars + 1, cars + 1))
        start[cars // 2, cars // 2] = 1
        model = Model.from_outcomes(
            start.ravel(),
            len(MOVES),
            state=first * (cars + 1) + second,
            action=move - MOVES[0],
            next_state=next_first * (cars + 1) + next_second,
            chance=can_move * first_chance[first_day] * second_chance[second_day],
            reward=RENT * (first_rented[first_day] + second_rented[second_day]) - move_cost * np.abs(move),
        )
        super().__init__(model, [f"move {each}" for each in MOVES], render_mode)


TASK = Task(
    "CarRental",
    ids={"tdgui/CarRental-v0": Listing("Jack's car rental", "Move cars between two lots (Example 4.2)", SMALL)},
    options=CarRentalOptions,
    glyphs=tuple(map(str, MOVES)),
    axes=(1, 0),
)
