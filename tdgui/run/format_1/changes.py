"""The mid-run changes of a run of format 1. Each held all of the settings, and a table edit held the whole table."""

from dataclasses import replace

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.run.changes import Change
from tdgui.settings import Settings


def changes_of(settings: list[Settings], arrays: dict[str, Array], shape: tuple[int, ...]) -> list[Change]:
    """`settings` are the run's first, then those after each change."""
    changes = []
    for i in range(len(settings) - 1):
        change = Change.between(settings[i], settings[i + 1])
        if (table := arrays.pop(f"table-{i}", None)) is not None:
            values = np.broadcast_to(table.astype(float), shape).ravel()
            change = replace(change, cells=np.arange(len(values)), values=values)
        changes.append(change)
    return changes
