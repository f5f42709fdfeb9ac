"""A timeline as the plain data of a run file, and back."""

from dataclasses import asdict
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact.evaluation import Evaluation
from tdgui.files.archive import settings_in, stored_settings
from tdgui.learning import state
from tdgui.migration.tasks import world_of_format_1
from tdgui.run.start import Start
from tdgui.run.timeline import Change, Checkpoint, Timeline
from tdgui.settings import Settings
from tdgui.settings.sources import require_consent
from tdgui.settings.validation import validate
from tdgui.worlds.bridge import ASKED, Bridge
from tdgui.worlds.catalogue import make_world, name_of

Contents = tuple[dict[str, Any], dict[str, Array]]


def contents(timeline: Timeline, evaluations: dict[int, Evaluation]) -> Contents:
    """Nothing in it changes as the run goes on, so another thread can write it."""
    start, (steps, episodes) = timeline.start, timeline.end
    arrays = timeline.learners.snapshot() | {"log": timeline.learners.log[0, :episodes]}
    arrays["initial"] = np.asarray(start.initial)
    if start.policy is not None:
        arrays["policy"] = start.policy
    changes: list[dict[str, Any]] = []
    for step, made in timeline.changes.items():
        for change in made:
            if change.table is not None:
                arrays[f"table-{len(changes)}"] = change.table
            changes.append({"step": step, "settings": stored_settings(change.settings)})
    header = {
        "settings": stored_settings(start.settings),
        "present": stored_settings(timeline.learners.settings),
        "task_format": start.task_format,
        "steps": steps,
        "changes": changes,
        "actions": list(timeline.actions.items()),
        "next_actions": list(timeline.next_actions.items()),
        "evaluations": [[episode, asdict(evaluation)] for episode, evaluation in evaluations.items()],
    }
    return header, arrays


def rebuild(stored: Contents, env: Any, drawn: bool) -> tuple[Timeline, dict[int, Evaluation]]:
    """`env` is the user's word on the environment: an object, or a name that may run code."""
    header, arrays = stored
    instance = None if env is None or isinstance(env, str) else env
    named: dict[str, Any] = {} if env is None else {"env": env}
    if instance is not None:
        named = {"env": name_of(instance), "env_options": {}}

    def read(values: dict[str, Any]) -> Settings:
        settings = validate(Settings, settings_in(values) | named)
        require_consent(settings.env, env)
        return settings

    settings = read(header["settings"])
    task_format = header.get("task_format", 1)
    world = (world_of_format_1 if task_format == 1 else make_world)(settings, instance, drawn)
    _require(arrays["q"].shape == world.shape, f"its table is {arrays['q'].shape}, but the task needs {world.shape}")
    policy = arrays.get("policy")
    _require((policy is None) == (settings.policy is None) and (policy is None or policy.shape == world.shape))
    initial = np.broadcast_to(arrays["initial"].astype(float), world.shape if arrays["initial"].ndim else ())
    policy = None if policy is None else np.array(policy, float, order="C")
    timeline = Timeline(Start(settings, world, initial, policy, task_format))

    def world_for(later: Settings) -> Any:
        same = isinstance(world, Bridge) or later.env_options == settings.env_options
        changed = world if same else make_world(later)
        _require(changed.shape == world.shape and later.algorithm == settings.algorithm)
        _require((later.n_step, later.planning_steps) == (settings.n_step, settings.planning_steps))
        return changed

    for i, change in enumerate(header["changes"]):
        later = read(change["settings"])
        table = arrays.get(f"table-{i}")
        table = None if table is None else np.broadcast_to(table.astype(float), world.shape)
        timeline.changes.setdefault(int(change["step"]), []).append(Change(later, world_for(later), table))
    timeline.actions, timeline.next_actions = (
        {int(step): int(action) for step, action in header[name]} for name in ("actions", "next_actions")
    )
    _require(all(0 <= a < world.shape[1] for a in (*timeline.actions.values(), *timeline.next_actions.values())))
    timeline.marks = sorted({*timeline.changes, *timeline.actions, *timeline.next_actions})

    present = read(header["present"])
    timeline.learners.configure(world_for(present), present)
    _check(arrays, timeline, int(header["steps"]))
    now = arrays["cursor"][0]
    checkpoint = Checkpoint(int(now["steps"]), int(now["episodes"]), present, timeline.learners.world, arrays)
    timeline.restore(checkpoint)
    timeline.checkpoints.append(checkpoint)
    timeline.learners.log = arrays.pop("log").view(state.EPISODE)[None]
    timeline.reached = int(header["steps"]), timeline.learners.log.shape[1]
    return timeline, {int(episode): Evaluation(**fields) for episode, fields in header["evaluations"]}


def _require(holds: Any, fault: str = "its parts do not fit together") -> None:
    if not holds:
        raise InputError(f"this run cannot be used: {fault}.")


def _check(arrays: dict[str, Array], timeline: Timeline, steps: int) -> None:
    """The loop does not check its indices, so every one that a file supplies is checked here."""
    learners = timeline.learners
    for name, model in learners.snapshot().items():
        free = name in ("entries", "tape")  # of any length
        _require(arrays[name].dtype == model.dtype and arrays[name].shape[free:] == model.shape[free:])
        _require(arrays[name].ndim == model.ndim)
    (states, actions), now, entries = learners.world.shape, arrays["cursor"][0], arrays["entries"]
    _require(arrays["log"].dtype == state.EPISODE and arrays["log"].ndim == 1)
    _require(0 <= now["episodes"] <= len(arrays["log"]) and 0 <= now["t"] <= now["steps"] <= steps < state.NEVER)
    _require(now["state"] < states and state.NONE <= now["held"] < actions and now["used"] == len(entries))
    _require(now["status"] in (state.RUNNING, state.DIVERGED) and np.isfinite(now["pose"]).all())
    _require((entries["state"] < states).all() and (entries["action"] < actions).all())
    _require((entries["cell"] < states * actions).all() and (arrays["visits"] >= 0).all())
    if learners.settings.planning_steps:
        seen = entries["seen"][: max(now["states_seen"], 0)]
        _require(len(seen) == now["states_seen"] == arrays["visits"].any(axis=1).sum())
        _require(
            (entries["next"] < states).all() and (seen < states).all() and arrays["visits"][seen].any(axis=1).all()
        )
        _require((entries["link"] <= np.arange(len(entries))).all() and (arrays["lookup"] <= len(entries)).all())
        _require(((arrays["lookup"] > 0) == (arrays["visits"].ravel() > 0)).all())
    elif learners.settings.lambda_:
        _require((entries["link"] < states * actions).all())
    if "tape" in arrays:
        _require((np.abs(arrays["tape"][:, ASKED]) < 2**32).all())
