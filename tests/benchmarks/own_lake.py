"""FrozenLake, as a user would write it."""

import gymnasium

observation_space = gymnasium.spaces.Discrete(16)
action_space = gymnasium.spaces.Discrete(4)
action_names = ["left", "down", "right", "up"]
max_steps = 100
HOLES = (5, 7, 11, 12)
GOAL = 15


def reset(rng):
    return 0


def step(state, action, rng):
    row, column = divmod(state, 4)
    direction = (action + rng.integers(-1, 2)) % 4
    if direction == 0:
        column = max(column - 1, 0)
    elif direction == 1:
        row = min(row + 1, 3)
    elif direction == 2:
        column = min(column + 1, 3)
    else:
        row = max(row - 1, 0)
    state = 4 * row + column
    return state, float(state == GOAL), state == GOAL or state in HOLES
