"""What every task has in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import gymnasium
import numpy as np

from tdgui.compiled.jit import Array, Record
from tdgui.settings.validation import plain
from tdgui.worlds.buckets import Buckets
from tdgui.worlds.grids.grid_map import GOAL, NUMBERS, GridMap
from tdgui.worlds.model import Model
from tdgui.worlds.task import Task

if TYPE_CHECKING:
    from tdgui.worlds.functional.reading import TaskFunctions

FAILED = -1  # in place of a state, when `reset` or `step` has failed
POSE = 6  # the fewest numbers in `now.pose`, where a world keeps what its row does not say (a pole's exact angle)


class Dynamics(NamedTuple):
    """The compiled half of a world.

    `now` is the run's cursor: its generator and the world's pose. `alone` is false for a run that is in a lane.
    """

    reset: Callable[..., Any]  # (data, now) -> state
    step: Callable[..., Any]  # (data, now, state, action, alone) -> next state, reward, terminated, truncated
    data: Any
    observe: Callable[..., Any] | None = None  # (data, now) -> the latest observation's numbers; None for a table
    name: str = ""  # tells apart two dynamics from one module whose code differs
    can_fail: bool = False  # whether a state can be FAILED
    aim: Callable[..., None] | None = None  # (data, now, state): a table's draw, which lanes can make together


class ChosenOutcome(NamedTuple):
    """How a step is to turn out, when that is chosen by hand."""

    next_state: int
    reward: float
    terminated: bool
    seed: int  # for the task's own draws in that step, so that whatever else it keeps goes the same way


class Board(NamedTuple):
    """A task whose states are the cells of a grid."""

    cells: Array  # a map letter for each cell
    moves: tuple[tuple[int, int], ...]  # (down, right) for each action
    grid: GridMap | None = None  # the map, if it is one of ours
    numbers: dict[str, float] | None = None  # without a map: the rewards and the slip of an equivalent one

    @property
    def map_numbers(self) -> dict[str, float]:
        """All the settings of its map, or of an equivalent one."""
        return self.grid.numbers if self.grid else NUMBERS | (self.numbers or {})


@dataclass(eq=False)
class World:
    """A task as the rest of tdgui reads it. As it stands it samples a table, and subclasses step other tasks."""

    name: str
    task: Task  # its description, however it is stepped
    dynamics: Dynamics
    space: Any  # of observations
    buckets: Buckets
    action_names: list[str]
    env_actions: list[Any]  # what `env.step` takes for each column
    limit: int  # on an episode's steps
    make_env: Callable[[], Any] | None  # makes an environment that can draw itself
    known_model: Model | None = None  # of a compiled world. Read `model`, which covers every kind.
    allowed: Array | None = None  # (states, actions), when masks are honoured
    board: Board | None = None
    remake: Callable[[], Any] | None = None  # makes a compiled world again, in any process
    test_dynamics: Dynamics | None = None  # for evaluation, where it differs: from the usual start, on a fixed map
    exploring_starts: Array | None = None  # with that setting, the states in which a training episode can begin
    since: int = 0  # the step of a run from which this model and board are in force
    phases: Sequence["World"] = ()  # of a map that changes, in order. Any of them can begin a run.
    why_in_python: str = ""  # why a task of plain functions runs as Python, if it does
    function_options: dict[str, Any] | None = None  # every option of those functions, with its value
    pose_size: int = 0  # how many numbers make up a state of those functions
    is_all_in_cursor: ClassVar[bool] = True  # whether a copy of the run's cursor brings back all of its state

    def __reduce__(self) -> tuple[Any, ...]:
        return self.remake, ()

    @property
    def model(self) -> Model | None:
        """The transition table, if it describes the task fully. A Python world loses it when a step contradicts it."""
        return self.known_model

    @property
    def in_python(self) -> bool:
        """Whether each step calls Python, and so is slow and holds up other threads."""
        return bool(self.why_in_python)

    @property
    def own_functions(self) -> "TaskFunctions | None":
        """The task's plain functions, if a user wrote them."""
        functions = self.task.functions
        return functions if functions and not functions.built_in else None

    @property
    def why_unrepeatable(self) -> str:
        """The likely cause, if taking the recorded steps again gives another run."""
        return "This run does not repeat its own record. Its file may come from another version or machine."

    @property
    def shape(self) -> tuple[int, int]:
        return self.buckets.rows, len(self.action_names)

    def at(self, step: int) -> "World":
        """The world as it is after so many steps of a run."""
        return next((phase for phase in reversed(self.phases) if phase.since <= step), self)

    @property
    def takes_map(self) -> bool:
        """Whether it can be made again with another `map`."""
        return self.task.takes_map and self.make_env is not None

    @cached_property
    def goal_is_out_of_reach(self) -> bool:
        if self.board is None:
            return False
        model = self.model
        if model is None:
            return False
        is_goal = (self.board.cells == GOAL).ravel()
        if not is_goal.any() and model.reward.max() > 0:  # it is meant to go on for ever
            return False
        outcome_can_happen = model.reachable[model.state]
        return not is_goal[model.next[outcome_can_happen]].any()

    def all_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """The options that were given, with those that the id and the task's own defaults supply."""
        schema = self.task.options
        defaults = {key: field.default for key, field in self.task.option_fields.items() if field.default is not None}
        spec = gymnasium.registry.get(self.name)
        ignored = schema.ignored(given) if schema else {}
        heeded = {key: value for key, value in given.items() if key not in ignored}
        registered = spec.kwargs if spec else {}
        options = dict(plain(defaults | registered | heeded))
        if schema:
            for key, replaced in schema.replaces.items():
                if options.get(key):
                    options.pop(replaced, None)
        return options

    @property
    def continuing(self) -> bool:
        """Whether it is known that nothing but a step limit ever ends an episode."""
        return self.model is not None and self.model.continuing

    def offered(self, table: Array, rows: Any = slice(None)) -> Array:
        """Rows of a table, with −inf for the actions that a mask rules out."""
        values: Array = table[..., rows, :]
        return values if self.allowed is None else np.where(self.allowed[rows], values, -np.inf)

    def greedy(self, table: Array, rows: Any = slice(None)) -> Array:
        """The greedy policy's probabilities: ties share equally."""
        values = self.offered(table, rows)
        best = values == values.max(axis=-1, keepdims=True)
        policy: Array = best / best.sum(axis=-1, keepdims=True)
        return policy

    @property
    def uniform_policy(self) -> Array:
        """The probabilities of choosing at random among each state's offered actions."""
        return self.greedy(np.zeros(self.shape))

    def training_starts(self, model: Model) -> Array:
        """The states in which a training episode can begin."""
        return model.start > 0 if self.exploring_starts is None else self.exploring_starts

    def holds_chances(self, policy: Array) -> bool:
        """Whether a policy table holds probabilities that say more than which actions are greedy.

        They may be rounded to two decimals. A row of zeros, as for a state that a file leaves out, is uniform.
        """
        given = policy[policy.any(axis=1)]
        rounding = min(0.005 * policy.shape[1], 0.03) + 1e-9  # half a unit of the last decimal for each action
        if (policy < 0).any() or not np.allclose(given.sum(axis=1), 1, rtol=0, atol=rounding):
            return False
        is_zero_or_best = (policy == 0) | (policy == policy.max(axis=1, keepdims=True))
        return not is_zero_or_best.all()

    def chances(self, policy: Array) -> Array:
        """A policy table as probabilities: its own if it holds them, and else those of its greedy policy."""
        if not self.holds_chances(policy):
            return self.greedy(policy)
        offered = policy if self.allowed is None else policy * self.allowed
        totals = offered.sum(axis=1, keepdims=True)
        has_chances = totals > 0
        scaled = offered / np.where(has_chances, totals, 1)
        return np.where(has_chances, scaled, self.greedy(policy))

    # A compiled world keeps all of its state in the run's cursor, so the methods below have little to do.

    @contextmanager
    def stepping(self, mid_episode: bool) -> Iterator[bool]:
        """Surrounds every call of the loop. Gives False if the episode under way could not be brought back."""
        yield True

    def fail(self, now: Record, seed: int) -> None:
        """Raises what stopped the run with this cursor and seed."""

    def guess_start(self, now: Record) -> None:
        """Puts a cursor at a likely start, without the compiled loop."""
        now.state = 0 if self.model is None else self.model.start.argmax()

    def observation(self, now: Record) -> Array | None:
        """The latest observation as one number for each dimension, where it says more than its row does."""
        return None

    def photograph(self) -> Array | None:
        """A Python environment's picture of its present state. Other worlds are drawn by a `Camera`."""
        return None

    def origin_if_made_from(self, made_from: Any) -> Any:
        """A Python world's `Origin`, if it has this name and these options. Copies of that keep any random layout."""
        return None

    def restart(self) -> None:
        """Forgets what the run has seen."""

    def snapshot(self) -> dict[str, Array]:
        """Copies of what the world needs to come back to this moment."""
        return {}

    def restore(self, arrays: dict[str, Array]) -> None:
        """Comes back to a snapshot."""

    def repeats_itself(self) -> bool:
        """Whether a copy gives this episode's answers again. True if there is no way to tell."""
        return True

    def resume(self) -> bool:
        """Brings back the episode under way, after `restore`. Returns whether that worked."""
        return True

    def last_answer(self) -> bytes | None:
        """The last step's outcome, where taking the step again might give another."""
        return None

    def answer_again(self, answer: bytes) -> None:
        """After `restore` to one step earlier, makes the next step give that outcome once more."""

    def can_follow(self, now: Record, action: int, outcome: ChosenOutcome) -> bool:
        """Whether this action leads to the outcome, when the task draws from the outcome's seed."""
        return True  # a table's world has no state but its row, so it can be put anywhere

    def reseed(self, seed: int) -> None:
        """Makes the next step draw from this seed, in a task that does not use the run's generator."""

    def fresh(self) -> "World":
        """The same task for another run, with an environment of its own if it needs one."""
        return self

    def touched(self, moved: bool = False) -> None:
        """Notes that the user may have changed their environment object, or, if `moved`, stepped it."""

    def twin(self) -> "World":
        """A world in which other episodes can be played without disturbing this one."""
        return self if self.test_dynamics is None else replace(self, dynamics=self.test_dynamics, phases=())
