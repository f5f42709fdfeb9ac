"""What a run of format 1 had learned. That format held the loop's own records, where format 2 holds named memory."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.functions.code import Code
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.learners import Learners
from tdgui.learning.snapshots import OUTCOME, STEP, STORED_POSITION, TRACE, Snapshot, by_name
from tdgui.settings.algorithms import OwnAlgorithm
from tdgui.worlds.world import World

NEXT_VALUES = 2  # the place, in format 1's `rows`, of the values by which A′ was chosen


@cache
def double_q() -> OwnAlgorithm:
    """The setting for a Double Q run, which goes on as it began."""
    path = Path(__file__).with_name("double_q.py")
    name = OwnAlgorithm("double-q")
    name.algorithm = Algorithm.read(name, Code(path.name, path.read_text("utf-8")), built_in=True)
    return name


def algorithm_of(name: str) -> str:
    return double_q() if name == "double-q" else name


def policy_of(table: Array, world: World) -> Array:
    """Format 1 followed every policy table greedily. One that looks like probabilities is doubled, to keep it so."""
    return 2 * table if world.holds_chances(table) else table


def log_of(log: Array) -> Array:
    return _renamed(log, level="exploration")


def snapshot_of(arrays: dict[str, Array], learners: Learners) -> Snapshot:
    """`learners` has the run's settings, and so shows which memory it needs."""
    wanted = learners.snapshot()
    now = arrays["cursor"][0]
    entries = arrays["entries"]
    columns = wanted["q"].shape[1]
    snapshot: Snapshot = {name: arrays[name] for name in ("visits", "tape", "allowed") if name in arrays}
    snapshot["position"] = by_name(_renamed(arrays["cursor"], level="exploration"), STORED_POSITION)
    snapshot["q"] = arrays["q"][:, :columns]
    snapshot["path"] = np.zeros((0, 2), "i8")
    values = arrays["rows"][NEXT_VALUES]
    if (allowed := arrays.get("allowed", learners.world.allowed)) is not None:
        values = np.where(allowed[now["state"]], values, -np.inf)
    snapshot["choice"] = np.concatenate([values, np.zeros(len(values)), [now["level"]]])

    # Format 1's `extra` was Double Q's two tables, or Monte Carlo's counts. `q_old` was the true online methods'.
    tables = iter(arrays["extra"][:, :, :columns])
    for name in (name for name in wanted if name.startswith("memory.")):
        snapshot[name] = next(tables) if wanted[name].ndim else np.array(now["q_old"])

    # Format 1's `entries` were the traces, the episode's steps or the model's outcomes.
    if "traces" in wanted:
        snapshot["traces"] = by_name(_renamed(entries, weight="alpha"), TRACE)
    if "model" in wanted:
        snapshot["model"] = by_name(_renamed(entries, value="reward", weight="count", next="next_state"), OUTCOME)
    if "episode" in wanted:
        steps = by_name(_renamed(entries, value="reward", weight="visits"), STEP)
        steps["visits"] += 1
        if "last_visits" in wanted:
            steps["first"][np.unique(entries["cell"], return_index=True)[1]] = True
            snapshot["last_visits"] = np.zeros_like(wanted["last_visits"])
            snapshot["last_visits"][entries["cell"]] = now["steps"] - len(steps) + 1 + np.arange(len(steps))
        else:
            steps = steps[max(len(steps) - learners.settings.n_step + 1, 0) :]
        snapshot["episode"] = steps
    return snapshot


def _renamed(records: Array, **names: str) -> Array:
    """A view of the records in which fields have new names, given as `old="new"`."""
    fields: Any = records.dtype.fields or {}
    layout = {names.get(name, name): field for name, field in fields.items()}
    formats, offsets = zip(*layout.values(), strict=True)
    dtype = {"names": list(layout), "formats": formats, "offsets": offsets, "itemsize": records.itemsize}
    renamed: Array = records.view(np.dtype(dtype))  # type: ignore[call-overload]
    return renamed
