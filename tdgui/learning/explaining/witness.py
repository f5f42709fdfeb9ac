"""Watching one step as it is learned from, and telling what happened."""

import ast
import contextlib
import math
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.functions.recording import Executed, Recording, StopRecording
from tdgui.learning.explaining.freezing import Freezer
from tdgui.learning.explaining.step import Paused, Step, Terms
from tdgui.learning.explaining.transition import facts_of
from tdgui.learning.explaining.updates import Update, first_update, written
from tdgui.learning.loop.agent import Arrays
from tdgui.learning.loop.program import Program
from tdgui.learning.loop.state import PATH_STEPS
from tdgui.learning.structures.journal import MOVE, MOVES, ROOM
from tdgui.settings import Settings

MOST_STATEMENTS = 30_000  # to wait for a first update
AFTER_THE_UPDATE = 40  # statements that are still recorded
SPARE_MOVES = 20_000  # beyond one for each trace and each step of the episode


class _Bounded(Recording):
    """Keeps what it takes to show the first update, and then stops a trial."""

    def __init__(self, freeze: Any, is_a_trial: bool) -> None:
        super().__init__(freeze)
        self.is_a_trial = is_a_trial
        self.most = MOST_STATEMENTS

    def add(self, statement: Executed) -> None:
        if len(self.statements) < self.most:
            self.statements.append(statement)
            if self.most == MOST_STATEMENTS and (found := written(statement)) and found[1].estimates:
                self.most = len(self.statements) + AFTER_THE_UPDATE
        elif self.is_a_trial:
            raise StopRecording


class Witness:
    """Made while the loop is paused. The loop then learns inside `with witness:`, and `step` tells what happened."""

    def __init__(self, program: Program, arrays: Arrays, by_hand: bool, next_action: int, copy_bytes: int = 0) -> None:
        self.paused = _copied(program, arrays, copy_bytes)
        now = arrays.cursors[0]
        width = program.features.width if program.features else 1
        room = int(now.traces) + int(now.episode_length + 4) * width + SPARE_MOVES
        self.arrays = arrays if len(arrays.moves) >= room else arrays._replace(moves=np.zeros(2 * room, MOVE))
        self.arrays.tally[MOVES] = 0
        self.arrays.tally[ROOM] = len(self.arrays.moves)
        self.program = program
        self.agent = program.interpreter.stand_in(arrays, 0)
        self.alpha = float(now.step_alpha)
        state = int(self.agent.state)
        self.cell = (state,) if program.algorithm.predicts else (state, int(now.action))
        self.freezer = Freezer(program.algorithm, arrays.starts, self.cell, self.alpha)
        self.recording = _Bounded(self.freezer.freeze, is_a_trial=not program.why_in_python)
        with np.errstate(all="ignore"):
            self.facts: dict[str, Any] = facts_of(program, self.agent, next_action) | {"by_hand": by_hand}

    def __enter__(self) -> None:
        if self.program.why_in_python:  # it is about to run in the interpreter anyway, and may have effects of its own
            self.program.interpreter.recording = self.recording
            return
        with np.errstate(all="ignore"), contextlib.suppress(StopRecording, Exception):  # the real update will raise it
            self.program.interpreter.learn(self.agent, self.recording)

    def __exit__(self, *_: object) -> None:
        self.program.interpreter.recording = None

    def step(self, path: Array, settings: Settings) -> Step:
        moves = self.arrays.moves[: self.arrays.tally[MOVES]].copy()
        statements = self.recording.statements
        numbers: dict[str, Any] = dict.fromkeys(("update", *Update._fields[1:]))
        if update := first_update(statements, self.alpha):
            numbers = dict(zip(numbers, update, strict=True))
        elif len(moves):
            numbers |= self._unrecorded_update(moves)
        gains = numbers["gains"] = self._gains() if self.program.features else {}
        change = ((numbers["after"] or 0) - (numbers["before"] or 0)) / (gains.get(numbers["update"]) or 1)
        if numbers["target"] is None and numbers["alpha"]:  # the target that would give this change
            numbers["td_error"] = change / numbers["alpha"]
            numbers["target"] = numbers["before"] + numbers["td_error"]
        if numbers["td_error"] and not any(map(self.program.algorithm.asks, ("alpha", "alphas"))):
            numbers["alpha"] = change / numbers["td_error"]  # a step size of its own
        if self.program.features:
            numbers |= self._of_features(numbers["cell"], moves, len(path))
        return Step(
            **self.facts,
            **numbers,
            moves=moves,
            path=path,
            statements=statements,
            lines=frozenset(self.recording.lines),
            settings=settings,
            world=self.program.world,
            paused=self.paused,
        )

    def _unrecorded_update(self, moves: Array) -> dict[str, Any]:
        """What the moved cells tell of an update whose lines could not be recorded."""
        state = self.cell[0]
        action = 0 if self.program.algorithm.predicts else self.cell[-1]
        if self.program.features:
            cell = self.cell
            terms = self._terms(state, moves)
            before = terms.values @ terms.weights[:, action]
            after = terms.values @ self.arrays.q[0, terms.indices, action]
        else:
            own = moves[(moves["state"] == state) & (moves["action"] == action)]
            move = (own if len(own) else moves)[0]
            cell = move.item()[: len(self.cell)]
            before = move["before"]
            after = move["after"]
        change = {"before": float(before), "after": float(after)}
        return {"table": self.freezer.learned, "cell": cell, "alpha": self.alpha} | change

    def _gains(self) -> dict[Executed, float]:
        """x·x, for the statements that write one cell."""
        features = self.agent.features
        gains = {}
        for statement in self.recording.statements:
            if (found := written(statement)) and isinstance(found[0], ast.Subscript):
                gain = float(features.share * features.squared_length(found[2][0]))
                if not math.isclose(gain, 1):
                    gains[statement] = gain
        return gains

    def _of_features(self, cell: tuple[int, ...] | None, moves: Array, steps: int) -> dict[str, Any]:
        features = self.agent.features
        now = self.agent.now
        state = cell[0] if cell else self.cell[0]
        found: dict[str, Any] = {"terms": self._terms(state, moves)}
        found["next_terms"] = self._terms(self.agent.next_state, moves)
        if not features.computed:
            return found
        assert self.arrays.features
        latest = np.arange(now.steps + 1 - min(steps, PATH_STEPS - 1), now.steps + 2)
        trail = self.arrays.features.trail[latest % PATH_STEPS]
        steps_ago = self.facts["t"] + 1 - state
        found["observation"] = trail[-1 - steps_ago] if steps_ago < len(trail) else None
        return found | {"cell": cell and (int(features.row(state)), *cell[1:]), "trail": trail}

    def _terms(self, state: int, moves: Array) -> Terms:
        x = self.agent.features
        slot = x.slot(state)
        active = slice(slot * x.width, slot * x.width + x.counts[slot])
        indices = x.indices[active].astype(int)
        return Terms(indices, x.values[active].copy(), _before(self.arrays.q[0], indices, moves))


def _copied(program: Program, arrays: Arrays, most_bytes: int) -> Paused | None:
    """What it takes to try the step again in another way, if a copy takes no more than this."""
    if not most_bytes:
        return None
    changing = {
        name: array for name, array in arrays._asdict().items() if name not in ("log", "moves", "allowed", "features")
    }
    if sum(array.nbytes for array in changing.values()) > most_bytes:
        return None
    return Paused(program, arrays._replace(**{name: array.copy() for name, array in changing.items()}))


def _before(weights: Array, indices: Array, moves: Array) -> Array:
    """Some rows of the weights, as they were before these moves."""
    rows, places = np.unique(indices, return_inverse=True)
    earlier = weights[rows]
    undone = moves[np.isin(moves["state"], rows)][::-1]  # backwards, so that a weight's first move has the last word
    earlier[np.searchsorted(rows, undone["state"]), undone["action"]] = undone["before"]
    return np.asarray(earlier[places])
