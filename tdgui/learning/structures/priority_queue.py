"""A queue of states and actions, most urgent first. It is a binary heap that knows where each pair stands in it.

It lies in the algorithm's own memory, which a run file may have filled, so each index that is read from it is checked.
"""

from typing import Any

from tdgui.compiled.jit import inline
from tdgui.compiled.structs import Pointer, does, struct
from tdgui.learning.structures.checks import NO_ACTION, NO_ITEM, NO_STATE, checked, usable

# The memory holds the queue's length, then three numbers for each pair. The first two are those of the heap's nth
# entry. The third is the nth cell's place in the heap plus 1, or 0 if it is not queued.
FIELDS = 3
CELL, PRIORITY, PLACE = range(FIELDS)


def priority_queue_size(states: int, actions: int) -> int:
    return 1 + FIELDS * states * actions


@struct
class PriorityQueue:
    task: Any  # a table with the task's states and actions
    memory: Pointer
    start: int

    @does(len)
    def __len__(self) -> int:
        return int(self.memory[self.start])

    @does(bool)
    def __bool__(self) -> bool:
        return len(self) > 0

    def push(self, state: int, action: int, priority: float) -> None:
        """A pair that is queued already keeps the higher of its two priorities."""
        task = self.task
        cell = checked(state, task.states, NO_STATE) * task.actions + checked(action, task.actions, NO_ACTION)
        usable(priority)
        place = int(self.memory[_at(self, cell) + PLACE]) - 1
        if place < 0:
            place = len(self)
            self.memory[self.start] += 1
        elif priority <= _priority(self, place):
            return
        while place > 0 and _priority(self, (place - 1) // 2) < priority:
            place = _move(self, (place - 1) // 2, place)
        _put(self, place, cell, priority)

    def pop(self) -> tuple[int, int]:
        """Takes out the pair with the highest priority."""
        first = _cell(self, checked(0, len(self), NO_ITEM))
        last = len(self) - 1
        cell = _cell(self, last)
        priority = _priority(self, last)
        place = 0
        while 2 * place + 1 < last:
            child = 2 * place + 1
            if child + 1 < last and _priority(self, child + 1) > _priority(self, child):
                child += 1
            if _priority(self, child) <= priority:
                break
            place = _move(self, child, place)
        _put(self, place, cell, priority)
        self.memory[_at(self, first) + PLACE] = 0
        self.memory[self.start] = last
        return divmod(first, int(self.task.actions))


@inline
def _at(queue: PriorityQueue, nth: int) -> int:
    return queue.start + 1 + FIELDS * checked(nth, queue.task.states * queue.task.actions, NO_ITEM)


@inline
def _cell(queue: PriorityQueue, place: int) -> int:
    return int(queue.memory[_at(queue, place) + CELL])


@inline
def _priority(queue: PriorityQueue, place: int) -> Any:
    return queue.memory[_at(queue, place) + PRIORITY]


@inline
def _put(queue: PriorityQueue, place: int, cell: int, priority: float) -> None:
    queue.memory[_at(queue, place) + CELL] = cell
    queue.memory[_at(queue, place) + PRIORITY] = priority
    queue.memory[_at(queue, cell) + PLACE] = place + 1


@inline
def _move(queue: PriorityQueue, source: int, gap: int) -> int:
    """Moves an entry into the gap. Returns where the gap is now."""
    _put(queue, gap, _cell(queue, source), _priority(queue, source))
    return source
