"""The numbers that an update starts from. They are found in the lines that ran, so this holds for any algorithm."""

import ast
import inspect
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.functions.recording import Executed
from tdgui.learning.explaining.freezing import SUBSCRIPTS
from tdgui.learning.explaining.step import Step
from tdgui.learning.explaining.updates import Values, Whole, cell_of, written
from tdgui.learning.explaining.witness import Witness
from tdgui.learning.loop.state import NONE
from tdgui.learning.structures.episode import EpisodeStep
from tdgui.learning.structures.linear import seen
from tdgui.learning.structures.row import Row
from tdgui.learning.structures.table import Tables
from tdgui.run.formulas import SYMBOLS, Formula, vector_of
from tdgui.worlds.outcomes import state_name
from tdgui.worlds.world import World

Cell = tuple[str, tuple[int, ...]]  # a table's name, and an index into it
PLAIN_NUMBERS = ("lambda_", "epsilon", "rho", "next_rho", "n_step", "t")  # parameters that are given where used
GIVEN_APART = ("episode", "alphas")  # as a table, and as α


class EarlierStep(NamedTuple):
    """One of the episode's steps."""

    t: int
    step: EpisodeStep
    rho: float


class GivenRow(NamedTuple):
    """One state's values in Q, V or a table like them."""

    table: str
    state: int
    values: Array


class Givens:
    """What a student is told: `numbers` and `rows`, by their labels. What the update works out itself is left out."""

    def __init__(self, step: Step, world: World, statements: list[Executed]) -> None:
        assert step.paused
        self.step = step
        self.world = world
        self.statements = statements
        self.program = step.paused.program
        self.algorithm = self.program.algorithm
        self._witness = Witness(self.program, step.paused.arrays, step.by_hand, NONE)
        self._agent = self._witness.agent
        self._estimates = dict(self._tables_of_estimates())
        self._written: set[Cell] = set()
        self.numbers: dict[str, Any] = {}
        self.rows: dict[str, Array] = {}
        self.estimate_rows: dict[str, GivenRow] = {}  # where those of `numbers` and `rows` that are estimates came from

        if self.algorithm.asks("alpha") or self.algorithm.asks("alphas"):
            self.numbers["α"] = step.alpha
        if self.algorithm.asks("gamma"):
            self.numbers["γ"] = self._agent.plan.gamma
        if self.algorithm.asks("first_visit"):
            self.numbers["first_visit"] = bool(self._agent.plan.first_visit)
        for statement in statements:
            self._read(statement)
        if self.algorithm.asks("next_policy"):
            self.rows["π(·|S′)"] = step.next_probabilities
        self.rows = dict(sorted(self.rows.items(), key=lambda row: "S′" in row[0]))  # the rows of S′ go last

    def state_label(self, state: int) -> str:
        if state == self._agent.state:
            return "S"
        if state == self._agent.next_state:
            return "S′"
        return self.state_name(state)

    def state_name(self, state: int) -> str:
        """With features of a continuous task, a state is known by its step in the episode."""
        if self.step.trail is not None:
            return f"S{state}".translate(SUBSCRIPTS)
        name = self.world.buckets.name(state).removeprefix("state ")
        return state_name(self.world, state) if "," in name else name  # (2, 3) is shorter than "row 2, column 3"

    def cell_label(self, table: str, cell: tuple[int, ...]) -> str:
        state, *action = cell
        if not action:
            return f"{table}({self.state_label(state)})"
        if (state, *action) == (self._agent.state, self.step.action):
            return f"{table}(S,A)"
        return f"{table}({self.state_label(state)}, {self.world.action_names[action[0]]})"

    def episode(self, cell: tuple[int, ...]) -> list[EarlierStep]:
        """The steps that the update of this cell looks back on."""
        if not self.algorithm.asks("episode"):
            return []
        episode = self._agent.episode
        steps = episode.contents()
        read = [index % len(steps) for index in self._episode_indices()]
        visits = [place for place, step in enumerate(steps) if step[: len(cell)] == cell]
        if self.algorithm.asks("n_step"):
            first = 0
        elif read:
            first = min(read + visits[-1:])
        else:
            first = min(visits, default=0)
        first_t = self.step.t + 1 - len(steps)
        return [EarlierStep(first_t + place, steps[place], episode.rho(place)) for place in range(first, len(steps))]

    def _episode_indices(self) -> Iterator[int]:
        for statement in self.statements:
            for node, value in statement.values.items():
                if isinstance(node, ast.Subscript) and isinstance(value, EpisodeStep):
                    index = Formula(statement.values).value(node.slice)
                    yield index if isinstance(index, int) else 0

    def _tables_of_estimates(self) -> Iterator[tuple[str, Any]]:
        """Q or V, and the algorithm's own tables like it, by the names that the explanation gives them."""
        agent = self._agent
        tables = [seen(agent.learned, agent.features, False, False)]
        for part, memory in enumerate(self.algorithm.declared.memory.values()):
            if memory.kind in ("table", "tables") and memory.start is None and not self.algorithm.predicts:
                count = self.program.options.get(str(memory.count), memory.count)
                several = Tables(seen(agent.table(part), agent.features, False, False), count)
                tables += [several[place] for place in range(count)]
        for table in tables:
            yield self._witness.recording.freeze(Row(table, agent.state)).table.name, table

    def _read(self, statement: Executed) -> None:
        """Gives each number and row that the statement read, unless an earlier statement worked it out."""
        values = statement.values
        node: Any = statement.node
        if isinstance(node, ast.Expr):  # such as e.mark(state, action), whose working cannot be seen
            for result in statement.results.values():
                if isinstance(result, Whole):
                    self.numbers[f"{self.cell_label(result.name, result.cell)}, once marked"] = result.value
                    self._written.add((result.name, result.cell))
            return
        if len(statement.results) > 1 and not isinstance(node.value, ast.Tuple):
            self._read_unpacked(statement)
            return
        overwritten = statement.results if isinstance(node, ast.Assign) else {}
        operands = {part for whole in values if isinstance(whole, ast.BinOp) for part in (whole.left, whole.right)}
        for part, value in values.items():
            if isinstance(value, Values):
                self._give_row(value)
            elif isinstance(part, ast.Call):
                self._read_call(part, statement)
            elif found := cell_of(part, values):
                table, cell = found
                is_read = part not in overwritten if isinstance(part, ast.Subscript) else part in operands
                is_added_to = part in statement.results and not overwritten  # as with +=
                if is_read or is_added_to:
                    self._give_cell(table.name, cell, getattr(value, "value", value))
            elif isinstance(part, ast.Name) and part.id not in statement.sources and self._is_given(part.id, value):
                self.numbers.setdefault(SYMBOLS.get(part.id, part.id), value)
        if write := written(statement):
            _, table, cell = write
            self._written.add((table.name, cell))
        if statement in self.step.gains:
            self.numbers.setdefault("‖x‖²", self.step.gains[statement])

    def _is_given(self, name: str, value: Any) -> bool:
        """Whether a variable is a plain parameter, an option, a remembered number or a constant of the file."""
        if not isinstance(value, int | float | str):
            return False
        if name in PLAIN_NUMBERS and self.algorithm.asks(name):
            return True
        declared = self.algorithm.declared
        return name in declared.options or name in declared.memory or name in self.algorithm.code.namespace

    def _give_row(self, row: Values) -> None:
        name = row.table.name
        if name in self._estimates:
            self._give_estimates(name, row.state)
        elif name != "π":
            self.rows.setdefault(f"{name}({self.state_label(row.state)},·)", row.values)

    def _give_cell(self, name: str, cell: tuple[int, ...], value: float) -> None:
        if name in self._estimates:
            self._give_estimates(name, cell[0])
        elif name not in ("", "π") and (name, cell) not in self._written:
            self.numbers.setdefault(self.cell_label(name, cell), value)

    def _give_estimates(self, name: str, state: int) -> None:
        """Gives a whole row, and that of S′ even where it plays no part, so that the student picks the numbers."""
        places = {self.state_label(state): state}
        if self.algorithm.asks("next_state"):
            places["S′"] = self._agent.next_state
        for state_label, place in places.items():
            values = Row(self._estimates[name], place).contents()
            if self.algorithm.predicts:
                label = f"{name}({state_label})"
                self.numbers.setdefault(label, float(values[0]))
            else:
                label = f"{name}({state_label},·)"
                self.rows.setdefault(label, values)
            self.estimate_rows.setdefault(label, GivenRow(name, place, values))

    def _read_call(self, call: ast.Call, statement: Executed) -> None:
        """Gives what a call came to if the student cannot know: a random draw, say, or a tie broken at random."""
        values = statement.values
        if not isinstance(values[call], int | float):
            return
        if isinstance(call.func, ast.Attribute):
            receiver = values.get(call.func.value)
            is_plain = vector_of(receiver) is not None or inspect.ismodule(receiver)
            is_unknown = not is_plain and ast.unparse(call.func.value) not in GIVEN_APART
        else:
            vectors = (vector_of(values.get(each)) for each in call.args)
            rows = [row for row in vectors if row is not None]
            draws = any(ast.unparse(each) == "rng" for each in call.args)
            is_unknown = draws and all(np.sum(row == row.max()) > 1 for row in rows)  # each has a tie for the best
        if is_unknown:
            label = Formula(values).symbols(call).text
            is_an_action = label.startswith("argmax")
            self._give_numbered(label, self.world.action_names[values[call]] if is_an_action else values[call])

    def _read_unpacked(self, statement: Executed) -> None:
        """Gives the values of a statement such as `r, s2, ended = model[s, a]`."""
        source = statement.node.value  # type: ignore[attr-defined]
        if isinstance(statement.values.get(source), EpisodeStep):
            return
        parts = {ast.unparse(target): value for target, value in statement.results.items()}
        parts = {name: self._named(name, value) for name, value in parts.items() if name != "_"}
        self._give_numbered(", ".join(parts), tuple(parts.values()))

    def _named(self, variable: str, value: Any) -> Any:
        """A state or an action by its name, if that is what the variable is used as."""
        for statement in self.statements:
            for node in statement.values:
                if isinstance(node, ast.Subscript) and isinstance(statement.values.get(node.value), Whole):
                    index = [ast.unparse(each) for each in getattr(node.slice, "elts", [node.slice])]
                    if variable in index:
                        return self.state_name(value) if variable == index[0] else self.world.action_names[value]
        return value

    def _give_numbered(self, label: str, value: Any) -> None:
        """Gives a value, with (2) and so on after a label that is taken. A loop can draw the same thing again."""
        count = sum(known == label or known.startswith(f"{label} (") for known in self.numbers)
        self.numbers[f"{label} ({count + 1})" if count else label] = value
