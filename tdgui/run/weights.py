"""A run's features, and the weights that it starts from."""

from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, bad_setting
from tdgui.features.building import features_of
from tdgui.features.features import Features
from tdgui.files.matrices import matrix_from
from tdgui.settings import Settings
from tdgui.settings.features import is_matrix
from tdgui.worlds.world import World


def features_for(world: World, settings: Settings, earlier: Features | None) -> Features | None:
    """`earlier` came from the same `features` setting. Its matrix is used again, since the file may be gone."""
    if not is_matrix(settings.features):
        return features_of(world, settings)
    try:
        matrix = earlier.matrix().toarray() if earlier else matrix_from(settings.features, world.shape[0])
    except InputError as error:
        raise InputError(f"features: {error}", "features") from None
    return features_of(world, settings, matrix)


def first_weights(features: Features, settings: Settings, initial_q: Array | float, columns: int) -> Array | float:
    """Those that are given, or else those whose values are nearest to `initial_q`."""
    if settings.initial_weights is not None:
        return as_weights("initial_weights", settings.initial_weights, features, columns)
    if np.ndim(initial_q):
        return features.fit(np.asarray(initial_q))
    return features.weights_for(float(initial_q)).repeat(columns, axis=1) if initial_q else 0.0


def as_weights(name: str, given: Any, features: Features, columns: int) -> Array:
    """One number for each feature stands for all of its actions."""
    try:
        weights = np.array(given, float)
    except (TypeError, ValueError):
        weights = np.zeros(0)
    if weights.shape not in ((features.count,), (features.count, columns)) or not (np.abs(weights) < 1e30).all():
        reason = (
            f"give a number within ±1e30 for each of the {features.count:,} features, or a row of {columns} for each."
        )
        raise bad_setting(name, given, reason)
    return np.broadcast_to(weights.reshape(features.count, -1), (features.count, columns)).copy()
