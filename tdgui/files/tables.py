"""Someone's Q-table, in whatever form they have it."""

import json
import math
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief, within
from tdgui.files import archive
from tdgui.files.delimited import Sheet
from tdgui.files.labels import action_columns, state_of
from tdgui.files.pickles import read_pickle
from tdgui.files.sheets import table_in
from tdgui.files.writing import PathName
from tdgui.settings import limits
from tdgui.settings.sources import check_size, read_text
from tdgui.worlds.world import World

TABLE_KEYS = ("q", "qtable", "q_table", "table", "q_values", "data")
SUFFIXES = (".csv", ".tsv", ".txt", ".npy", ".npz", ".json", ".pkl", ".pickle", ".tdrun")


@dataclass(frozen=True)
class TableFile:
    path: Path
    content: Any  # a Sheet, an array, nested lists, or a dict by state
    settings: dict[str, Any] = field(default_factory=dict)  # what the file says that it was made with

    def table(self, world: World, columns: int | None = None) -> Array:
        with within(self.path):
            content = table_in(self.content, world) if isinstance(self.content, Sheet) else self.content
            return fit(content, world, columns)


def open_table(name: PathName) -> TableFile:
    if not isinstance(name, str | PathLike):
        raise InputError(f"{brief(name)} is not a file's name. To check an array, save it with np.save.")
    path = Path(name)
    with within(path):
        check_size(path, limits.TABLE_FILE_BYTES)
        try:
            return TableFile(path, *_read(path))
        except (InputError, UnicodeDecodeError):
            raise
        except archive.DAMAGE as error:
            raise InputError(f"it cannot be read as a {path.suffix} file ({error}).") from None


def _read(path: Path) -> tuple[Any, dict[str, Any]]:
    match path.suffix.lower():
        case ".npy":
            with path.open("rb") as file:
                return archive.read_npy(file, path.stat().st_size), {}
        case ".npz":
            with archive.open_zip(path) as zipped:
                arrays = archive.read_members(zipped)
            return _unwrap(arrays if len(arrays) != 1 else arrays.popitem()[1])
        case ".tdrun":
            header, arrays = archive.read_archive(path)
            return arrays["q"], archive.settings_in(header["present"])
        case ".json":
            return _unwrap(json.loads(read_text(path, limits.TABLE_FILE_BYTES)))
        case ".pkl" | ".pickle":
            return _unwrap(read_pickle(path))
        case ".py" | ".xlsx" | ".xls" | ".ods":
            raise InputError(f"tables are read from {', '.join(SUFFIXES)} files. Save it as one of those.")
    return Sheet(path), {}


def _unwrap(content: Any) -> tuple[Any, dict[str, Any]]:
    """The table inside a document, and the settings beside it."""
    keys = {str(key).lower(): key for key in content} if isinstance(content, dict) else {}
    found = next((keys[name] for name in TABLE_KEYS if name in keys), None)
    if found is None:
        return content, {}
    if {"columns", "index", "data"} <= content.keys():  # pandas' "split"
        rows = (dict(zip(content["columns"], row, strict=True)) for row in content["data"])
        return dict(zip(content["index"], rows, strict=True)), {}
    settings = dict(content["settings"]) if isinstance(content.get("settings"), dict) else {}
    if "env_id" in content and not settings:  # the Hugging Face course's
        options = {"map_name": content.get("map_name"), "is_slippery": content.get("slippery")}
        settings = {"env": content["env_id"], "gamma": content.get("gamma"), "max_steps": content.get("max_steps")}
        if "frozenlake" in str(content["env_id"]).lower():
            settings["env_options"] = {key: value for key, value in options.items() if value is not None}
    return content[found], {key: value for key, value in settings.items() if value is not None}


def fit(content: Any, world: World, columns: int | None = None) -> Array:
    """Numbers as (states, actions). They may come flat, or shaped like the grid or the buckets."""
    states, actions = world.shape[0], columns or world.shape[1]
    if isinstance(content, list) and len(content) == states and all(isinstance(row, dict) for row in content):
        content = {row.get("state", place): row for place, row in enumerate(content)}
    table = _by_state(content, world, actions) if isinstance(content, dict) and content else _array(content)
    shapes = [(states, actions), (*world.buckets.counts, actions), (states * actions,)]
    if _squeezed(table.shape) not in map(_squeezed, shapes):
        way = "Transpose it." if table.shape == (actions, states) else "Check the task, its options and its buckets."
        raise InputError(f"the table has shape {table.shape}, but {world.name} needs {(states, actions)}. {way}")
    table = np.ascontiguousarray(table.reshape(states, actions))
    if (masked := np.isneginf(table)).any():  # such actions only have to be the worst
        table = np.where(masked, np.min(table, where=~masked, initial=0) - 1, table)
    for state, action in np.argwhere(~(np.abs(table) < 1e100))[:1].tolist():
        raise InputError(f"state {state}, action {action}: {table[state, action]} is not a usable number.")
    return table


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


def _array(content: Any) -> Array:
    shape, first = list[int](), content
    while isinstance(first, list | tuple) and first and len(shape) <= 64:
        shape.append(len(first))
        first = first[0]
    if math.prod(shape) * np.size(first) > limits.TABLE_CELLS or len(shape) > 64:
        raise InputError(f"the table is over the limit of {limits.TABLE_CELLS:,} cells.")
    _check_cells(content, [*shape, *np.shape(first)], [])
    return np.array(content, float)


def _check_cells(content: Any, shape: list[int], place: list[int]) -> None:
    if isinstance(content, list | tuple) and shape and len(content) == shape[0]:
        if len(shape) > 1 or not all(type(cell) is float for cell in content):
            for i, item in enumerate(content):
                _check_cells(item, shape[1:], [*place, i])
    elif hasattr(content, "__array__") and list(np.shape(content)) == shape:
        if (dtype := np.asarray(content).dtype).kind not in "biuf":
            raise InputError(f"it holds an array of {dtype}, not of numbers.")
    elif shape or not isinstance(content, int | float) or 1e300 < abs(content) < math.inf:
        where = f"at {place}: " if place else ""
        raise InputError(f"{where}{brief(content)} is not {f'a list of {shape[0]} values' if shape else 'a number'}.")


def _by_state(content: dict[Any, Any], world: World, actions: int) -> Array:
    """A dict from a state, or its coordinates, to its row. States that it leaves out were never met: 0."""
    states = world.shape[0]
    if len(content) != states and all(isinstance(v, dict) and len(v) == states > actions for v in content.values()):
        return np.stack([_by_state(column, world, 1)[:, 0] for column in _in_order(content, world)], 1)  # pandas'
    table = np.zeros((states, actions))
    for key, row in content.items():
        if (state := state_of(key, world.buckets.counts)) is None or state >= states:
            raise InputError(
                f"{brief(key)} is not one of the {states:,} states of {world.name}. A dict should go from "
                'states to rows, or hold the table under "q" or "qtable".'
            )
        with within(f"state {key}"):
            values = _array(_in_order(row, world) if isinstance(row, dict) else row)
            if values.size != actions:
                raise InputError(f"it has {values.size} values, but {world.name} has {actions} actions.")
        table[state] = values.ravel()
    return table


def _in_order(by_action: dict[Any, Any], world: World) -> list[Any]:
    if (columns := action_columns(by_action, world)) is None:
        names = ", ".join(world.action_names)
        raise InputError(f"the actions {brief(list(by_action))} should be numbers from 0, or {names}.")
    values = list(by_action.values())
    return [values[column] for column in columns]
