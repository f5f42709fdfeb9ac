"""The copy of the table that a user is given, and what they change in it."""

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.files.tables import fit
from tdgui.run.changes import Change
from tdgui.worlds.world import World

LARGEST_VALUE = 1e100


def check_edits(copy: Array, table: Array, world: World | None) -> None:
    """Refuses edits that are not usable numbers. Those cells are put back, so that the run stays usable.

    Weights have no `world`.
    """
    if np.abs(copy).max() < LARGEST_VALUE:
        return
    usable = np.abs(copy) < LARGEST_VALUE
    suspect = _edited(copy, table) & ~usable
    if (refused := suspect & ~np.isneginf(copy) if world else suspect).any():
        state, action = np.argwhere(refused)[0].tolist()
        value = copy[state, action]
        copy[refused] = table[refused]
        place = f"run.q: state {state}" if world else f"run.weights: feature {state}"
        raise InputError(f"{place}, action {action}: {value} is not a usable number, so it was put back.")
    if world and suspect.any():  # −inf rules an action out, as it does in a table that is read from a file
        copy[suspect] = fit(np.where(usable | suspect, copy, 0), world, copy.shape[1])[suspect]


def edits_in(copy: Array, table: Array) -> Change | None:
    cells = np.flatnonzero(_edited(copy, table))
    return Change(cells=cells, values=copy.ravel()[cells]) if len(cells) else None


def _edited(copy: Array, table: Array) -> Array:
    edited: Array = (copy != table) & ~(np.isnan(copy) & np.isnan(table))
    return edited
