"""Drive round a right turn in as few steps as can be: Sutton and Barto's Exercise 5.12.

A state is the car's cell, counted from the bottom left, and its speeds to the right and upwards. Leaving the track puts
the car back on the starting line.

track: Which track: 1 is the narrow one, and 2 the wide one.
noise: The chance that an action has no effect on the speed.
"""

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

TOP_SPEED = 4
# A track is bands of road, from the starting line upwards. Each is (rows, first column, last column + 1).
NARROW = [(3, 3, 9), (7, 2, 9), (8, 1, 9), (7, 0, 9), (1, 0, 10), (2, 0, 17), (1, 1, 17), (2, 2, 17), (1, 3, 17)]
WIDE = [(3, 0, 23), *((1, left, 23) for left in range(1, 15))]
WIDE += [(1, 14, 24), (1, 14, 26), (1, 14, 27), (1, 14, 30), (1, 13, 32), (1, 12, 32)]
WIDE += [(4, 11, 32), (1, 12, 32), (1, 13, 32), (1, 16, 32)]
GRASS, ROAD, START, FINISH = range(4)


def laid_out(bands):
    """Cells by x and y, with grass beyond the track as far as a car could fly."""
    cells = np.full((32 + TOP_SPEED, 32 + TOP_SPEED), GRASS, np.int8)
    rows = [(left, right) for count, left, right in bands for _ in range(count)]
    width = max(right for _, right in rows)
    for y, (left, right) in enumerate(rows):
        cells[left:right, y] = ROAD if y else START
        if right == width:
            cells[width - 1, y] = FINISH
    return cells


CELLS = np.array([laid_out(NARROW), laid_out(WIDE)])
STARTING_LINES = (NARROW[0][1:], WIDE[0][1:])  # the columns of each track's first band

observation_names = ["x", "y", "speed right", "speed up"]
action_space = Discrete(9)
action_names = [f"x{right:+} y{up:+}" for right in (-1, 0, 1) for up in (-1, 0, 1)]
arrows = [(-up, right) for right in (-1, 0, 1) for up in (-1, 0, 1)]
max_steps = 10_000


def observation_space(track=1):
    if track not in (1, 2):
        raise ValueError("track should be 1 or 2")
    xs, ys = np.nonzero(CELLS[track - 1])
    return MultiDiscrete([xs.max() + 1, ys.max() + 1, TOP_SPEED + 1, TOP_SPEED + 1])


def reset(rng, track=1, noise=0.1):
    if not 0 <= noise <= 1:
        raise ValueError("noise should be from 0 to 1")
    left, right = STARTING_LINES[track - 1]
    return rng.integers(left, right), 0, 0, 0


def step(state, action, rng, track=1, noise=0.1):
    x, y, right, up = state
    if rng.random() >= noise:
        new_right = min(max(right + action // 3 - 1, 0), TOP_SPEED)
        new_up = min(max(up + action % 3 - 1, 0), TOP_SPEED)
        if new_right or new_up or y == 0:  # it can stop only on the starting line
            right = new_right
            up = new_up

    # It passes through one cell for each unit of its greater speed.
    hops = max(right, up)
    for hop in range(1, hops + 1):
        passed_x = x + int(right * hop / hops + 0.5)
        passed_y = y + int(up * hop / hops + 0.5)
        cell = CELLS[track - 1, passed_x, passed_y]
        if cell == FINISH:
            return (passed_x, passed_y, right, up), -1.0, True
        if cell == GRASS:
            return reset(rng, track, noise), -1.0, False
    return (x + right, y + up, right, up), -1.0, False


def draw(state, track=1):
    import pygame

    x, y, right, up = state
    width, height = observation_space(track).nvec[:2]
    side = 20
    colours = {GRASS: "#cfe3c0", ROAD: "#f4f1e8", START: "#f2b8a2", FINISH: "#3aa981"}
    surface = pygame.Surface((side * (width + 2), side * (height + 2)), depth=24)
    surface.fill(colours[GRASS])

    def centre(x, y):
        return side * (x + 1.5), side * (height - y + 0.5)

    for cell_x, cell_y in np.argwhere(CELLS[track - 1]).tolist():
        box = pygame.Rect(0, 0, side + 1, side + 1).move_to(center=centre(cell_x, cell_y))
        pygame.draw.rect(surface, colours[CELLS[track - 1, cell_x, cell_y]], box)
        pygame.draw.rect(surface, "#d5d0c2", box, 1)
    pygame.draw.line(surface, "#2b2f36", centre(x, y), centre(x + right, y + up), 3)
    pygame.draw.aacircle(surface, "#0072b2", centre(x, y), 0.55 * side)
    return surface
