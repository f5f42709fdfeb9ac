"""Balance a pole on a cart, as in Gymnasium's CartPole."""

import math

from gymnasium.spaces import Box, Discrete

GRAVITY = 9.8
FORCE = 10.0
TICK = 0.02  # seconds per step
POLE_MASS = 0.1
MASS = 1.1  # of the cart and the pole
HALF_POLE = 0.5
TRACK_END = 2.4
FALLEN = 12 * 2 * math.pi / 360  # 12°

observation_space = Box(-math.inf, math.inf, (4,))
observation_names = ["position", "velocity", "angle", "angular velocity"]
buckets = [3, 3, 8, 12]
ranges = [(-2.4, 2.4), (-1.5, 1.5), (-0.21, 0.21), (-1.5, 1.5)]
action_space = Discrete(2)
action_names = ["push left", "push right"]
arrows = [(0, -1), (0, 1)]
max_steps = 500


def reset(rng):
    return rng.uniform(-0.05, 0.05), rng.uniform(-0.05, 0.05), rng.uniform(-0.05, 0.05), rng.uniform(-0.05, 0.05)


def step(state, action, sutton_barto_reward=False):
    x, speed, angle, spin = state
    sin, cos = sin_cos(angle)
    force = FORCE if action else -FORCE
    push = (force + POLE_MASS * HALF_POLE * spin * spin * sin) * (1 / MASS)
    # This division does not depend on the action, so the processor can do it before the action is known.
    inverse_inertia = 1 / (HALF_POLE * (4 / 3 - POLE_MASS / MASS * cos * cos))
    angular_acceleration = (GRAVITY * sin - cos * push) * inverse_inertia
    x += TICK * speed
    speed += TICK * (push - POLE_MASS * HALF_POLE / MASS * cos * angular_acceleration)
    angle += TICK * spin
    spin += TICK * angular_acceleration
    fell = abs(x) > TRACK_END or abs(angle) > FALLEN
    penalty = -1.0 if fell else 0.0
    reward = penalty if sutton_barto_reward else 1.0
    return (x, speed, angle, spin), reward, fell


def sin_cos(x):
    """Sine and cosine by Taylor series: exact to rounding for a pole that is still up, and quicker than two calls."""
    x2 = x * x
    x4 = x2 * x2
    sin_over_x = 1 - x2 * (1 / 6) + x4 * (1 / 120 - x2 * (1 / 5040) + x4 * (1 / 362880 - x2 * (1 / 39916800)))
    cos = 1 - x2 * (1 / 2) + x4 * (1 / 24 - x2 * (1 / 720) + x4 * (1 / 40320 - x2 * (1 / 3628800)))
    return x * sin_over_x, cos
