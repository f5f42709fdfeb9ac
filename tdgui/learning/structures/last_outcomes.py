"""The model of Sutton and Barto's chapter 8, which keeps only the last outcome of each state and action.

It lies in the algorithm's own memory, which a run file may have filled, so each index that is read from it is checked.
"""

import operator
from typing import Any

from tdgui.compiled.jit import Record, inline
from tdgui.compiled.random import below, draw
from tdgui.compiled.structs import Pointer, does, struct
from tdgui.learning.structures.checks import NO_ACTION, NO_ITEM, NO_STATE, checked

# The memory holds the count of states seen, then two numbers for each state, then six for each pair.
STATE_FIELDS = 2
NTH_SEEN, FIRST_PREDECESSOR = range(STATE_FIELDS)
PAIR_FIELDS = 6
REWARD, NEXT_STATE, TERMINATED, TRIED_AT, PREVIOUS, FOLLOWING = range(PAIR_FIELDS)
# The pairs that lead to a state form a doubly linked list. A link is a pair's cell plus 1, and 0 ends the list.


def last_outcomes_size(states: int, actions: int) -> int:
    return 1 + STATE_FIELDS * states + PAIR_FIELDS * states * actions


@struct
class LastOutcomes:
    now: Record
    task: Any  # a table with the task's states, actions and mask
    memory: Pointer
    start: int

    @does(operator.getitem, tuple)
    def __getitem__(self, pair: tuple[int, int]) -> tuple[float, int, bool]:
        """R, S′ and whether S′ is terminal. A pair that was never tried stays where it is, and pays 0."""
        state = checked(pair[0], self.task.states, NO_STATE)
        at = _pair_at(self, _cell(self, state, pair[1]))
        if self.memory[at + TRIED_AT] == 0:
            return 0.0, state, False
        next_state = int(self.memory[at + NEXT_STATE])
        return float(self.memory[at + REWARD]), next_state, bool(self.memory[at + TERMINATED] != 0)

    def sample(self, untried: bool = False) -> tuple[int, int, float, int, bool]:
        """A state seen, an action taken there, and its outcome. With `untried`, any action on offer."""
        u, v = draw(self.now)
        state = int(self.memory[_state_at(self, below(u, int(self.memory[self.start]))) + NTH_SEEN])
        nth = below(v, _count_actions(self, state, untried))
        action = 0
        passed = 0
        for each in range(self.task.actions - 1):
            passed += _may_plan(self, state, each, untried)
            action += passed <= nth
        reward, next_state, terminated = self[state, action]
        return state, action, reward, next_state, terminated

    def steps_since(self, state: int, action: int) -> int:
        """The real steps since a pair was last tried, or since the run began."""
        return int(self.now.steps + 1 - self.memory[_pair_at(self, _cell(self, state, action)) + TRIED_AT])

    def predecessors(self, state: int) -> list[tuple[int, int]]:
        """The pairs whose last outcome was to go on from this state."""
        pairs: list[tuple[int, int]] = []
        link = int(self.memory[_state_at(self, state) + FIRST_PREDECESSOR])
        while link and len(pairs) < self.task.states * self.task.actions:
            pairs.append(divmod(link - 1, self.task.actions))
            link = int(self.memory[_pair_at(self, link - 1) + FOLLOWING])
        return pairs

    def remember(self) -> None:
        """Takes in the step under way."""
        now = self.now
        memory = self.memory
        cell = _cell(self, now.state, now.action)
        at = _pair_at(self, cell)
        if _count_actions(self, now.state, False) == 0:
            memory[_state_at(self, int(memory[self.start])) + NTH_SEEN] = now.state
            memory[self.start] += 1
        if memory[at + TRIED_AT] != 0 and memory[at + TERMINATED] == 0:
            _unlink(self, cell)
        memory[at + REWARD] = now.reward
        memory[at + NEXT_STATE] = now.next_state
        memory[at + TERMINATED] = now.terminated
        memory[at + TRIED_AT] = now.steps + 1
        if not now.terminated:
            _link(self, cell)


@inline
def _cell(model: LastOutcomes, state: int, action: int) -> Any:
    task = model.task
    return checked(state, task.states, NO_STATE) * task.actions + checked(action, task.actions, NO_ACTION)


@inline
def _state_at(model: LastOutcomes, state: int) -> int:
    return model.start + 1 + STATE_FIELDS * checked(state, model.task.states, NO_STATE)


@inline
def _pair_at(model: LastOutcomes, cell: int) -> Any:
    task = model.task
    first = model.start + 1 + STATE_FIELDS * task.states
    return first + PAIR_FIELDS * checked(cell, task.states * task.actions, NO_ITEM)


@inline
def _may_plan(model: LastOutcomes, state: int, action: int, untried: bool) -> bool:
    tried = model.memory[_pair_at(model, _cell(model, state, action)) + TRIED_AT] != 0
    return bool(tried or (untried and model.task.offers(state, action)))


@inline
def _count_actions(model: LastOutcomes, state: int, untried: bool) -> int:
    count = 0
    for action in range(model.task.actions):
        count += _may_plan(model, state, action, untried)
    return count


@inline
def _link(model: LastOutcomes, cell: int) -> None:
    """Puts a pair first among its next state's predecessors."""
    memory = model.memory
    at = _pair_at(model, cell)
    head = _state_at(model, int(memory[at + NEXT_STATE])) + FIRST_PREDECESSOR
    following = int(memory[head])
    memory[at + PREVIOUS] = 0
    memory[at + FOLLOWING] = following
    if following:
        memory[_pair_at(model, following - 1) + PREVIOUS] = cell + 1
    memory[head] = cell + 1


@inline
def _unlink(model: LastOutcomes, cell: int) -> None:
    memory = model.memory
    at = _pair_at(model, cell)
    previous = int(memory[at + PREVIOUS])
    following = int(memory[at + FOLLOWING])
    if previous:
        memory[_pair_at(model, previous - 1) + FOLLOWING] = following
    else:
        memory[_state_at(model, int(memory[at + NEXT_STATE])) + FIRST_PREDECESSOR] = following
    if following:
        memory[_pair_at(model, following - 1) + PREVIOUS] = previous
