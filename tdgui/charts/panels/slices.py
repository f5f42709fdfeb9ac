"""The states that a panel shows: a range or one value of each of their dimensions."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, bad_setting, suggest
from tdgui.studies.panel import Panel
from tdgui.worlds.buckets import Buckets, Dimension


class Slice(NamedTuple):
    rows: Array  # of the table, with an axis for each of `dimensions`
    dimensions: list[Dimension]  # those that still have several values. The last one goes across.


def slice_of(grid: Buckets, panel: Panel, *allowed: int) -> Slice:
    """`allowed` are the counts of dimensions that the panel's kind can draw."""
    names = [dimension.name for dimension in grid.shown]
    for key, name in [*(("states", name) for name in panel.states), ("x", panel.x)]:
        if name and name not in names:
            raise bad_setting(key, name, f"this task's states have no such dimension. {suggest(name, names)}")
    buckets = [_kept_buckets(dimension, panel.states.get(dimension.name)) for dimension in grid.shown]
    rows = np.arange(grid.rows).reshape(grid.counts)[np.ix_(*buckets)].squeeze()
    free = [_narrowed(dimension, kept) for dimension, kept in zip(grid.shown, buckets, strict=True) if len(kept) > 1]
    if len(free) not in allowed:
        raise InputError(
            f"states: a {panel.kind} panel needs {' or '.join(map(str, allowed))} of the state's dimensions to vary, "
            f'but {len(free)} do. Give others one value each, as in states = {{ "{names[-1]}" = 0 }}. '
            f"They are: {', '.join(names)}."
        )
    # The first dimension goes across, unless `x` names another.
    order = sorted(range(len(free)), key=lambda i: (free[i].name == panel.x, -i))
    return Slice(rows.transpose(order), [free[i] for i in order])


def _kept_buckets(dimension: Dimension, wanted: float | str | tuple[float, float] | None) -> Array:
    """The indices of the buckets that a panel asks for: by a range, by a value or by a label."""
    centres = dimension.centres
    if wanted is None:
        return np.arange(dimension.count)
    if isinstance(wanted, tuple):
        kept = (wanted[0] <= centres) & (centres <= wanted[1])
    elif dimension.high is not None and not isinstance(wanted, str):
        kept = np.arange(dimension.count) == np.searchsorted(dimension.edges, wanted, "right")
    else:
        label = wanted if isinstance(wanted, str) else f"{wanted:g}"
        kept = np.array([dimension.label(place) == label for place in range(dimension.count)])
        kept = kept if kept.any() else centres == wanted
    if not kept.any():
        span = f"{dimension.label(0)} to {dimension.label(dimension.count - 1)}"
        raise bad_setting(f"states.{dimension.name}", wanted, f"no state has this. It goes from {span}.")
    return np.flatnonzero(kept)


def _narrowed(dimension: Dimension, kept: Array) -> Dimension:
    """The dimension with only some neighbouring buckets."""
    first = int(kept[0])
    end = int(kept[-1]) + 1
    if len(kept) == dimension.count:
        return dimension
    if dimension.high is None:
        return replace(dimension, count=len(kept), low=dimension.low + first, labels=dimension.labels[first:end])
    edges = [dimension.low, *dimension.edges, dimension.high]
    return replace(dimension, count=len(kept), low=edges[first], high=edges[end], rule="equal")
