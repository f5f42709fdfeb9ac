"""Reach the top right corner of the unit square, and keep out of two puddles.

A step costs 1, and 400 more for each unit of distance inside each puddle. An episode starts anywhere outside the goal.

noise: The standard deviation of what is added to each coordinate on every step.
stride: How far an action moves.
"""

import math

import numpy as np
from gymnasium.spaces import Box, Discrete

MOVES = ((0, 1), (1, 0), (0, -1), (-1, 0))  # (right, up)
PUDDLES = ((0.1, 0.75, 0.45, 0.75), (0.45, 0.4, 0.45, 0.8))  # the ends of each one's centre line
RADIUS = 0.1
GOAL = 1.9  # of x + y

observation_space = Box(0, 1, (2,))
observation_names = ["x", "y"]
buckets = [20, 20]
action_space = Discrete(4)
action_names = ["up", "right", "down", "left"]
arrows = [(-1, 0), (0, 1), (1, 0), (0, -1)]
max_steps = 1000


def reset(rng, noise=0.01):
    if noise < 0:
        raise ValueError("noise cannot be negative")
    while True:
        x = rng.random()
        y = rng.random()
        if x + y < GOAL:
            return x, y


def step(state, action, rng, noise=0.01, stride=0.05):
    x, y = state
    right, up = MOVES[action]
    x = min(max(x + stride * right + rng.normal(0, noise), 0.0), 1.0)
    y = min(max(y + stride * up + rng.normal(0, noise), 0.0), 1.0)
    return (x, y), -1 - 400 * depth(x, y), x + y >= GOAL


def depth(x, y):
    """The summed depth in the puddles. A centre line is level or upright, so clipping finds its nearest point."""
    total = 0.0
    for left, bottom, right, top in PUDDLES:
        across = x - min(max(x, left), right)
        along = y - min(max(y, bottom), top)
        total += max(RADIUS - math.sqrt(across * across + along * along), 0.0)
    return total


def draw(state):
    import pygame

    side = 500

    def pixel(x, y):
        return side * x, side * (1 - y)

    surface = pygame.Surface((side, side), depth=24)
    surface.fill("#f4f1e8")
    for share in np.linspace(1, 0.1, 10):  # deeper water is darker
        colour = pygame.Color("#3f7fb5").lerp("#bcdcf0", share)
        reach = round(side * RADIUS * share)
        for left, bottom, right, top in PUDDLES:
            line = pygame.Rect(pixel(left, top), (side * (right - left), side * (top - bottom)))
            pygame.draw.rect(surface, colour, line.inflate(2 * reach, 2 * reach), border_radius=reach)
    pygame.draw.polygon(surface, "#3aa981", [pixel(GOAL - 1, 1), pixel(1, 1), pixel(1, GOAL - 1)])
    pygame.draw.aacircle(surface, "white", pixel(*state), 12)
    pygame.draw.aacircle(surface, "#d55e00", pixel(*state), 10)
    return surface
