"""A timeline as the plain data of a run file, and back. `docs/run-files.md` lists the members."""

from collections import defaultdict
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.exact.evaluation import Evaluation
from tdgui.files.archive import VALUES, VERSION, present_in, settings_in, stored_present, stored_settings
from tdgui.learning.loop.state import NEVER
from tdgui.learning.registry import predicts
from tdgui.run import snapshots
from tdgui.run.by_hand import OUTCOME_SEEDS
from tdgui.run.changes import Change, TextEdit
from tdgui.run.checkpoints import Checkpoint
from tdgui.run.format_1 import learning as format_1
from tdgui.run.format_1.changes import changes_of as changes_of_format_1
from tdgui.run.format_1.tasks import world_of_format_1
from tdgui.run.record import Position, Record, Sample, Tail
from tdgui.run.snapshots import require
from tdgui.run.start import Start
from tdgui.run.stored_algorithm import algorithm_in, stored_algorithm
from tdgui.run.stored_functions import functions_in, stored_functions
from tdgui.run.stored_task import stored_task, task_in
from tdgui.run.timeline import Timeline
from tdgui.run.weights import stored_features
from tdgui.settings import Settings, limits
from tdgui.settings.features import is_matrix
from tdgui.settings.model import LIVE
from tdgui.settings.sources import require_consent
from tdgui.settings.text_files import TABLES
from tdgui.settings.validation import validate
from tdgui.worlds.catalogue import make_world, name_of
from tdgui.worlds.functional.reading import holds_functions
from tdgui.worlds.world import ChosenOutcome

Header = dict[str, Any]
Contents = tuple[Header, dict[str, Array]]
STORED_CHECKPOINTS = 32
STORED_CHECKPOINT_BYTES = 32e6


def contents(timeline: Timeline) -> Contents:
    """A run file's header and arrays. They do not change as the run goes on, so another thread can write them."""
    start = timeline.start
    writer = _Writer(start.settings, timeline.learners.snapshot())
    writer.arrays["initial"] = np.asarray(start.initial)
    if start.policy is not None:
        writer.arrays["policy"] = start.policy
    if start.behaviour is not None:
        writer.arrays["behaviour"] = start.behaviour
    if start.features and is_matrix(start.settings.features):
        writer.arrays["features"] = start.features.matrix().toarray()
    if start.features and start.features.listed:
        writer.arrays[VALUES] = timeline.learners.tables[0]
    header = {
        "settings": stored_settings(start.settings),
        "present": stored_present(start.settings, timeline.learners.settings),
        "algorithm": stored_algorithm(start.settings.algorithm),
        "task": stored_task(start.world),
        "functions": stored_functions(start.settings),
        "features": start.features and {"name": start.features.name, "digest": start.features.digest},
        "task_format": start.task_format,
        "undone": timeline.undone,
        **writer.record("", timeline.record, timeline.log, _worth_storing(timeline)),
        "tails": [writer.tail(f"tail-{i}/", tail) for i, tail in enumerate(timeline.tails)],
    }
    return header, writer.arrays


def _worth_storing(timeline: Timeline) -> list[Checkpoint]:
    """Evenly spread checkpoints, counted from the latest, and the record's end if the run stands elsewhere."""
    regular = [checkpoint for checkpoint in timeline.checkpoints.regular if checkpoint.steps != timeline.steps]
    room = int(min(STORED_CHECKPOINTS, STORED_CHECKPOINT_BYTES / regular[-1].size)) if regular else 0
    stride = len(regular) // max(room, 1) + 1
    spread = regular[::-stride]
    end = timeline.checkpoints.end
    return [end, *spread] if end and end.steps > timeline.steps and end not in spread else spread


class _Writer:
    """Turns the parts of a run into header entries, and gathers their arrays under a folder's name."""

    def __init__(self, first: Settings, arrays: dict[str, Array]) -> None:
        self.first = first
        self.arrays = arrays

    def tail(self, folder: str, tail: Tail) -> Header:
        checkpoints = [] if tail.repeatable else tail.checkpoints[-1:]
        about = {"start": tail.start, "repeatable": tail.repeatable}
        return about | self.record(folder, tail.record, tail.log, checkpoints)

    def record(self, folder: str, record: Record, log: Array, checkpoints: list[Checkpoint]) -> Header:
        self.arrays[f"{folder}log"] = log
        changes = [(step, change) for step, made in record.changes.items() for change in made]
        return {
            "steps": record.end.steps,
            "changes": [
                {"step": step} | self.change(f"{folder}change-{i}/", change) for i, (step, change) in enumerate(changes)
            ],
            "actions": list(record.actions.items()),
            "next_actions": list(record.next_actions.items()),
            "outcomes": list(record.outcomes.items()),
            "evaluations": [[episode, asdict(evaluation)] for episode, evaluation in record.evaluations.items()],
            "errors": list(record.errors.items()),
            "weighted_errors": list(record.weighted_errors.items()),
            "samples": [[step, *sample] for step, sample in record.samples.items()],
            "checkpoints": [self.checkpoint(f"{folder}checkpoint-{i}/", c) for i, c in enumerate(checkpoints)],
        }

    def change(self, folder: str, change: Change) -> Header:
        if change.cells is not None and change.values is not None:
            self.arrays[f"{folder}cells"] = change.cells
            self.arrays[f"{folder}values"] = change.values
        return {"settings": change.settings, "map": change.map}

    def checkpoint(self, folder: str, checkpoint: Checkpoint) -> Header:
        self.arrays |= {folder + name: array for name, array in checkpoint.arrays.items()}
        return self.change(folder, Change.between(self.first, checkpoint.settings))


def rebuild(stored: Contents, env: Any, drawn: bool, algorithm: Any = None, **functions: Any) -> Timeline:
    """The stored timeline. `env`, `algorithm` and `functions` are objects, or names of code, that the user gave."""
    reader = _Reader(stored, env, drawn, algorithm, functions)
    header, _ = stored
    timeline = reader.timeline
    record, log, checkpoints = reader.record("", header, 0)
    present = reader.checkpoint("", reader.settings(present_in(header)), record.end)
    undone = bool(header.get("undone"))
    timeline.adopt(record, log, checkpoints if undone else [*checkpoints, present])
    timeline.tails = [reader.tail(f"tail-{i}/", tail) for i, tail in enumerate(header.get("tails", ()))]
    timeline.learners.configure(timeline.start.world, timeline.start.settings)
    timeline.restore(present)
    timeline.undone = undone

    episodes = record.end.episodes
    for tail in reversed(timeline.tails):
        require(0 <= tail.start.episodes <= episodes)
        episodes = tail.record.end.episodes
    return timeline


class _Reader:
    """Turns header entries and arrays back into the parts of a run, and checks that they fit."""

    def __init__(self, stored: Contents, env: Any, drawn: bool, algorithm: Any, functions: Header) -> None:
        header, arrays = stored
        self.env = env
        self.task = task_in(header.get("task"), header["settings"]["env"], env)
        self.version = header.get("version", VERSION)
        self.algorithm = algorithm_in(header.get("algorithm"), header["settings"]["algorithm"], algorithm)
        if self.version == 1:
            self.algorithm = format_1.algorithm_of(self.algorithm)
        self.functions = functions_in(header.get("functions", {}), header["settings"], functions)
        self.folders: defaultdict[str, dict[str, Array]] = defaultdict(dict)
        for path, array in arrays.items():
            name = path.rpartition("/")[2]
            self.folders[path.removesuffix(name)][name] = array
        self.timeline = Timeline(self._start(header, arrays, drawn))

    def _start(self, header: Header, arrays: dict[str, Array], drawn: bool) -> Start:
        settings = self.settings(header["settings"])
        task_format = header.get("task_format", 1)
        instance = self.task if isinstance(self.env, str) else self.env
        make = world_of_format_1 if task_format == 1 else make_world
        world = make(settings, instance, drawn)
        shape = arrays["visits"].shape
        require(shape == world.shape, f"its table is {shape}, but the task needs {world.shape}")
        policy = _policy_in(arrays, "policy", settings, shape)
        columns = 1 if predicts(settings) else world.shape[1]
        initial = arrays["initial"].astype(float)
        features = stored_features(world, settings, arrays.get("features"))
        rows = features.count if features else world.shape[0]
        initial = np.broadcast_to(initial[:, :columns], (rows, columns)) if initial.ndim else initial
        if policy is not None and self.version == 1:
            policy = format_1.policy_of(policy, world)
        behaviour = _policy_in(arrays, "behaviour", settings, shape)
        return Start(settings, world, initial, policy, task_format, features, behaviour)

    def settings(self, stored: Header) -> Settings:
        values = settings_in(stored) | {"algorithm": self.algorithm} | self.functions
        if isinstance(self.env, str):
            values["env"] = self.env
        elif self.env is not None:
            options = values["env_options"] if holds_functions(self.env) else {}
            values |= {"env": name_of(self.env), "env_options": options}
        settings = validate(Settings, values)
        require_consent(settings.env, self.env)
        return settings

    def tail(self, folder: str, stored: Header) -> Tail:
        start = Position(*map(int, stored["start"]))
        return Tail(start, *self.record(folder, stored, start.episodes), bool(stored["repeatable"]))

    def record(self, folder: str, stored: Header, first_episode: int) -> tuple[Record, Array, list[Checkpoint]]:
        log = self.folders[folder].pop("log")
        log = snapshots.checked_log(format_1.log_of(log) if self.version == 1 else log)
        end = Position(int(stored["steps"]), first_episode + len(log))
        require(end.steps < NEVER)
        changes: dict[int, list[Change]] = {}
        made = self._changes(folder, stored)
        for entry, change in zip(stored["changes"], made, strict=True):
            changes.setdefault(int(entry["step"]), []).append(change)
        record = Record(
            end=end,
            changes=changes,
            actions=self._actions(stored["actions"]),
            next_actions=self._actions(stored["next_actions"]),
            evaluations={int(episode): Evaluation(**fields) for episode, fields in stored["evaluations"]},
            errors={int(episode): float(error) for episode, error in stored.get("errors", ())},
            outcomes={int(step): self._outcome(*parts) for step, parts in stored.get("outcomes", ())},
            samples={int(step): _sample_of(*sample) for step, *sample in stored.get("samples", ())},
            weighted_errors={int(episode): float(error) for episode, error in stored.get("weighted_errors", ())},
        )
        require(record.outcomes.keys() <= record.actions.keys())
        first = self.timeline.start.settings
        checkpoints = [
            self.checkpoint(f"{folder}checkpoint-{i}/", _change_of_settings(entry).applied_to(first), end)
            for i, entry in enumerate(stored.get("checkpoints", ()))
        ]
        return record, log, checkpoints

    def checkpoint(self, folder: str, settings: Settings, end: Position) -> Checkpoint:
        start = self.timeline.start
        learners = self.timeline.learners
        settings = Change.between(start.settings, settings).applied_to(start.settings)  # only what can change mid-run
        learners.configure(start.world, settings)
        arrays = {name: array for name, array in self.folders[folder].items() if name not in ("initial", *TABLES)}
        if self.version == 1:
            arrays = format_1.snapshot_of(arrays, learners)
        snapshots.check(arrays, learners)
        steps, episodes = snapshots.position_of(arrays)
        require(steps <= end.steps and episodes <= end.episodes)
        return Checkpoint(steps, episodes, settings, arrays)

    def _actions(self, stored: list[list[int]]) -> dict[int, int]:
        actions = {int(step): int(action) for step, action in stored}
        require(all(0 <= action < self.timeline.start.world.shape[1] for action in actions.values()))
        return actions

    def _outcome(self, next_state: int, reward: float, terminated: bool, seed: int) -> ChosenOutcome:
        outcome = ChosenOutcome(int(next_state), float(reward), bool(terminated), int(seed))
        require(0 <= outcome.next_state < self.timeline.start.world.shape[0])
        require(np.isfinite(outcome.reward) and 0 <= outcome.seed < OUTCOME_SEEDS)
        return outcome

    def _changes(self, folder: str, stored: Header) -> list[Change]:
        if self.version == 1:
            settings = [
                self.timeline.start.settings,
                *(self.settings(entry["settings"]) for entry in stored["changes"]),
            ]
            return changes_of_format_1(settings, self.folders[""], self.timeline.learners.q[0].shape)
        changes = []
        for i, entry in enumerate(stored["changes"]):
            change = _change_of_settings(entry)
            if arrays := self.folders[f"{folder}change-{i}/"]:
                cells = arrays["cells"].astype(np.int64)
                require(cells.ndim == 1 and cells.shape == arrays["values"].shape)
                require(((cells >= 0) & (cells < self.timeline.learners.q.size)).all())
                change = replace(change, cells=cells, values=arrays["values"].astype(float))
            changes.append(change)
        return changes


def _policy_in(arrays: dict[str, Array], name: str, settings: Settings, shape: tuple[int, ...]) -> Array | None:
    table = arrays.get(name)
    require((table is None) == (getattr(settings, name) is None))
    if table is None:
        return None
    require(table.shape == shape)
    return np.array(table, float, order="C")


def _sample_of(error: Any, weights: Any, weighted_error: Any = None) -> Sample:
    return Sample(
        error=None if error is None else float(error),
        weights=[float(weight) for weight in weights],
        weighted_error=None if weighted_error is None else float(weighted_error),
    )


def _change_of_settings(entry: Header) -> Change:
    require(entry["settings"].keys() <= set(LIVE))
    if entry["map"] is None:
        return Change(entry["settings"])
    edit = TextEdit(*entry["map"])
    require(0 < edit.length <= 2 * limits.TEXT_BYTES and len(edit.places) == len(edit.letters))
    require(all(0 <= place < edit.length for place in edit.places))
    return Change(entry["settings"], edit)
