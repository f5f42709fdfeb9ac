"""A run's features, and the weights that it starts from."""

from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, bad_setting
from tdgui.features.building import features_of
from tdgui.features.features import Features
from tdgui.files.matrices import checked_matrix, matrix_from, numbers_in
from tdgui.files.tables import open_table
from tdgui.run.snapshots import require
from tdgui.settings import Settings
from tdgui.settings.faults import LARGEST_INITIAL_Q
from tdgui.settings.features import is_matrix
from tdgui.settings.sources import names_file
from tdgui.worlds.world import World


def features_for(world: World, settings: Settings, earlier: Features | None) -> Features | None:
    """The features that the settings ask for.

    `earlier` came from the same `features` setting. Its matrix is used again, since the file may be gone.
    """
    if not is_matrix(settings.features):
        return features_of(world, settings)
    try:
        matrix = earlier.matrix().toarray() if earlier else matrix_from(settings.features, world.shape[0])
    except InputError as error:
        raise InputError(f"features: {error}", "features") from None
    return features_of(world, settings, matrix)


def stored_features(world: World, settings: Settings, matrix: Array | None) -> Features | None:
    """A run file's features. If the setting names a matrix, the file holds it."""
    require((matrix is not None) == is_matrix(settings.features))
    return features_of(world, settings, None if matrix is None else checked_matrix(matrix))


def given_weights(features: Features, settings: Settings, columns: int) -> Array | None:
    """`initial_weights`, or the weights in the file that `initial_q` names if they are for these very features."""
    name = "initial_q" if settings.initial_weights is None else "initial_weights"
    given = getattr(settings, name)
    if not (isinstance(given, str) and names_file(name, given)):
        return None if name == "initial_q" else as_weights(name, given, features, columns)
    try:
        file = open_table(given)
        numbers = file.weights_on(features)
        if numbers is None and name == "initial_weights":
            if file.weights:
                raise InputError(f"{given}: its weights are for {file.weights.name}, which are not these features.")
            numbers = numbers_in(file, features.count)
    except InputError as error:
        raise InputError(f"{name}: {error}", name) from None
    return None if numbers is None else as_weights(name, numbers, features, columns)


def weights_nearest(features: Features, world: World, initial_q: Array | float, columns: int) -> Array | float:
    """The weights whose values are nearest to a table, or that give one value everywhere."""
    if np.ndim(initial_q):
        model = world.known_model
        return features.fit(np.asarray(initial_q), True if model is None else ~model.terminal)
    return features.weights_for(float(initial_q)).repeat(columns, axis=1) if initial_q else 0.0


def as_weights(name: str, given: Any, features: Features, columns: int) -> Array:
    """Checked weights, with a column for each action. One number for a feature stands for all of its actions."""
    try:
        weights = np.array(given, float)
    except (TypeError, ValueError):
        weights = np.zeros(0)
    shapes = (features.count,), (features.count, 1), (features.count, columns)
    if weights.shape not in shapes or not (np.abs(weights) < LARGEST_INITIAL_Q).all():
        reason = (
            f"give a number within ±1e30 for each of the {features.count:,} features, or a row of {columns} for each."
        )
        raise bad_setting(name, given, reason)
    return np.broadcast_to(weights.reshape(features.count, -1), (features.count, columns)).copy()
