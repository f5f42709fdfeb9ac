"""The arrays of a batch of runs: making them, and giving them more room."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import bad_setting
from tdgui.features.features import Features
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.helpers import Memory
from tdgui.learning.loop.agent import CHOICE_ROWS, Arrays
from tdgui.learning.loop.rewards import MARKS, spacing_after
from tdgui.learning.loop.state import CURSOR, EPISODE, NEVER, PATH_STEPS, with_pose
from tdgui.learning.structures.active import feature_arrays, with_ring_for
from tdgui.learning.structures.episode import KEPT_STEP
from tdgui.learning.structures.journal import MOVE
from tdgui.learning.structures.last_outcomes import last_outcomes_size
from tdgui.learning.structures.model import OUTCOME
from tdgui.learning.structures.priority_queue import priority_queue_size
from tdgui.settings import limits
from tdgui.worlds.world import World

FIRST_ROOM = 64  # for an episode's steps, or a model's outcomes
FIRST_TRACES = 4096
RESERVED_EPISODES = 2**21  # 64 MB of log. Some systems commit all that is reserved.
STRUCTURE_SIZES = {"last_outcomes": last_outcomes_size, "priority_queue": priority_queue_size}
Shapes = dict[str, tuple[int, ...]]


def new_arrays(runs: int, world: World, columns: int, features: Features | None) -> Arrays:
    """The arrays of an algorithm that remembers nothing."""
    states, actions = world.shape

    def empty(dtype: Any) -> Array:
        return np.zeros((runs, 0), dtype)

    q = np.zeros((runs, features.count if features else states, columns))
    return Arrays(
        cursors=np.zeros(runs, with_pose(CURSOR, world.pose_size)),
        q=q,
        visits=np.zeros((runs, states, actions), "i8"),
        memory=empty("f8"),
        choices=np.zeros((runs, CHOICE_ROWS, 2 * actions + 1)),
        trace_cells=empty("u4"),
        trace_values=empty("f8"),
        trace_alphas=empty("f8"),
        trace_places=empty("u4"),
        episode=empty(KEPT_STEP),
        last_visits=empty("i8"),
        outcomes=empty(OUTCOME),
        states_seen=empty("u4"),
        chains=empty("u4"),
        log=empty(EPISODE),
        reward_totals=empty("f8"),
        acting=q,
        target=np.zeros(0),
        answers=np.zeros(0),
        allowed=np.ones((0, 0), bool),
        options=np.zeros(0),
        starts=np.zeros(1, "i8"),
        path=np.zeros(PATH_STEPS, "u4"),
        moves=np.zeros(0, MOVE),
        tally=np.zeros(3, "i8"),
        features=feature_arrays(features, runs) if features else None,
    )


def shapes_of(
    algorithm: Algorithm, options: dict[str, Any], states: int, columns: int, task: tuple[int, int]
) -> Shapes:
    """The shape of each part of an algorithm's own memory. `task` is its states and actions."""

    def shape(memory: Memory) -> tuple[int, ...]:
        count = options.get(memory.count, memory.count)  # type: ignore[arg-type]
        if type(count) is not int or count < 1:
            raise bad_setting(f"algorithm_options.{memory.count}", count, "it should be a whole number from 1 up.")
        if memory.kind in STRUCTURE_SIZES:
            return (STRUCTURE_SIZES[memory.kind](*task),)
        table = states, columns
        return {"table": table, "tables": (count, *table), "state_table": (states, 1), "number": ()}[memory.kind]

    shapes = {name: shape(memory) for name, memory in algorithm.declared.memory.items()}
    if (cells := sum(map(math.prod, shapes.values()))) > limits.MEMORY_CELLS:
        reason = f"its tables would have {cells:,} cells, more than the limit of {limits.MEMORY_CELLS:,}."
        raise bad_setting("algorithm", algorithm.name, reason)
    return shapes


def with_memory(arrays: Arrays, algorithm: Algorithm, shapes: Shapes) -> Arrays:
    """The same arrays, with empty memory for what this algorithm asks for."""
    runs, states, columns = arrays.q.shape
    pairs = arrays.visits[0].size
    needs = {*algorithm.declared.asks, *algorithm.declared.calls}

    def zeros(need: str, size: int, like: Array) -> Array:
        return np.zeros((runs, size if need in needs else 0), like.dtype)

    in_one_step = arrays.features.indices.shape[2] * columns if arrays.features else 1
    traces = min(max(FIRST_TRACES, 4 * in_one_step), states * columns)
    starts = np.array([*accumulate(map(math.prod, shapes.values()), initial=0)], "i8")
    for count in ("traces", "episode_start", "episode_length", "outcomes", "states_seen"):
        arrays.cursors[count] = 0
    return arrays._replace(
        memory=np.zeros((runs, starts[-1])),
        starts=starts,
        trace_cells=zeros("e", traces, arrays.trace_cells),
        trace_values=zeros("e", traces, arrays.trace_values),
        trace_alphas=zeros("e", traces, arrays.trace_alphas),
        trace_places=zeros("e", states * columns, arrays.trace_places),
        episode=zeros("episode", FIRST_ROOM, arrays.episode),
        last_visits=zeros("is_first_visit", pairs, arrays.last_visits),
        outcomes=zeros("model", FIRST_ROOM, arrays.outcomes),
        states_seen=zeros("model", arrays.visits.shape[1], arrays.states_seen),
        chains=zeros("model", pairs, arrays.chains),
    )


def start_of(memory: Memory, initial: Array | float, world: World, features: Features | None) -> Array | float:
    """What a part of an algorithm's own memory holds at first. `initial` is what the learned table holds."""
    if memory.start is not None:
        needs_weights = memory.start != 0 and memory.kind != "number"
        return features.weights_for(memory.start) if features and needs_weights else memory.start
    if memory.kind == "state_table" and np.ndim(initial) and np.shape(initial)[-1] > 1:
        table = np.asarray(initial)
        offered = table if features else world.offered(table)
        return np.asarray(offered.max(axis=1, keepdims=True))  # a state is worth its best action
    return initial


def with_reward_totals(arrays: Arrays, budget: int | None) -> Arrays:
    """A single run keeps its reward by step. So does a batch whose `budget` is in steps, spaced as it will end up."""
    runs = len(arrays.cursors)
    if runs == 1:
        room, spacing = MARKS, 1
    elif budget is None:
        room, spacing = 0, NEVER
    else:
        room, spacing = min(budget + 1, MARKS), spacing_after(budget)
    arrays.cursors["spacing"] = spacing
    return arrays._replace(reward_totals=np.zeros((runs, room)))


def parts_of(arrays: Arrays, shapes: Shapes) -> Iterator[tuple[str, Array]]:
    """A view of each part of the algorithm's own memory, with a row for each run."""
    for (name, shape), start in zip(shapes.items(), arrays.starts.tolist(), strict=False):
        yield name, arrays.memory[:, start : start + math.prod(shape)].reshape(len(arrays.memory), *shape)


def with_room(arrays: Arrays, expected_episodes: int) -> Arrays:
    """The same, with room for at least one more step."""
    cursors = arrays.cursors

    def most(count: str) -> int:
        return max(cursors[count].tolist())  # type: ignore[no-any-return]

    if (done := most("episodes")) >= arrays.log.shape[1]:
        ahead = max(RESERVED_EPISODES // len(cursors), done + done // 2)
        wanted = expected_episodes + 1 if done < expected_episodes else 4 * done
        arrays = arrays._replace(log=widened(arrays.log, max(min(wanted, ahead), done + 16)))
    room = arrays.trace_cells.shape[1]
    if room < arrays.trace_places.shape[1] and 2 * most("traces") > room:
        room = min(4 * most("traces"), arrays.trace_places.shape[1])
        names = "trace_cells", "trace_values", "trace_alphas"
        wider: Any = {name: widened(getattr(arrays, name), room) for name in names}
        arrays = arrays._replace(**wider)
    if 0 < arrays.episode.shape[1] < 2 * most("episode_length"):  # half stays free, so that it is seldom moved down
        arrays = arrays._replace(episode=widened(arrays.episode, 4 * most("episode_length")))
    if arrays.features and arrays.episode.size:
        arrays = arrays._replace(features=with_ring_for(arrays.features, most("episode_length")))
    if 0 < arrays.outcomes.shape[1] <= most("outcomes"):
        arrays = arrays._replace(outcomes=widened(arrays.outcomes, 2 * most("outcomes")))
    return arrays


def widened(array: Array, width: int) -> Array:
    wider: Array = np.zeros((len(array), width), array.dtype)
    if array.size:  # copied as bytes, which is far quicker than field by field
        wider.view("u1")[:, : array.shape[1] * array.itemsize] = array.view("u1")
    return wider
