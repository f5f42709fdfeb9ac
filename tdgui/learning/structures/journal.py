"""The cells of the learned table that a step moves."""

import math
from typing import Any

from tdgui.compiled.jit import record_type, seldom
from tdgui.compiled.structs import Pointer, struct

# A change to the learned table, and the tally of them.
MOVE = record_type(state="i8", action="i8", before="f8", after="f8", trace="f8")
MOVES, ROOM, GREEDY_CHANGED = range(3)


@struct
class Journal:
    """The changes to the learned table, kept only while someone is watching."""

    watching: bool
    moves: Pointer
    tally: Pointer


@seldom
def note_move(table: Any, cell: int, after: float, trace: float) -> None:
    """Notes that a cell is about to change, and whether that changes its state's greedy actions."""
    state, action = divmod(cell, table.actions)
    before = table.stored(state, action)
    rival = -math.inf
    for other in range(table.actions):
        if other != action and table.offers(state, other):
            rival = max(rival, table.stored(state, other))
    tally = table.journal.tally
    if (before > rival) != (after > rival) or (before < rival) != (after < rival):
        tally[GREEDY_CHANGED] = 1
    if tally[MOVES] < tally[ROOM]:
        move = table.journal.moves[tally[MOVES]]
        move.state = state
        move.action = action
        move.before = before
        move.after = after
        move.trace = trace
        tally[MOVES] += 1
