"""The compiled world of a task with a table: one whose map may change, and whose episodes may start anywhere."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.worlds import sampling
from tdgui.worlds.model import Model
from tdgui.worlds.world import Board, Dynamics, World


def table_world(
    fields: dict[str, Any], phases: Mapping[int, tuple[Model, Board | None]], exploring_starts: bool
) -> World:
    """`phases` has the model and the board from each step on. The world returned is that of step 0."""
    models = [model for model, _ in phases.values()]
    explorable = [_explorable(model, fields["task"].takes_table) if exploring_starts else None for model in models]
    starts = [
        model.start if states is None else _exploring_chances(states, fields["allowed"], model.shape[1])
        for model, states in zip(models, explorable, strict=True)
    ]
    changes = list(phases)[1:]
    tables = sampling.sampling_tables(models, starts, changes, exploring_starts)

    tests_differ = bool(changes) or exploring_starts  # a test keeps to one map, and starts as usual
    worlds: list[World] = []
    for place, (since, (model, board)) in enumerate(phases.items()):
        fields = {**fields, "board": board}
        worlds.append(
            World(
                **fields,
                dynamics=_dynamics(tables),
                known_model=model,
                test_dynamics=_dynamics(sampling.held_at(tables, place, model.start)) if tests_differ else None,
                exploring_starts=explorable[place],
                since=since,
                phases=worlds if changes else (),
            )
        )
    return worlds[0]


def _dynamics(tables: sampling.SamplingTables) -> Dynamics:
    if tables.width and not len(tables.changes) and not len(tables.noise):
        return Dynamics(sampling.reset, sampling.short_step, tables, name="short-table", aim=sampling.short_aim)
    return Dynamics(sampling.reset, sampling.step, tables, name="table", aim=sampling.aim)


def _explorable(model: Model, is_given_as_data: bool) -> Array:
    """The states for exploring starts: any that is not terminal in a user's table, and else those that are reachable.

    Other tasks have rows for states that cannot occur, such as the inside of a wall.
    """
    states = ~model.terminal
    return states if is_given_as_data and states.any() else model.reachable


def _exploring_chances(states: Array, allowed: Array | None, actions: int) -> Array:
    """The chance of each state and first action: every state is equally likely, and so is each of its actions."""
    offered = np.ones((len(states), actions)) if allowed is None else allowed
    return np.ravel(offered / offered.sum(axis=1, keepdims=True) * states[:, None] / states.sum())
