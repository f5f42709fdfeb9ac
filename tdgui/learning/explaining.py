"""Explaining a step. The loop pauses before it learns, and the interpreter tries the update on stand-ins.

So the loop has no code for explaining, and what is learned never depends on who is watching.
"""

import ast
import contextlib
import math
from typing import Any

import numpy as np

from tdgui.compiled.arraylike import ArrayLike
from tdgui.compiled.jit import Array
from tdgui.compiled.random import peek
from tdgui.functions.recording import Enough, Executed, Recording
from tdgui.learning.agent import NEXT_TARGET_ROW, TARGET_ROW, Agent, Arrays
from tdgui.learning.checks import MASKED
from tdgui.learning.column import Column
from tdgui.learning.exploration import EXPLORATIONS
from tdgui.learning.helpers import expected
from tdgui.learning.journal import MOVE, MOVES, ROOM
from tdgui.learning.linear import Weighted, seen
from tdgui.learning.off_policy import looks_of
from tdgui.learning.program import Program
from tdgui.learning.row import Row
from tdgui.learning.state import NONE, PATH_STEPS
from tdgui.learning.step import Paused, Step, Terms
from tdgui.learning.table import COUNTED, LEARNED, REMEMBERED, Cells, Scaled
from tdgui.learning.traces import Alphas, Traces
from tdgui.learning.updates import Update, Values, Whole, first_update, written
from tdgui.settings import Settings

MOST_STATEMENTS = 30_000  # to wait for a first update
AFTER_THE_UPDATE = 40  # statements that are still recorded
SPARE_MOVES = 20_000  # beyond one for each trace and each step of the episode
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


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
            raise Enough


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
        self.recording = _Bounded(self._freeze, is_a_trial=not program.obstacle)
        with np.errstate(all="ignore"):
            self.facts: dict[str, Any] = _transition(program, self.agent, next_action) | {"by_hand": by_hand}

    def __enter__(self) -> None:
        if self.program.obstacle:  # it is about to run in the interpreter anyway, and may have effects of its own
            self.program.interpreter.recording = self.recording
            return
        with np.errstate(all="ignore"), contextlib.suppress(Enough, Exception):  # the real update will raise it
            self.program.interpreter.learn(self.agent, self.recording)

    def __exit__(self, *_: object) -> None:
        self.program.interpreter.recording = None

    def step(self, path: Array, settings: Settings) -> Step:
        moves = self.arrays.moves[: self.arrays.tally[MOVES]].copy()
        statements = self.recording.statements
        numbers: dict[str, Any] = dict.fromkeys(("update", *Update._fields[1:]))
        if update := first_update(statements, self.alpha):
            numbers = dict(zip(numbers, update, strict=True))
        elif len(moves) and self.program.features:  # by lines that could not be recorded
            action = (*self.cell, 0)[1]
            numbers |= {"table": self._learned, "cell": self.cell, "alpha": self.alpha}
            terms = self._terms(self.cell[0], moves)
            numbers["before"] = float(terms.values @ terms.weights[:, action])
            numbers["after"] = float(terms.values @ self.arrays.q[0, terms.indices, action])
        elif len(moves):
            own = moves[(moves["state"] == self.cell[0]) & (moves["action"] == (*self.cell, 0)[1])]
            move = (own if len(own) else moves)[0]
            numbers |= {"table": self._learned, "cell": move.item()[: len(self.cell)], "alpha": self.alpha}
            numbers |= {name: float(move[name]) for name in ("before", "after")}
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

    def _gains(self) -> dict[Executed, float]:
        """x·x, for the statements that write one cell."""
        features, gains = self.agent.features, {}
        for statement in self.recording.statements:
            if (found := written(statement)) and isinstance(found[0], ast.Subscript):
                gain = float(features.share * features.squared_length(found[2][0]))
                if not math.isclose(gain, 1):
                    gains[statement] = gain
        return gains

    def _of_features(self, cell: tuple[int, ...] | None, moves: Array, steps: int) -> dict[str, Any]:
        features, now = self.agent.features, self.agent.now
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

    @property
    def _learned(self) -> str:
        return "V" if self.program.algorithm.predicts else "Q"

    def _freeze(self, value: Any) -> Any:
        """What a value is now, for the explanation to show later."""
        if isinstance(value, int | float | str):
            return value
        if isinstance(value, Row):
            return Values(self._whole(value.table), value.state, value.contents())
        if isinstance(value, Cells):
            return self._whole(value)
        if isinstance(value, Column):
            whole = self._whole(value.table)
            return whole._replace(cell=whole.cell[:1])
        if isinstance(value, Scaled):
            whole = self._whole(value.table)
            return Whole("", whole.value * value.factor * (self.alpha if value.own_alphas else 1), whole.cell)
        if isinstance(value, Alphas):
            return self.alpha * value.factor
        if isinstance(value, np.ndarray | ArrayLike):
            return np.array(value) if value.size <= 1000 else None
        return value.item() if isinstance(value, np.generic) else value

    def _whole(self, table: Any) -> Whole:
        state, action = min(self.cell[0], table.states - 1), min((*self.cell, 0)[1], table.actions - 1)
        value = float(table.stored(state, action))
        table = table.weights if isinstance(table, Weighted) else table
        if isinstance(table, Traces):
            return Whole("e", value, self.cell)
        if table.kind != REMEMBERED:
            name = {LEARNED: self._learned, COUNTED: "N"}.get(table.kind, "π")
            return Whole(name, value, self.cell, table.kind == LEARNED)
        part = int(np.searchsorted(self.arrays.starts, table.start, "right")) - 1
        name, memory = list(self.program.algorithm.declared.memory.items())[part]
        if memory.kind == "tables":
            place = (table.start - self.arrays.starts[part]) // (table.states * table.actions)
            name = f"{name[0]}{place + 1}" if name[1:] == "s" else f"{name}[{place}]"  # Qs[0] is the book's Q₁
        if len(name.rstrip("0123456789")) == 1:
            name = name.translate(SUBSCRIPTS)
        return Whole(name, value, self.cell, memory.start is None)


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


def _offered(table: Any, state: int) -> Array:
    values = Row(table, state).contents()
    return np.where(values == MASKED, -math.inf, values)


def _chances_in(agent: Agent, row: int) -> Array:
    chances = agent.choice(row)[1]
    return np.array([chances[action] for action in range(len(chances))])


def _transition(program: Program, agent: Agent, given_next_action: int) -> dict[str, Any]:
    """What happened and why, and what each of the three one-step rules would make of it."""
    now, algorithm, actions = agent.now, program.algorithm, agent.acting.actions
    probabilities, explore = EXPLORATIONS[program.policies.behaviour]
    chosen = agent.choices.reshape(-1, 2 * actions + 1)[now.steps & 1].copy()
    values, chances, exploration = chosen[:actions], chosen[actions:-1], float(chosen[-1])
    visits = agent.visits.cells.reshape(-1, actions)
    if not algorithm.declared.chooses:
        earlier_visits = visits[now.state] - (np.arange(actions) == now.action)
        probabilities(values, earlier_visits, exploration, chances)
    elif math.isnan(chances[0]):
        chances[:] = math.nan

    next_values = _offered(agent.acting, agent.next_state)
    next_chances = np.zeros(actions)
    choosing = next_values, visits[now.next_state], agent.exploration_in(now.next_state), next_chances
    holds_next_action = algorithm.asks("next_action") and not now.terminated
    sampled = now.next_action if holds_next_action else given_next_action
    sampled = explore(*choosing, *peek(now)) if sampled == NONE else sampled
    probabilities(*choosing)
    policies = program.policies
    if policies.target and not policies.asks_target:  # afresh, since an expected update tries other next states
        looks_of(policies, None).at_target(agent, None, now.next_state, NEXT_TARGET_ROW)
    if policies.target or policies.asks_behaviour:
        next_chances = _chances_in(agent, NEXT_TARGET_ROW)
    if agent.plan.acts_by_table and not algorithm.predicts:
        next_values = _offered(seen(agent.learned, agent.features, False, False), agent.next_state)
    worths = {
        "sarsa": next_values[sampled],
        "expected-sarsa": expected(next_chances, next_values),
        "q-learning": next_values.max(),
    }
    gamma = agent.plan.gamma
    return {
        **{
            name: getattr(now, name)
            for name in ("state", "action", "reward", "next_state", "terminated", "truncated", "t")
        },
        "next_action": now.next_action if holds_next_action else None,
        "targets": {
            name: now.reward if now.terminated else float(now.reward + gamma * x) for name, x in worths.items()
        },
        "sampled_action": int(sampled),
        "exploring_start": program.world.exploring_starts is not None and now.t == 0 and now.held != NONE,
        "exploration": exploration,
        "values": values,
        "probabilities": chances,
        "rho": float(agent.rho()),
        "target_probabilities": _chances_in(agent, TARGET_ROW) if policies.target else None,
        "next_values": next_values,
        "next_probabilities": next_chances,
    }
