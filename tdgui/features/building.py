"""From settings to features: tilings, groups of states, a basis, a matrix or a user's function."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, bad_setting
from tdgui.features import encoding
from tdgui.features.encoding import AXIS, METHOD, Active, Encoding
from tdgui.features.features import Features, probes_in
from tdgui.features.functions import INDICES_WANTED, ObservationFunction, are_indices, function_of
from tdgui.settings import Settings, limits
from tdgui.settings.features import Basis
from tdgui.settings.functions import OwnFunction
from tdgui.worlds.buckets import NUDGE, Dimension
from tdgui.worlds.world import World


class Inputs(NamedTuple):
    """The numbers that features are computed from."""

    dimensions: tuple[Dimension, ...]
    by_state: Array | None  # (states, dimensions), for a discrete task


def features_of(world: World, settings: Settings, matrix: Array | None = None) -> Features | None:
    """The settings' features, or None for a table. `matrix` is the one that the `features` setting holds or names."""
    given = settings.features
    discrete = not world.buckets.continuous
    if discrete and given is not None and settings.buckets:
        raise bad_setting("buckets", settings.buckets, "they cannot be combined with features. Use one of them.")
    if matrix is not None:
        return _from_matrix(world, matrix, f"a matrix of {matrix.shape[1]:,} features")
    if isinstance(given, Basis):
        return _basis(world, given)
    if isinstance(given, OwnFunction):
        function = function_of(given, "features")
        return _listed_function(world, function) if discrete else _computed_function(world, function)
    if discrete and settings.buckets:
        return _tilings(world, settings.tilings, _grouped_inputs(world, settings.buckets))
    if settings.tilings == 1:
        return None
    if discrete:
        raise bad_setting("tilings", settings.tilings, "this task's states are discrete. Give buckets to group them.")
    return _tilings(world, settings.tilings, Inputs(world.buckets.dimensions, None))


def _state_inputs(world: World, dimensions: tuple[Dimension, ...]) -> Inputs:
    """A discrete task's states as coordinates from 0. A corridor's two terminal ends do not count."""
    counts = [dimension.count for dimension in dimensions]
    by_state = np.indices(counts, float).reshape(len(counts), -1).T
    model = world.known_model
    is_a_corridor = max(counts) == math.prod(counts) > 2
    if is_a_corridor and model is not None and model.terminal[0] and model.terminal[-1]:
        by_state -= np.array(counts) > 1
        counts = [max(count - 2, 1) for count in counts]
    return Inputs(tuple(Dimension(d.name, count) for d, count in zip(dimensions, counts, strict=True)), by_state)


def _grouped_inputs(world: World, buckets: list[int]) -> Inputs:
    """Neighbouring states share a bucket. A grid's can be grouped by number, or by row and column."""
    layouts = {len(each): each for each in (world.buckets.shown, world.buckets.dimensions)}
    if len(buckets) not in layouts:
        names = ", ".join(dimension.name for dimension in world.buckets.shown)
        raise bad_setting("buckets", buckets, f"give one for each of the task's dimensions ({names}).")
    layout = layouts[len(buckets)]
    dimensions, by_state = _state_inputs(world, layout)
    if any(count > d.count for count, d in zip(buckets, layout, strict=True)):
        counts = [d.count for d in dimensions]
        raise bad_setting("buckets", buckets, f"there cannot be more groups than states, which are {counts}.")
    cut = (Dimension(d.name, count, 0, d.count) for d, count in zip(dimensions, buckets, strict=True))
    return Inputs(tuple(cut), by_state)


def _tilings(world: World, tilings: int, inputs: Inputs) -> Features:
    """Tiling k is shifted by ((2i + 1)·k mod tilings) / tilings of a tile in dimension i, and so has one more tile."""
    dimensions = inputs.dimensions
    shifted = np.array([d.high is not None and tilings > 1 for d in dimensions])
    counts = [d.count + int(more) for d, more in zip(dimensions, shifted, strict=True)]
    grid = "×".join(str(d.count) for d in dimensions)
    name = f"{tilings} tilings of {grid}" if tilings > 1 else f"{grid} groups of states"
    setting = "tilings" if tilings > 1 else "buckets"
    count = tilings * math.prod(counts)
    _check_size(world, setting, name, count, tilings, inputs.by_state is not None)

    axes = np.zeros(len(dimensions), AXIS)
    axes["scale"] = [d.axis.scale for d in dimensions]
    axes["offset"] = [d.axis.offset for d in dimensions]
    axes["top"] = np.array(counts) - 1 + NUDGE * shifted
    axes["tiles"] = counts
    dimension, tiling = np.indices((len(dimensions), tilings))
    shifts = encoding.shift(dimension, tiling, tilings) / tilings * shifted[:, None]
    features = Features(setting, name, count, tilings, world.buckets, world.space, binary=True, tilings=tilings)
    features.encoding = Encoding(_method(encoding.TILES, features), axes, shifts)
    features.constant = np.full(count, features.share)
    return _listed_if_discrete(features, inputs)


def _basis(world: World, basis: Basis) -> Features:
    """One function for each list c of whole numbers up to the order. Each dimension is scaled to go from 0 to 1."""
    buckets = world.buckets
    inputs = Inputs(buckets.dimensions, None) if buckets.continuous else _state_inputs(world, buckets.shown)
    spans = np.array([d.count - 1 if d.high is None else d.high - d.low for d in inputs.dimensions], float)
    orders = [basis.order + 1 if span else 1 for span in spans]
    count = math.prod(orders)
    name = f"a {'Fourier' if basis.kind == 'fourier' else basis.kind} basis of order {basis.order}"
    _check_size(world, "features", name, count, count, inputs.by_state is not None)

    axes = np.zeros(len(spans), AXIS)
    axes["scale"] = 1 / np.where(spans > 0, spans, 1)
    axes["offset"] = -np.array([d.low for d in inputs.dimensions]) * axes["scale"]
    axes["top"] = 1
    kind = encoding.FOURIER if basis.kind == "fourier" else encoding.POLYNOMIAL
    features = Features("features", name, count, count, buckets, world.space, binary=count == 1)
    c = np.indices(orders, float).reshape(len(orders), -1)
    features.encoding = Encoding(_method(kind, features), axes, c)
    features.constant = np.eye(1, count)[0]  # the first function has c = 0, and is 1 everywhere
    return _listed_if_discrete(features, inputs)


def _listed_if_discrete(features: Features, inputs: Inputs) -> Features:
    return features if inputs.by_state is None else replace(features, listed=features.encoded(inputs.by_state))


def _from_matrix(world: World, matrix: Array, name: str) -> Features:
    if len(matrix) != world.shape[0]:
        reason = f"the matrix has {len(matrix):,} rows, but the task has {world.shape[0]:,} states"
        raise InputError(f"features: {reason}. Give a row for each.", "features")
    used = matrix != 0
    width = max(int(used.sum(axis=1).max()), 1)
    _check_size(world, "features", name, matrix.shape[1], width, listed=True)
    indices = np.argsort(~used, axis=1, kind="stable")[:, :width]  # each row's used columns come first
    values = np.take_along_axis(matrix, indices, axis=1).copy()
    listed = Active(used.sum(axis=1), indices.astype("u4", order="C"), values)
    binary = bool((matrix[used] == 1).all())
    return Features("features", name, matrix.shape[1], width, world.buckets, world.space, binary, listed=listed)


def _listed_function(world: World, function: ObservationFunction) -> Features:
    """A function's features on a discrete task. It is called once for each state, so it need not be compiled."""
    states = world.buckets.centres()
    name, size, width = _measure(world, function, states[0], listed=True)
    answers = np.array([function.numbers(world.space, state, width) for state in states])
    if size is None:
        return replace(_from_matrix(world, answers, name), function=function)
    _check_indices(function, answers, size)
    listed = Active(np.full(len(states), width), answers.astype("u4"), np.ones(answers.shape))
    features = Features("features", name, size, width, world.buckets, world.space, binary=True, listed=listed)
    return replace(features, function=function, constant=np.full(size, 1 / width))


def _check_indices(function: ObservationFunction, answers: Any, size: int) -> None:
    if not are_indices(answers, size):
        raise function.fault(INDICES_WANTED.format(size=size, last=size - 1))


def _computed_function(world: World, function: ObservationFunction) -> Features:
    """A function's features on a continuous task. The loop calls it on each observation."""
    buckets = world.buckets
    probes = probes_in(buckets)
    name, size, width = _measure(world, function, probes[0], listed=False)
    answers = [function.numbers(world.space, probe, width) for probe in probes]
    binary = size is not None or bool(np.isin(answers, (0, 1)).all())
    features = Features("features", name, size or width, width, buckets, world.space, binary, function=function)
    method = _method(encoding.VALUES if size is None else encoding.INDICES, features)
    features.encoding = Encoding(method, np.zeros(len(buckets.dimensions), AXIS), np.zeros((0, 0)))
    if size is not None:
        _check_indices(function, answers, size)
        features.constant = np.full(size, 1 / width)
    return features


def _measure(world: World, function: ObservationFunction, example: Any, listed: bool) -> tuple[str, int | None, int]:
    """The features' name, the function's SIZE, and the length of its answer to `example`. Too many are refused."""
    size = _size_of(function)
    width = len(function.numbers(world.space, example))
    name = f"{function.entry}, with {size or width:,} features"
    _check_size(world, "features", name, size or width, width, listed)
    return name, size, width


def _size_of(function: ObservationFunction) -> int | None:
    """The SIZE beside a function, if any. It then returns the indices of its active features, and not values."""
    size: Any = function.code.namespace.get("SIZE")
    if size is not None and not (isinstance(size, int | np.integer) and size > 0):
        raise function.fault("SIZE should be the number of features")
    return None if size is None else int(size)


def _method(kind: int, features: Features) -> Array:
    return np.array([(kind, features.count, features.width, 0)], METHOD)


def _check_size(world: World, setting: str, name: str, count: int, width: int, listed: bool) -> None:
    states, actions = world.shape
    for what, size, limit in (
        ("weights", count * actions, limits.TABLE_CELLS),
        ("active features", width, limits.ACTIVE_FEATURES),
        ("features to list for all the states", states * width * listed, limits.TABLE_CELLS),
    ):
        if size > limit:
            raise InputError(f"{setting}: {name} would have {size:,} {what}. The limit is {limit:,}.", setting)
