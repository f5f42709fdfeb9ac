"""A Q-table, or features and their weights, in the formats that other programs read."""

import itertools
import json
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, notices
from tdgui.features.description import described
from tdgui.features.features import Features
from tdgui.files.standalone import standalone_source
from tdgui.files.writing import PathName, atomic, format_of, write_csv, write_text
from tdgui.learning.registry import predicts
from tdgui.settings import Settings
from tdgui.settings.schedules import Exponential, extremes
from tdgui.settings.validation import plain
from tdgui.worlds.world import World

CARRY_FEATURES = (".json", ".py")
WEIGHTS_FORMAT = "tdgui weights"


@dataclass(frozen=True)
class Learned:
    weights: Array  # without features they are the table
    world: World
    settings: Settings
    episodes: int
    features: Features | None = None

    @property
    def table(self) -> Array:
        """Q, or V as one column."""
        return self.features.by_row(self.weights) if self.features else self.weights

    @property
    def columns(self) -> list[str]:
        return ["V"] if predicts(self.settings) else self.world.action_names


def state_labels(world: World) -> Iterator[str]:
    """Each row's label: its number, and then what it stands for, unless the state is only that number."""
    dimensions = [d for d in world.buckets.shown if d.count > 1]
    if len(dimensions) == 1 and dimensions[0].high is None and not dimensions[0].low and not dimensions[0].labels:
        return map(str, range(world.shape[0]))
    parts = ([f"{d.name} {d.label(i)}" for i in range(d.count)] for d in dimensions)
    return (f"{row}: {', '.join(names)}" for row, names in enumerate(itertools.product(*parts)))


def write_table_csv(path: PathName, world: World, columns: list[str], table: Array) -> None:
    rows = zip(state_labels(world), table, strict=True)
    write_csv(path, ["state", *columns], ([label, *row.tolist()] for label, row in rows))


def _csv(path: PathName, learned: Learned) -> None:
    write_table_csv(path, learned.world, learned.columns, learned.table)


def _npy(path: PathName, learned: Learned) -> None:
    with atomic(path) as file:
        np.save(file, learned.table)


def bucket_settings(world: World) -> dict[str, Any]:
    """The settings that give this world's buckets, with nothing left to a default."""
    cut = [dimension for dimension in world.buckets.dimensions if dimension.high is not None]
    if not cut:
        return {}
    return {
        "buckets": [dimension.count for dimension in cut],
        "ranges": [[dimension.low, dimension.high] for dimension in cut],
        "bucket_rule": cut[0].rule,
    }


def _spelled_out(learned: Learned) -> dict[str, Any]:
    """The settings as plain data, with the step limit and the buckets that were really used."""
    settings = {key: value for key, value in learned.settings.given().items() if not isinstance(value, list)}
    settings |= {"env": learned.world.name, "max_steps": learned.world.limit}
    settings |= bucket_settings(learned.world)
    if learned.features and learned.settings.buckets:
        settings.setdefault("buckets", learned.settings.buckets)  # groups of discrete states
    return dict(json.loads(json.dumps(plain(settings), default=repr)))


def _json(path: PathName, learned: Learned) -> None:
    world = learned.world
    dimensions = world.buckets.dimensions
    document = {
        "format": "tdgui table",
        "version": 1,
        "settings": _spelled_out(learned),
        "episodes": learned.episodes,
        "actions": learned.columns,
        "env_actions": plain(world.env_actions),
        "dimensions": [{"name": d.name, "count": d.count, "edges": d.edges.tolist()} for d in dimensions],
        "allowed": None if world.allowed is None else world.allowed.tolist(),
    }
    if features := learned.features:
        document |= {"format": WEIGHTS_FORMAT, "features": described(features), "weights": learned.weights.tolist()}
    if features is None or features.listed:
        document["q"] = learned.table.tolist()
    write_text(path, json.dumps(document, default=repr))


def _course_pickle(path: PathName, learned: Learned) -> None:
    """The Hugging Face Deep RL course's `q-learning.pkl`. It has no masks, so masked actions get the lowest value."""
    world = learned.world
    settings = learned.settings
    table = learned.table
    least, most = extremes(settings.epsilon)
    model: dict[str, Any] = {
        "env_id": world.name,
        "max_steps": world.limit,
        "n_training_episodes": learned.episodes,
        "n_eval_episodes": settings.eval_episodes,
        "eval_seed": [],
        "learning_rate": extremes(settings.alpha)[1],
        "gamma": settings.gamma,
        "max_epsilon": most,
        "min_epsilon": least,
        "decay_rate": settings.epsilon.rate if isinstance(settings.epsilon, Exponential) else 0.0,
        "qtable": np.maximum(world.offered(table), table.min() - 1),
        "settings": _spelled_out(learned),  # ours: the course's keys cannot describe every task
    }
    if world.task.options:
        model |= world.task.options.in_course_pickle(world.all_options(settings.env_options))
    with atomic(path) as file:
        pickle.dump(model, file, protocol=4)


def _python(path: PathName, learned: Learned) -> None:
    write_text(path, standalone_source(learned.weights, learned.world, learned.settings, learned.features))


EXPORTS: dict[str, tuple[str, Callable[[PathName, Learned], None]]] = {
    ".csv": ("Spreadsheet", _csv),
    ".npy": ("NumPy array", _npy),
    ".json": ("JSON with settings", _json),
    ".pkl": ("Hugging Face course pickle", _course_pickle),
    ".py": ("Standalone Python player", _python),
}


def check_carries(path: PathName, suffix: str, features: Features | None) -> None:
    """Refuses a format that would hold neither the features nor the policy that they give."""
    if features is None or features.listed or suffix not in EXPORTS:
        return
    if features.function and not features.function.code.complete:
        raise InputError(
            f"{path}: {features.function.entry} uses objects that cannot be written as text, so this file could not "
            "carry the features. Put the function in a .py file of its own, or save a .tdrun."
        )
    if suffix not in CARRY_FEATURES:
        raise InputError(
            f"{path}: a {suffix} file holds a table, and cannot carry features ({features.name}). "
            f"Export {', '.join(CARRY_FEATURES)} or .tdrun."
        )


def export_table(path: PathName, learned: Learned) -> None:
    suffix = format_of(path, EXPORTS)
    _, write = EXPORTS[suffix]
    write(path, learned)
    if learned.features and suffix not in CARRY_FEATURES:
        notices.warning(
            "%s holds the values by state. A %s file cannot carry the features and their weights; %s and .tdrun can.",
            path,
            suffix,
            ", ".join(CARRY_FEATURES),
        )
