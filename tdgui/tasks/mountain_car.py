"""Rock a weak car up a hill, as in Gymnasium's MountainCar."""

import math

import numpy as np
from gymnasium.spaces import Box, Discrete

FORCE = 0.001
GRAVITY = 0.0025
TOP_SPEED = 0.07
LEFT = -1.2
GOAL = 0.5
RIGHT = 0.6

observation_space = Box(np.array([LEFT, -TOP_SPEED], np.float32), np.array([RIGHT, TOP_SPEED], np.float32))
observation_names = ["position", "velocity"]
buckets = [20, 20]
ranges = [(LEFT, RIGHT), (-TOP_SPEED, TOP_SPEED)]
action_space = Discrete(3)
action_names = ["push left", "coast", "push right"]
arrows = [(0, -1), None, (0, 1)]
max_steps = 200


def reset(rng):
    return rng.uniform(-0.6, -0.4), 0.0


def step(state, action, goal_velocity=0.0):
    x, speed = state
    speed += (action - 1.0) * FORCE - GRAVITY * math.cos(3 * x)
    speed = min(max(speed, -TOP_SPEED), TOP_SPEED)
    x = min(max(x + speed, LEFT), RIGHT)
    if x == LEFT and speed < 0:
        speed = 0.0
    return (x, speed), -1.0, x >= GOAL and speed >= goal_velocity
