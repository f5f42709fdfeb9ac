"""A learned model, for planning. It counts the outcomes that it has seen, so it is right on slippery tasks too."""

import operator
from typing import Any, NamedTuple

from tdgui.compiled.jit import Record, record_type
from tdgui.compiled.lanes import Span
from tdgui.compiled.random import SPAN, below, draw
from tdgui.compiled.structs import Pointer, does, struct
from tdgui.learning.policies.exploration import pick, total_of
from tdgui.learning.structures.checks import NO_ITEM, checked

DISTINCT = 16  # past this many outcomes of a pair, those that differ only in reward are averaged

# A pair's outcomes form a chain, the newest first. A link is a place in the list plus 1, and 0 ends the chain.
OUTCOME = record_type(cell="u4", next_state="u4", link="u4", terminated="?", reward="f8", count="f8")


class Outcome(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    times: int  # that it has happened


@struct
class LearnedModel:
    now: Record  # its `outcomes` and `states_seen` count the two lists
    width: int
    columns: int  # of the visits that are counted: 1 in prediction
    room: int
    outcomes: Pointer
    seen: Pointer  # the states, in order
    chains: Pointer  # the first link for each cell
    visits: Pointer

    @does(len)
    def __len__(self) -> int:
        return self.now.outcomes  # type: ignore[no-any-return]

    @does(operator.getitem, int)
    def __getitem__(self, i: int) -> Outcome:
        """The transitions that differ, in the order in which they were first seen."""
        kept = self.outcomes[checked(i, self.now.outcomes, NO_ITEM)]
        state, action = divmod(int(kept.cell), self.width)
        return Outcome(state, action, kept.reward, int(kept.next_state), bool(kept.terminated), int(kept.count))

    def contents(self) -> list[Outcome]:
        return [self[i] for i in range(len(self))]

    def states(self) -> list[int]:
        """Those in which an action has been taken."""
        return [int(self.seen[i]) for i in range(self.now.states_seen)]

    def sample(self) -> tuple[int, int, float, int, bool]:
        """S, A, R, S′ and whether S′ is terminal: a state seen, an action taken there, and what has followed."""
        u, v = draw(self.now)
        state = int(self.seen[below(u, self.now.states_seen)])
        action = pick(Span(self.chains, state * self.width, self.width, 1), 1, v)
        cell = state * self.width + action
        outcome = self.outcomes[self.chains[cell] - 1]
        left = draw(self.now)[0] / SPAN * self.tries(cell)
        while outcome.link and left >= outcome.count:
            left -= outcome.count
            outcome = self.outcomes[outcome.link - 1]
        return state, action, outcome.reward, int(outcome.next_state), bool(outcome.terminated)

    def tries(self, cell: int) -> Any:
        """How often a pair was taken. A prediction method's visits go by state, so there the outcomes are added up."""
        if self.columns == self.width:
            return self.visits[cell]
        total = 0
        link = self.chains[cell]
        while link:
            total += int(self.outcomes[link - 1].count)
            link = self.outcomes[link - 1].link
        return total

    def remember(self) -> None:
        """Counts the step under way."""
        now = self.now
        cell = now.state * self.width + now.action
        link = self.chains[cell]
        passed = 0
        while link:
            outcome = self.outcomes[link - 1]
            alike = outcome.next_state == now.next_state and outcome.terminated == now.terminated
            if alike and (outcome.reward == now.reward or passed >= DISTINCT):
                outcome.count += 1
                outcome.reward += (now.reward - outcome.reward) / outcome.count
                return
            link = outcome.link
            passed += 1
        if total_of(Span(self.chains, now.state * self.width, self.width, 1)) == 0:
            self.seen[now.states_seen] = now.state
            now.states_seen += 1
        outcome = self.outcomes[now.outcomes]
        outcome.cell = cell
        outcome.next_state = now.next_state
        outcome.terminated = now.terminated
        outcome.reward = now.reward
        outcome.count = 1
        outcome.link = self.chains[cell]
        now.outcomes += 1
        self.chains[cell] = now.outcomes
