"""x(s) for one observation, as a list of its active features. This is the only code that computes features."""

import math
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.intrinsics import call_with_pointer, is_whole, small
from tdgui.compiled.jit import Array, Record, inline, kernel, record_type, seldom
from tdgui.compiled.structs import Pointer, pointer

TILES, FOURIER, POLYNOMIAL, VALUES, INDICES = range(5)  # the last two are what a user's function returns
FAILED = -1  # as a count of active features
unsigned: Any = np.uint32  # vector instructions can divide these by a constant

# `width` is the most that are active at once. `address` is that of a user's function.
METHOD = record_type(kind="i8", count="i8", width="i8", address="i8")
# An observation's number x is at x·scale + offset, which is held from 0 to `top`.
# A tiling has so many `tiles` along it.
AXIS = record_type(scale="f8", offset="f8", top="f8", tiles="i8")


class Encoding(NamedTuple):
    method: Array  # one METHOD
    axes: Array
    terms: Array  # (dimensions, width): each tiling's shift, or each basis function's whole number c


@inline
def position(axis: Record, value: Any) -> Any:
    return min(max(value * axis.scale + axis.offset, 0.0), axis.top)


@inline
def tiles(tilings: int, axes: Pointer, observation: Any, indices: Pointer, at: int) -> None:
    """One tile of each tiling. Their values are always 1. Places and shifts are counted in 1/tilings of a tile."""
    for i in range(len(observation)):
        place = small(position(axes[i], observation[i]) * tilings)
        count = axes[i].tiles
        for k in range(tilings):
            tile = unsigned(place + shift(i, k, tilings)) // unsigned(tilings)
            indices[at + k] = (indices[at + k] if i else k) * count + tile


@inline
def shift(dimension: Any, tiling: Any, tilings: int) -> Any:
    return (2 * dimension + 1) * tiling % tilings


@seldom
def fourier(width: int, axes: Pointer, c: Pointer, observation: Any, values: Pointer, at: int) -> None:
    """cos(π c·s)"""
    for k in range(width):
        angle = 0.0
        for i in range(len(observation)):
            angle += c[i * width + k] * position(axes[i], observation[i])
        values[at + k] = math.cos(math.pi * angle)


@seldom
def polynomial(width: int, axes: Pointer, c: Pointer, observation: Any, values: Pointer, at: int) -> None:
    """Π sᵢ^cᵢ"""
    for k in range(width):
        product = 1.0
        for i in range(len(observation)):
            product *= position(axes[i], observation[i]) ** c[i * width + k]
        values[at + k] = product


@inline
def call_with_observation(address: int, observation: Any, scratch: Pointer) -> int:
    """A user's function finds the observation in `scratch`, and puts its answer after that. Returns where that is."""
    first = len(observation)
    for i in range(first):
        scratch[i] = observation[i]
    scratch[first] = math.nan  # stays so if the function fails
    call_with_pointer(address, scratch)
    return first


@seldom
def ask(method: Record, observation: Any, scratch: Pointer, indices: Pointer, values: Pointer, at: int) -> Any:
    """The features that a user's function gives."""
    first = call_with_observation(method.address, observation, scratch)
    active = 0
    for k in range(method.width):
        answer = scratch[first + k]
        is_an_index = 0 <= answer < method.count and is_whole(answer)
        if not (is_an_index if method.kind == INDICES else math.isfinite(answer)):
            return FAILED
        if method.kind == INDICES or answer != 0:
            indices[at + active] = answer if method.kind == INDICES else k
            values[at + active] = 1.0 if method.kind == INDICES else answer
            active += 1
    return active


@inline
def encode(
    method: Record,
    axes: Pointer,
    terms: Pointer,
    observation: Any,
    scratch: Pointer,
    indices: Pointer,
    values: Pointer,
    at: int,
) -> Any:
    """Writes the active features from `at` on, in arrays that `blank` made. Returns their count, or FAILED."""
    if method.kind == TILES:
        tiles(method.width, axes, observation, indices, at)
    elif method.kind == FOURIER:
        fourier(method.width, axes, terms, observation, values, at)
    elif method.kind == POLYNOMIAL:
        polynomial(method.width, axes, terms, observation, values, at)
    else:
        return ask(method, observation, scratch, indices, values, at)
    return method.width


class Active(NamedTuple):
    """The active features of some states: the first `counts[s]` items in row s of the other two."""

    counts: Array
    indices: Array
    values: Array


def blank(shape: tuple[int, ...], width: int) -> Active:
    """Room for the features of some states. A basis leaves these indices as they are, and tiles these values."""
    indices = np.broadcast_to(np.arange(width, dtype="u4"), (*shape, width)).copy()
    return Active(np.zeros(shape, "i8"), indices, np.ones((*shape, width)))


@kernel
def encode_all(encoding: Encoding, observations: Array, scratch: Array, active: Active) -> Any:
    """Returns how many it encoded. That is all of them, unless a user's function failed for the next."""
    method = encoding.method[0]
    axes = pointer(encoding.axes)
    terms = pointer(encoding.terms)
    indices = pointer(active.indices)
    values = pointer(active.values)
    for s in range(len(observations)):
        count = encode(method, axes, terms, observations[s], pointer(scratch), indices, values, s * method.width)
        if count == FAILED:
            return s
        active.counts[s] = count
    return len(observations)


@kernel
def weighted_sums(active: Active, weights: Array, sums: Array) -> None:
    """sums[run, s, a] = w·x(s), added in the order in which the loop adds it."""
    for run in range(len(weights)):
        for s in range(len(active.counts)):
            for a in range(weights.shape[2]):
                total = 0.0
                for k in range(active.counts[s]):
                    total += weights[run, active.indices[s, k], a] * active.values[s, k]
                sums[run, s, a] = total
