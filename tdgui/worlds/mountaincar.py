"""Gymnasium's MountainCar, compiled. The pose is (position, velocity)."""

import math
from typing import Any

import numpy as np

from tdgui.compiled.jit import Record, inline
from tdgui.compiled.random import uniform
from tdgui.worlds.buckets import row_of

FORCE, GRAVITY, TOP_SPEED = 0.001, 0.0025, 0.07
LEFT, GOAL, RIGHT = -1.2, 0.5, 0.6


@inline
def observe(pose: Any) -> tuple[Any, ...]:
    return np.float32(pose[0]), np.float32(pose[1])


@inline
def reset(data: Any, now: Record) -> int:
    now.pose[0], now.pose[1] = uniform(now, -0.6, -0.4), 0.0
    return row_of(data[0], observe(now.pose))


@inline
def step(data: Any, now: Record, state: int, action: int) -> tuple[int, float, bool, bool]:
    axes, (goal_velocity,) = data
    x, speed = now.pose[0], now.pose[1]
    speed = min(max(speed + ((action - 1.0) * FORCE - GRAVITY * math.cos(3 * x)), -TOP_SPEED), TOP_SPEED)
    x = min(max(x + speed, LEFT), RIGHT)
    if x == LEFT and speed < 0:
        speed = 0.0
    now.pose[0], now.pose[1] = x, speed
    return row_of(axes, observe(now.pose)), -1.0, x >= GOAL and speed >= goal_velocity, False
