"""Gymnasium's CartPole, compiled. The pose is (position, velocity, angle, angular velocity)."""

import math
from typing import Any

import numpy as np

from tdgui.compiled.jit import Record, inline
from tdgui.compiled.random import uniform
from tdgui.worlds.buckets import row_of

GRAVITY, FORCE, TICK = 9.8, 10.0, 0.02
POLE_MASS, MASS, HALF_POLE = 0.1, 1.1, 0.5
TRACK_END, FALLEN = 2.4, 12 * 2 * math.pi / 360


@inline
def observe(pose: Any) -> tuple[Any, ...]:
    return np.float32(pose[0]), np.float32(pose[1]), np.float32(pose[2]), np.float32(pose[3])


@inline
def sin_cos(x: float) -> tuple[float, float]:
    """By their series, which is exact to rounding for a pole that is still up, and quicker than two calls."""
    x2 = x * x
    x4 = x2 * x2
    sin = 1 - x2 * (1 / 6) + x4 * (1 / 120 - x2 * (1 / 5040) + x4 * (1 / 362880 - x2 * (1 / 39916800)))
    cos = 1 - x2 * (1 / 2) + x4 * (1 / 24 - x2 * (1 / 720) + x4 * (1 / 40320 - x2 * (1 / 3628800)))
    return x * sin, cos


@inline
def reset(data: Any, now: Record) -> int:
    for i in range(4):
        now.pose[i] = uniform(now, -0.05, 0.05)
    return row_of(data[0], observe(now.pose))


@inline
def step(data: Any, now: Record, state: int, action: int) -> tuple[int, float, bool, bool]:
    axes, (sutton_barto_reward,) = data
    pose = now.pose
    x, speed, angle, spin = pose[0], pose[1], pose[2], pose[3]
    sin, cos = sin_cos(angle)
    push = ((FORCE if action else -FORCE) + POLE_MASS * HALF_POLE * spin * spin * sin) * (1 / MASS)
    # Dividing apart from the push lets the processor do it before the action is known.
    ease = 1 / (HALF_POLE * (4 / 3 - POLE_MASS / MASS * cos * cos))
    turning = (GRAVITY * sin - cos * push) * ease
    pose[0] = x + TICK * speed
    pose[1] = speed + TICK * (push - POLE_MASS * HALF_POLE / MASS * cos * turning)
    pose[2] = angle + TICK * spin
    pose[3] = spin + TICK * turning
    fell = abs(pose[0]) > TRACK_END or abs(pose[2]) > FALLEN
    reward = (-1.0 if fell else 0.0) if sutton_barto_reward else 1.0
    return row_of(axes, observe(pose)), reward, fell, False
