"""Gymnasium's Acrobot, compiled. The pose is the two joints' angles, then their speeds."""

import math
from typing import Any

import numpy as np

from tdgui.compiled.jit import Record, inline
from tdgui.compiled.random import uniform
from tdgui.worlds.buckets import row_of

GRAVITY, TICK = 9.8, 0.2
Four = tuple[float, float, float, float]


@inline
def observe(pose: Any) -> tuple[Any, ...]:
    upper = np.float32(math.cos(pose[0])), np.float32(math.sin(pose[0]))
    lower = np.float32(math.cos(pose[1])), np.float32(math.sin(pose[1]))
    return upper[0], upper[1], lower[0], lower[1], np.float32(pose[2]), np.float32(pose[3])


@inline
def rates(s: Four, torque: float) -> Four:
    """The equations of motion for two links of unit mass, length and inertia."""
    upper, lower, upper_spin, lower_spin = s
    sin, cos = math.sin(lower), math.cos(lower)
    d1, d2 = 3.5 + cos, 1.25 + 0.5 * cos
    phi2 = 0.5 * GRAVITY * math.sin(upper + lower)
    phi1 = 1.5 * GRAVITY * math.sin(upper) + phi2 - (0.5 * lower_spin + upper_spin) * lower_spin * sin
    lower_turn = (torque + d2 / d1 * phi1 - 0.5 * upper_spin * upper_spin * sin - phi2) / (1.25 - d2 * d2 / d1)
    return upper_spin, lower_spin, -(d2 * lower_turn + phi1) / d1, lower_turn


@inline
def moved(s: Four, rate: Four, time: float) -> Four:
    return s[0] + time * rate[0], s[1] + time * rate[1], s[2] + time * rate[2], s[3] + time * rate[3]


@inline
def wrapped(angle: float) -> float:
    return angle - 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)


@inline
def reset(data: Any, now: Record) -> int:
    for i in range(4):
        now.pose[i] = np.float32(uniform(now, -0.1, 0.1))
    return row_of(data[0], observe(now.pose))


@inline
def step(data: Any, now: Record, state: int, action: int) -> tuple[int, float, bool, bool]:
    pose, torque = now.pose, action - 1.0
    s = pose[0], pose[1], pose[2], pose[3]
    k1 = rates(s, torque)  # one Runge-Kutta step
    k2 = rates(moved(s, k1, TICK / 2), torque)
    k3 = rates(moved(s, k2, TICK / 2), torque)
    k4 = rates(moved(s, k3, TICK), torque)
    s = moved(s, moved(moved(moved(k1, k2, 2.0), k3, 2.0), k4, 1.0), TICK / 6)
    pose[0], pose[1] = wrapped(s[0]), wrapped(s[1])
    pose[2] = min(max(s[2], -4 * math.pi), 4 * math.pi)
    pose[3] = min(max(s[3], -9 * math.pi), 9 * math.pi)
    high = -math.cos(pose[0]) - math.cos(pose[0] + pose[1]) > 1.0
    return row_of(data[0], observe(pose)), 0.0 if high else -1.0, high, False
