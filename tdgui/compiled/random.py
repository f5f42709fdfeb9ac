"""SplitMix64. Its whole state is one integer, `now.rng`, so saving and going back carry it for free."""

import math
from typing import Any

import numpy as np

from tdgui.compiled.jit import Record, inline

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
SPAN = 2.0**32  # a draw is an integer below this


@inline
def mix(z: Any) -> Any:
    """Scrambles 64 bits. From Python it takes an array of them."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def peek(now: Record) -> tuple[Any, Any]:
    """The next two draws, without using them up."""
    bits = mix(now.rng + GOLDEN)
    return np.int64(bits >> np.uint64(32)), np.int64(bits & np.uint64(0xFFFFFFFF))


@inline
def draw(now: Record) -> tuple[Any, Any]:
    """Two independent draws."""
    pair = peek(now)
    now.rng += GOLDEN
    return pair


@inline
def below(u: int, n: int) -> int:
    """A draw as one of 0 to n − 1."""
    return (u * n) >> 32


@inline
def uniform(now: Record, low: float, high: float) -> float:
    u: int = draw(now)[0]
    return low + (high - low) * (u / SPAN)


@inline
def normal(now: Record) -> float:
    u, v = draw(now)
    return math.sqrt(-2.0 * math.log((u + 1) / SPAN)) * math.cos(2.0 * math.pi * (v / SPAN))
