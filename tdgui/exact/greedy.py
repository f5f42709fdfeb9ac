"""The greedy actions of many tables at once."""

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.worlds.world import World


def greedy_actions(world: World, tables: Array) -> Array:
    """Where `world.greedy` is above 0. The actions come first, since NumPy is slow along a short last axis."""
    values = np.ascontiguousarray(np.moveaxis(world.offered(tables), -1, 0))
    return np.asarray(values == values.max(axis=0))
