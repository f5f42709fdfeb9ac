"""SplitMix64. Its whole state is one integer, `now.rng`, so saving and going back carry it for free."""

import math
from typing import Any

import numpy as np
from numba import types

from tdgui.compiled.jit import Record, compiled_as, inline
from tdgui.compiled.structs import struct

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


@inline
def sample(chances: Any, u: int) -> int:
    """A draw as an index, each with its chance."""
    left = u / SPAN
    index = 0
    for i in range(len(chances)):
        index = i if left >= 0 and chances[i] > 0 else index
        left -= chances[i]
    return index


@inline
def are_chances(chances: Any) -> bool:
    total = 0.0
    for i in range(len(chances)):
        total += chances[i] if chances[i] >= 0 else math.inf
    return abs(total - 1) < 1e-6


@struct
class Generator:
    """The run's generator as a user's function sees it, with the methods of NumPy's that give one number."""

    now: Record

    def bits(self) -> Any:
        """One draw. The other of its pair waits in `now.spare`, which is emptied before each call of the function."""
        bits = self.now.spare
        if bits < 0:
            bits, self.now.spare = draw(self.now)
        else:
            self.now.spare = -1
        return bits

    def random(self) -> Any:
        return self.bits() / SPAN

    def uniform(self, low: float = 0.0, high: float = 1.0) -> Any:
        return low + (high - low) * self.random()

    def integers(self, low: int, high: Any = None) -> Any:
        if high is None:
            return self.below(low)
        return low + self.below(high - low)

    def below(self, count: int) -> int:
        if not 0 < count < SPAN / 2:
            raise ValueError("there must be from 1 to 2**31 numbers to choose from")
        return below(self.bits(), count)

    def normal(self, loc: float = 0.0, scale: float = 1.0) -> float:
        return loc + scale * normal(self.now)

    def choice(self, options: Any, p: Any = None) -> Any:
        """One of an array's items, or of the numbers below a count."""
        items = _items(options)
        if p is None:
            return items[self.below(len(items))]
        if len(p) != len(items) or not are_chances(p):
            raise ValueError("p should hold a probability for each option, and they should sum to 1")
        return items[sample(p, self.bits())]


def _items(options: Any) -> Any:
    return np.arange(options) if isinstance(options, int | np.integer) else options


@compiled_as(_items)
def _compiled_items(options: Any) -> Any:
    return (lambda options: np.arange(options)) if isinstance(options, types.Integer) else (lambda options: options)
