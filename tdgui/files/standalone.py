"""A Python file that holds a table, or features and their weights, and plays it with only NumPy and Gymnasium."""

import base64
import io
from string import Template
from typing import Any

import numpy as np
from gymnasium import spaces

from tdgui.compiled.jit import Array
from tdgui.features.description import described
from tdgui.features.features import Features
from tdgui.settings import Settings
from tdgui.settings.sources import RESOURCES, runs_code
from tdgui.settings.text_files import read_text
from tdgui.settings.validation import plain
from tdgui.worlds.model import Model, Outcomes
from tdgui.worlds.python_envs.loading import OBJECT
from tdgui.worlds.world import World

RUNNING_CODE = ["builtins", "types"]  # the modules that the template "modules" needs
# For each kind of features: the templates that compute them, and the modules that those need.
PARTS = {
    "listed": (["listed"], []),
    "tiles": (["scaled", "tiles"], []),
    "fourier": (["scaled", "fourier"], []),
    "polynomial": (["scaled", "polynomial"], []),
    "function": (["modules", "function"], RUNNING_CODE),
}


def standalone_source(learned: Array, world: World, settings: Settings, features: Features | None = None) -> str:
    """The player's source. `learned` is the table, or the weights.

    Every value goes in through `repr`, so no name can become code.
    """
    is_our_table = world.name.startswith("tdgui/") and world.model is not None
    task = _task_of(world)
    is_made_by_id = not (is_our_table or task or runs_code(world.name) or world.name.endswith(OBJECT))
    values = {
        "env_id": world.name if is_made_by_id else None,
        "options": plain(world.task.checked_options(settings.env_options)) if is_made_by_id else {},
        "limit": world.limit,
        "axes": [dimension.axis[:3] for dimension in world.buckets.dimensions],
        "keys": _keys(world.space),
        "allowed": None if world.allowed is None else world.allowed.astype(int).tolist(),
        "model": None,
    }
    if is_our_table and world.model is not None:
        values["model"] = _packed(world.model)
    array = f"np.array({_rows(learned.tolist())})"
    parts = ["table"]
    modules: list[str] = []
    data = f"Q = {array}"
    if features:
        description = described(features)
        parts, modules = PARTS[description["kind"]]
        parts = [*parts, "weights"]
        data = f"FEATURES = {_entries(description)}\nWEIGHTS = {array}"
    if task:
        parts = list(dict.fromkeys([*parts, "modules", "task"]))
        modules = RUNNING_CODE
    return Template(_template("player")).substitute(
        {key: repr(value) for key, value in values.items()},
        actions=_source(world.env_actions),
        imports="\n".join(f"import {module}" for module in sorted(["base64", "copy", "io", "sys", *modules])),
        functions="\n\n".join(_template(f"player_{part}") for part in parts),
        learned=data,
        task=_entries(task) if task else None,
    )


def _is_gymnasiums(world: World) -> bool:
    return any(not name.startswith("tdgui/") for name in world.task.ids)


def _task_of(world: World) -> dict[str, Any] | None:
    """A task of plain functions as text, unless Gymnasium has the task or the text would not be enough."""
    functions = world.task.functions
    if functions is None or not functions.code.complete or _is_gymnasiums(world):
        return None
    played = [role for role in ("reset", "step", "observe") if role in functions.functions]
    parameters = {}
    for role in played:
        parameters[role] = {parameter.name: given for parameter, given in functions.arguments(role) if given}
    text = {"source": functions.code.source, "modules": functions.code.siblings}
    return text | {"parameters": parameters, "options": world.function_options}


def _template(name: str) -> str:
    return read_text(RESOURCES / "templates" / f"{name}.py.txt")


def _rows(rows: list[Any], indent: str = "") -> str:
    return "".join(["[\n", *(f"{indent}    {row!r},\n" for row in rows), f"{indent}]"])


def _entries(description: dict[str, Any]) -> str:
    """A dict with an entry on each line. A list of rows or a source takes a line for each of its own."""

    def text(key: str, value: Any) -> str:
        if key == "source":
            return f'"".join({_rows(value.splitlines(keepends=True), "    ")})'
        return _rows(value, "    ") if key in ("active", "shifts", "c") else repr(value)

    return "".join(["{\n", *(f"    {key!r}: {text(key, value)},\n" for key, value in description.items()), "}"])


def _packed(model: Model) -> str:
    """A model's arrays as an .npz in base64. Written as lists, a large one would take gigabytes to import."""
    file = io.BytesIO()
    np.savez_compressed(file, **{name: getattr(model, name) for name in ("start", "offsets", *Outcomes._fields)})
    return base64.b64encode(file.getbuffer()).decode()


def _source(action: Any) -> str:
    """Python that makes an action again, with the types that `env.step` expects."""
    if isinstance(action, np.ndarray):
        return f"np.array({action.tolist()!r}, {action.dtype.name!r})"
    if isinstance(action, dict):
        return "{" + ", ".join(f"{key!r}: {_source(part)}" for key, part in action.items()) + "}"
    if isinstance(action, tuple):
        return "(" + "".join(f"{_source(part)}, " for part in action) + ")"
    if isinstance(action, list):
        return "[" + ", ".join(map(_source, action)) + "]"
    return repr(plain(action))


def _keys(space: Any) -> Any:
    """The order in which the parts of a Dict or Tuple observation are read."""
    if isinstance(space, spaces.Dict):
        return [(key, _keys(part)) for key, part in space.spaces.items()]
    if isinstance(space, spaces.Tuple):
        return [(i, _keys(part)) for i, part in enumerate(space.spaces)]
    return None
