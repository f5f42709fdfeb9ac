"""A run's memory by name, as checkpoints and run files hold it. The loop's own indexes are left out, and rebuilt.

Fields are read by name too, so a snapshot outlives any change to the loop's records.
"""

from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.learning.loop.agent import Arrays
from tdgui.learning.loop.rewards import restore_totals, totals_of
from tdgui.learning.loop.state import DIVERGED, NEVER, NONE, PATH_STEPS, POSITION, RUNNING, with_pose
from tdgui.learning.memory import Shapes, parts_of, widened
from tdgui.learning.structures.active import RING

Snapshot = dict[str, Array]
STORED_POSITION = np.dtype(list(POSITION.items()))
TRACE = np.dtype([("state", "i8"), ("action", "i8"), ("value", "f8"), ("alpha", "f8")])
STEP = np.dtype([("state", "i4"), ("action", "i4"), ("reward", "f8"), ("rho", "f8"), ("visits", "i8"), ("first", "?")])
OUTCOME = np.dtype(
    [("state", "i4"), ("action", "i4"), ("next_state", "i4"), ("terminated", "?"), ("reward", "f8"), ("count", "f8")]
)
LISTS = {"traces": TRACE, "episode": STEP, "model": OUTCOME}


def by_name(records: Array, dtype: np.dtype[Any]) -> Array:
    """Records as another type. A field that they lack is 0."""
    result: Array = np.zeros(records.shape, dtype)
    shared = [name for name in dtype.names or () if name in (records.dtype.names or ())]
    result[shared] = records[shared]
    return result


def live_traces(arrays: Arrays) -> Array:
    count = arrays.cursors["traces"][0]
    traces = np.zeros(count, TRACE)
    traces["state"], traces["action"] = np.divmod(arrays.trace_cells[0, :count], arrays.q.shape[2])
    traces["value"] = arrays.trace_values[0, :count]
    traces["alpha"] = arrays.trace_alphas[0, :count]
    return traces


def recent_path(arrays: Arrays, known_from: int) -> Array:
    """(state, action) for the episode's latest steps."""
    steps, t = (int(arrays.cursors[name][0]) for name in ("steps", "t"))
    cells = arrays.path[np.arange(max(steps - min(t, PATH_STEPS), known_from), steps) % PATH_STEPS]
    return np.stack(np.divmod(cells.astype("i8"), arrays.visits.shape[2]), axis=1)


def take_snapshot(arrays: Arrays, shapes: Shapes, path_from: int) -> Snapshot:
    """Copies of all that the first run needs to go on, besides its settings, its log and its world."""
    now = arrays.cursors[0]
    position = by_name(arrays.cursors[:1], with_pose(STORED_POSITION, len(now.pose)))
    snapshot = {"position": position, "q": arrays.q[0].copy()}
    snapshot["visits"] = arrays.visits[0].copy()
    snapshot["choice"] = arrays.choices[0, now.steps & 1].copy()
    snapshot["path"] = recent_path(arrays, path_from)
    snapshot["reward_totals"] = totals_of(now, arrays.reward_totals[0])
    snapshot |= {f"memory.{name}": np.array(part[0]) for name, part in parts_of(arrays, shapes)}
    if arrays.features and arrays.features.computed:
        snapshot |= {f"ring.{name}": getattr(arrays.features, name)[0].copy() for name in RING}
        snapshot["trail"] = arrays.features.trail.copy()
    if arrays.trace_places.size:
        snapshot["traces"] = live_traces(arrays)
    if arrays.episode.size:
        snapshot["episode"] = by_name(arrays.episode[0, now.episode_start :][: now.episode_length], STEP)
    if arrays.last_visits.size:
        snapshot["last_visits"] = arrays.last_visits[0].copy()
    if arrays.chains.size:
        outcomes = arrays.outcomes[0, : now.outcomes]
        snapshot["model"] = model = by_name(outcomes, OUTCOME)
        model["state"], model["action"] = np.divmod(outcomes["cell"], arrays.visits.shape[2])
    return snapshot


def restore_snapshot(arrays: Arrays, shapes: Shapes, snapshot: Snapshot) -> Arrays:
    arrays.cursors[:] = by_name(snapshot["position"], arrays.cursors.dtype)
    now = arrays.cursors[0]
    actions = arrays.visits.shape[2]
    arrays.q[0] = snapshot["q"]
    arrays.visits[0] = snapshot["visits"]
    arrays.choices[0, now.steps & 1] = snapshot["choice"]
    restore_totals(now, arrays.reward_totals[0], snapshot.get("reward_totals"), arrays.log[0])
    path = snapshot["path"]
    arrays.path[np.arange(now.steps - len(path), now.steps) % PATH_STEPS] = path[:, 0] * actions + path[:, 1]
    for name, part in parts_of(arrays, shapes):
        part[0] = snapshot[f"memory.{name}"]
    if arrays.features and arrays.features.computed:
        ring: Any = {name: snapshot[f"ring.{name}"][None].copy() for name in RING}
        arrays = arrays._replace(features=arrays.features._replace(**ring, trail=snapshot["trail"].copy()))
    if arrays.trace_places.size:
        arrays = _restore_traces(arrays, snapshot["traces"])
    if arrays.episode.size:
        now.episode_length = count = len(snapshot["episode"])
        steps = by_name(snapshot["episode"], arrays.episode.dtype)
        arrays = arrays._replace(episode=widened(steps[None], max(2 * count, arrays.episode.shape[1])))
    if arrays.last_visits.size:
        arrays.last_visits[0] = snapshot["last_visits"]
    return _restore_model(arrays, snapshot["model"]) if arrays.chains.size else arrays


def _restore_traces(arrays: Arrays, traces: Array) -> Arrays:
    arrays.cursors["traces"] = count = len(traces)
    columns = arrays.q.shape[2]
    cells = (traces["state"] * columns + traces["action"]).astype("u4")
    arrays.trace_places[0, traces["state"] * columns] = np.arange(count)  # where a clearing trace is looked for
    arrays.trace_places[0, cells] = np.arange(count)
    room = max(count, arrays.trace_cells.shape[1])
    lists = {"trace_cells": cells, "trace_values": traces["value"].copy(), "trace_alphas": traces["alpha"].copy()}
    wider: Any = {name: widened(values[None], room) for name, values in lists.items()}
    return arrays._replace(**wider)


def _restore_model(arrays: Arrays, model: Array) -> Arrays:
    now = arrays.cursors[0]
    outcomes = by_name(model, arrays.outcomes.dtype)
    outcomes["cell"] = cells = model["state"] * arrays.visits.shape[2] + model["action"]
    order = np.argsort(cells, kind="stable")
    follows = cells[order[1:]] == cells[order[:-1]]
    outcomes["link"][order[1:][follows]] = order[:-1][follows] + 1
    arrays.chains[0] = 0
    np.maximum.at(arrays.chains[0], cells, np.arange(1, len(cells) + 1, dtype="u4"))
    seen = model["state"][np.sort(np.unique(model["state"], return_index=True)[1])]
    arrays.states_seen[0, : len(seen)] = seen
    now.outcomes = len(model)
    now.states_seen = len(seen)
    return arrays._replace(outcomes=widened(outcomes[None], max(2 * len(model), arrays.outcomes.shape[1])))


def _fields(dtype: np.dtype[Any]) -> dict[str, np.dtype[Any]]:
    return {name: dtype[name] for name in dtype.names} if dtype.names else {"": dtype}


def within(values: Array, count: int) -> bool:
    return bool(((values >= 0) & (values < count)).all())


def _ring_is_sound(snapshot: Snapshot, rows: int) -> bool:
    ring = {name: snapshot[f"ring.{name}"] for name in RING}
    room, width = ring["indices"].shape
    return (
        room.bit_count() == 1
        and all(len(part) == room for part in ring.values())
        and within(ring["rows"], rows)
        and within(ring["counts"], width + 1)
        and within(ring["indices"], max(len(snapshot["q"]), width))
        and bool(np.isfinite(ring["values"]).all())
    )


def is_sound(snapshot: Snapshot, like: Snapshot) -> bool:
    """Whether a snapshot from a file fits the run that gave `like`. The loop trusts every index in it."""
    states, actions = like["visits"].shape
    for name, model in like.items():
        array = snapshot.get(name, model if name == "reward_totals" else None)  # older files lack them
        has_any_length = name in (*LISTS, "path", "tape", "reward_totals") or name.startswith("ring.")
        fixed_axes = slice(1 if has_any_length else 0, None)
        if array is None or array.ndim != model.ndim or array.shape[fixed_axes] != model.shape[fixed_axes]:
            return False
        needed = {field for field in _fields(model.dtype).items() if field[0] != "rho"}  # older runs never use it
        if not needed <= _fields(array.dtype).items():
            return False

    now = snapshot["position"][0]
    path = snapshot["path"]
    lists = {name: snapshot[name] for name in LISTS if name in like}
    named = now["t"] + 1 if "trail" in like else states  # computed features' states are named by their step
    listed_states = {"traces": len(like["q"]), "episode": named, "model": states}
    return all(
        [
            0 <= now["t"] <= now["steps"] < NEVER and now["episodes"] >= 0,
            0 <= now["state"] < states and NONE <= now["held"] < actions,
            now["status"] in (RUNNING, DIVERGED) and np.isfinite(now["pose"]).all(),
            np.isfinite(snapshot["q"]).all() and (snapshot["visits"] >= 0).all(),
            len(path) <= min(PATH_STEPS, now["steps"]) and within(path[:, 0], states) and within(path[:, 1], actions),
            *(within(each["state"], listed_states[name]) for name, each in lists.items()),
            *(within(each["action"], actions) for each in lists.values()),
            "trail" not in like or _ring_is_sound(snapshot, states),
            "model" not in lists or within(lists["model"]["next_state"], states),
            "traces" not in lists or within(lists["traces"]["action"], like["q"].shape[1]),
        ]
    )
