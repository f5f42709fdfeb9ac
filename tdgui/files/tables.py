"""Opening someone's Q-table, in whatever form they have it."""

import json
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief, within
from tdgui.features.features import Features
from tdgui.files import action_labels, archive, state_labels
from tdgui.files.delimited import Sheet
from tdgui.files.exports import WEIGHTS_FORMAT, bucket_settings
from tdgui.files.fitting import as_array, fit
from tdgui.files.labels import normalised
from tdgui.files.names import state_names
from tdgui.files.pickles import TORCH, read_pickle
from tdgui.files.printed import printed_part, printed_rows, read_printed
from tdgui.files.sheets import table_in
from tdgui.files.state_columns import has_our_labels
from tdgui.files.writing import PathName
from tdgui.settings import limits
from tdgui.settings.text_files import check_file, read_text
from tdgui.worlds.mdp.storing import parse_mdp
from tdgui.worlds.world import World

TABLE_KEYS = (("q", "qtable", "qvalues"), ("table",), ("data",))  # in order of how surely they mean Q
PICKLES = (".pkl", ".pickle", ".p")
SUFFIXES = (".csv", ".tsv", ".txt", ".npy", ".npz", ".json", *PICKLES, ".tdrun")
NOT_TABLES = (".py", ".xlsx", ".xls", ".ods", ".h5", ".hdf5", ".mat", ".parquet", ".gz", ".toml")


class StoredWeights(NamedTuple):
    weights: Array
    name: str  # of their features
    digest: str


@dataclass(frozen=True)
class TableFile:
    path: Path
    content: Any  # a Sheet, an array, nested lists, or a dict. None for weights that no table stands for.
    settings: dict[str, Any] = field(default_factory=dict)  # what the file says that it was made with
    actions: list[Any] = field(default_factory=list)  # what it says that its columns are
    weights: StoredWeights | None = None  # if it is our own file of a run on features
    states: list[Any] = field(default_factory=list)  # what it says that its rows are

    @property
    def stores_edges(self) -> bool:
        """Whether it says where its buckets begin and end. Only our own files do."""
        return has_our_labels(self.content) if isinstance(self.content, Sheet) else "bucket_rule" in self.settings

    def table(self, world: World, columns: int | None = None) -> Array:
        with within(self.path):
            if self.weights and self.content is None:
                raise InputError(
                    f"it holds the weights of {self.weights.name}, not a table. "
                    "They mean something only on the same features, with the same buckets and ranges."
                )
            content = table_in(self.content, world) if isinstance(self.content, Sheet) else self._in_order(world)
            table = fit(content, world, columns)
            self._check_edges(world)
        return table

    def _in_order(self, world: World) -> Any:
        """The content, rearranged by any states and actions that the file lists beside an array."""
        content = self.content
        states, actions = self._names(world)
        if not (states or actions) or not isinstance(content, list | np.ndarray) or not len(content):
            return content
        if isinstance(content[0], dict):
            return content
        table = as_array(content)
        if table.size == world.shape[0] * len(actions) and table.shape != (len(actions), world.shape[0]):
            table = table.reshape(world.shape[0], -1)  # it may be flat, or shaped like the grid
        if table.ndim != 2:
            return content
        if table.shape[1] == len(actions):
            table = _by_listed_actions(table, actions, world)
        return _by_listed_states(table, states, world) if len(table) == len(states) else table

    def _names(self, world: World) -> tuple[list[Any], list[Any]]:
        """What its rows and columns are. Our own files hold their MDP, which may list its names in another order."""
        options = self.settings.get("env_options")
        text = options.get("table") if isinstance(options, dict) else None
        if not (isinstance(text, str) and world.task.takes_table):
            return self.states, self.actions
        mdp = parse_mdp(text)
        names = state_names(world)
        is_reordered = names and sorted(names.names) == sorted(mdp.state_names)
        return list(mdp.state_names) if is_reordered else [], self.actions or list(mdp.action_names)

    def weights_on(self, features: Features | None) -> Array | None:
        """Its weights, if they are for just these features."""
        if self.weights and features and self.weights.digest == features.digest:
            return self.weights.weights
        return None

    def _check_edges(self, world: World) -> None:
        for name, ours in bucket_settings(world).items():
            theirs = self.settings.get(name, ours)
            if np.shape(theirs) == np.shape(ours) and theirs != ours and not _close(theirs, ours):
                raise InputError(
                    f"it was made with {name} = {brief(theirs)}, so its rows are other states than here. "
                    "Give the buckets and ranges that the table was made with."
                )


def _by_listed_actions(table: Array, actions: list[Any], world: World) -> Array:
    """The columns in the task's order. Under other names they stay as they are, unless one shows that to be wrong."""
    if order := action_labels.action_columns(actions, world):
        return action_labels.with_unused_actions(table[:, list(order.values())], order, world)
    if len(actions) == world.shape[1] and actions != world.action_names:
        found = action_labels.actions_of(actions, world)
        if any(action not in (None, column) for column, action in enumerate(found)):
            raise action_labels.not_actions(actions, world)
    return table


def _by_listed_states(table: Array, states: list[Any], world: World) -> Array | dict[str, Array]:
    """The rows by state. They stay as they are if the list only describes them, or is of a smaller task."""
    parts = state_labels.state_parts(states, world)
    if state_labels.are_remarks(parts, world):
        return table
    if len(set(map(str, states))) < len(states):
        raise InputError("it lists a state twice. Keep one of its rows.")
    if not (state_names(world) or state_labels.are_all_or_visited(state_labels.states_of(parts, world), world)):
        return table
    return dict(zip(map(str, states), table, strict=True))


def _close(theirs: Any, ours: Any) -> bool:
    return np.asarray(theirs).dtype.kind in "if" and not isinstance(ours, str) and np.allclose(theirs, ours)


def open_table(name: PathName) -> TableFile:
    if not isinstance(name, str | PathLike):
        raise InputError(f"{brief(name)} is not a file's name. To check an array, save it with np.save.")
    path = Path(name)
    with within(path):
        check_file(path, limits.TABLE_FILE_BYTES)
        try:
            if path.suffix.lower() == ".tdrun":
                return _from_run(path)
            return _unwrap(path, _read(path))
        except (InputError, UnicodeDecodeError):
            raise
        except archive.DAMAGE as error:
            raise InputError(f"it cannot be read as a {path.suffix} file ({error}).") from None


def _from_run(path: Path) -> TableFile:
    header, arrays = archive.read_archive(path)
    settings = archive.settings_in(archive.present_in(header))
    if not header.get("features"):
        return TableFile(path, arrays["q"], settings)
    return TableFile(path, arrays.get(archive.VALUES), settings, weights=_weights(arrays["q"], header["features"]))


def _weights(numbers: Any, features: dict[str, Any]) -> StoredWeights:
    return StoredWeights(np.array(numbers, float), str(features["name"]), str(features["digest"]))


def _read(path: Path) -> Any:
    """What a file holds. Binary formats are told by their first bytes, since people give them any extension."""
    suffix = path.suffix.lower()
    if suffix in NOT_TABLES:
        raise InputError(f"tables are read from {', '.join(SUFFIXES)} files. Save it as one of those.")
    with path.open("rb") as file:
        start = file.peek(8)
        if not start:
            raise InputError("the file is empty.")
        if start.startswith(b"PK\3\4") or suffix == ".npz":
            return _read_zip(path)
        if start.startswith(b"\x93NUMPY"):
            return _read_npy(file, path.stat().st_size)
        if start.startswith(b"\x80") or suffix in PICKLES:
            return read_pickle(file)
    text = read_text(path, limits.TABLE_FILE_BYTES)
    printed = printed_part(text)
    if suffix == ".json":
        try:
            return json.loads(text)
        except json.JSONDecodeError:
            if printed is None or '"' in text:  # Python prints a dict with no double quotes
                raise
    if printed is not None:
        return read_printed(printed)
    return printed_rows(text) or Sheet(text)


def _read_npy(file: IO[bytes], size: int) -> Any:
    _, dtype = archive.npy_header(file)
    if dtype.hasobject:  # `np.save` stores anything but an array of numbers as a pickle, after the header
        return read_pickle(file)
    return archive.read_npy(file, size)


def _read_zip(path: Path) -> Any:
    """The one array in an `.npz`, or a dict of its arrays."""
    arrays = {}
    with archive.open_zip(path) as zipped:
        if any(name.endswith("/data.pkl") for name in zipped.namelist()):
            raise InputError(TORCH)
        for member in zipped.infolist():
            if member.filename.endswith(".npy"):
                with zipped.open(member) as file:
                    arrays[member.filename.removesuffix(".npy")] = _read_npy(file, member.file_size)
    if not arrays:
        raise InputError("it is a zip with no NumPy arrays in it. Unpack it, or save the table with np.save.")
    return arrays.popitem()[1] if len(arrays) == 1 else arrays


def _unwrap(path: Path, content: Any) -> TableFile:
    """The table inside a document, and what stands beside it."""
    if not isinstance(content, dict):
        return TableFile(path, content)
    kind = content.get("format")
    if isinstance(kind, str) and kind == WEIGHTS_FORMAT:
        weights = _weights(content["weights"], content["features"])
        return TableFile(path, content.get("q"), _settings_in(content), list(content["actions"]), weights)
    if {"columns", "index", "data"} <= content.keys():  # pandas' "split"
        rows = [dict(zip(content["columns"], row, strict=True)) for row in content["data"]]
        return TableFile(path, dict(zip(map(str, content["index"]), rows, strict=True)))
    names = [key for key in content if isinstance(key, str)]
    for group in TABLE_KEYS:
        found = [key for key in names if normalised(key) in group]
        if len(found) > 1:
            raise InputError(f"both {found[0]!r} and {found[1]!r} could be the table. Keep one of them.")
        if found:
            actions = _listed(content.get("actions", content.get("columns")))
            states = _listed(content.get("states", content.get("index")))
            return TableFile(path, content[found[0]], _settings_in(content), actions, states=states)
    return TableFile(path, content)


def _listed(names: Any) -> list[Any]:
    is_a_list = isinstance(names, list | tuple) or (isinstance(names, np.ndarray) and names.ndim > 0)
    return list(names) if is_a_list else []


def _settings_in(document: dict[Any, Any]) -> dict[str, Any]:
    settings = dict(document["settings"]) if isinstance(document.get("settings"), dict) else {}
    if "env_id" in document and not settings:  # the Hugging Face course's
        settings = {"env": document["env_id"], "gamma": document.get("gamma"), "max_steps": document.get("max_steps")}
        if "frozenlake" in str(document["env_id"]).lower():
            options = {"map_name": document.get("map_name"), "is_slippery": document.get("slippery")}
            settings["env_options"] = {key: value for key, value in options.items() if value is not None}
    return {key: value for key, value in settings.items() if value is not None}
