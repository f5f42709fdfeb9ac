"""One array with a value for every episode of every run of a study."""

import math
from typing import TYPE_CHECKING

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.studies.batches import batch_of
from tdgui.studies.store import IN_MEMORY
from tdgui.studies.training import run_batch

if TYPE_CHECKING:
    from tdgui.studies.result import Finished, Result

MOST_VALUES = 4e9


def every_episode(result: "Result", curve: str) -> Array:
    """The shape is (configurations, seeds, episodes). A large array is kept in a temporary file."""
    batches = [batch for finished in result.finished for batch in finished]
    seeds = max(configuration.seeds for configuration in result.configurations)
    episodes = max((_episodes_in(result, batch, curve) for batch in batches), default=0)
    shape = len(result.configurations), seeds, episodes
    if math.prod(shape) > MOST_VALUES:
        raise InputError(f"An array of shape {shape} is too large. Use result.curve or result.values.")
    is_large = math.prod(shape) * np.dtype(float).itemsize > IN_MEMORY
    array = np.memmap(result.store.scratch / curve, float, "w+", shape=shape) if is_large else np.empty(shape)
    array[:] = np.nan
    for batch in batches:
        rows = _rows(result, batch, curve)
        array[batch.configuration, batch.first : batch.end, : rows.shape[1]] = rows
    return array


def _episodes_in(result: "Result", batch: "Finished", curve: str) -> int:
    budget = result.configurations[batch.configuration].settings.episode_budget
    return budget or int(_rows(result, batch, curve).shape[1])


def _rows(result: "Result", batch: "Finished", curve: str) -> Array:
    """Curves that were too many to keep are computed again: a run is the same every time."""
    if batch.kept:
        return result.rows(batch, curve)
    return run_batch(batch_of(result.study, batch))[f"curve/{curve}"]
