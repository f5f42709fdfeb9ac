"""Swing a two-link arm above a line, as in Gymnasium's Acrobot. A state is the joints' angles, then their speeds."""

import math

import numpy as np
from gymnasium.spaces import Box, Discrete

GRAVITY = 9.8
TICK = 0.2  # seconds per step
TOP_UPPER_SPIN = 4 * math.pi
TOP_LOWER_SPIN = 9 * math.pi
BOUNDS = np.array([1, 1, 1, 1, TOP_UPPER_SPIN, TOP_LOWER_SPIN], np.float32)

observation_space = Box(-BOUNDS, BOUNDS)
observation_names = ["cos upper", "sin upper", "cos lower", "sin lower", "upper speed", "lower speed"]
buckets = [3, 3, 3, 3, 8, 8]
ranges = [(-1, 1), (-1, 1), (-1, 1), (-1, 1), (-5, 5), (-10, 10)]
action_space = Discrete(3)
action_names = ["torque back", "no torque", "torque forward"]
arrows = [(0, -1), None, (0, 1)]
max_steps = 500


def reset(rng):
    return near_zero(rng), near_zero(rng), near_zero(rng), near_zero(rng)


def near_zero(rng):
    return np.float32(rng.uniform(-0.1, 0.1))


def observe(state):
    upper, lower, upper_spin, lower_spin = state
    return math.cos(upper), math.sin(upper), math.cos(lower), math.sin(lower), upper_spin, lower_spin


def step(state, action):
    upper, lower, upper_spin, lower_spin = runge_kutta(state, action - 1.0)
    upper = wrapped(upper)
    lower = wrapped(lower)
    upper_spin = min(max(upper_spin, -TOP_UPPER_SPIN), TOP_UPPER_SPIN)
    lower_spin = min(max(lower_spin, -TOP_LOWER_SPIN), TOP_LOWER_SPIN)
    is_high = -math.cos(upper) - math.cos(upper + lower) > 1.0
    return (upper, lower, upper_spin, lower_spin), 0.0 if is_high else -1.0, is_high


def runge_kutta(state, torque):
    k1 = rates(state, torque)
    k2 = rates(moved(state, k1, TICK / 2), torque)
    k3 = rates(moved(state, k2, TICK / 2), torque)
    k4 = rates(moved(state, k3, TICK), torque)
    total = moved(moved(moved(k1, k2, 2.0), k3, 2.0), k4, 1.0)  # k1 + 2·k2 + 2·k3 + k4
    return moved(state, total, TICK / 6)


def rates(state, torque):
    """The equations of motion for two links of unit mass, length and inertia. d and phi are named as in Gymnasium."""
    upper, lower, upper_spin, lower_spin = state
    sin = math.sin(lower)
    cos = math.cos(lower)
    d1 = 3.5 + cos
    d2 = 1.25 + 0.5 * cos
    phi2 = 0.5 * GRAVITY * math.sin(upper + lower)
    phi1 = 1.5 * GRAVITY * math.sin(upper) + phi2 - (0.5 * lower_spin + upper_spin) * lower_spin * sin
    lower_acceleration = (torque + d2 / d1 * phi1 - 0.5 * upper_spin * upper_spin * sin - phi2) / (1.25 - d2 * d2 / d1)
    upper_acceleration = -(d2 * lower_acceleration + phi1) / d1
    return upper_spin, lower_spin, upper_acceleration, lower_acceleration


def moved(state, rate, time):
    return state[0] + time * rate[0], state[1] + time * rate[1], state[2] + time * rate[2], state[3] + time * rate[3]


def wrapped(angle):
    return angle - 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)
