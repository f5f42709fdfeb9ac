"""A step as the loop recorded it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.learning import state as codes
from tdgui.learning.learners import Learners


@dataclass(frozen=True)
class Step:
    state: int
    action: int
    reward: float
    next_state: int
    next_action: int | None  # SARSA's A′. The other rules choose after updating.
    terminated: bool
    truncated: bool
    # The step's first update. None while n-step methods and Monte Carlo wait for more rewards.
    target: float | None
    td_error: float | None
    alpha: float | None = field(repr=False)
    before: float | None = field(repr=False)
    after: float | None = field(repr=False)
    bootstrap: float = field(repr=False)  # what S′ was taken to be worth
    targets: dict[str, float] = field(repr=False)  # each one-step rule's, for this transition
    sampled_action: int = field(repr=False)  # the A′ in SARSA's entry there
    t: int = field(repr=False)  # steps before this one in its episode
    by_hand: bool = field(repr=False)
    table: int = field(repr=False)  # which of Double Q's tables learned
    values: Array = field(repr=False, compare=False)  # S's row when A was chosen
    probabilities: Array = field(repr=False, compare=False)
    next_values: Array = field(repr=False, compare=False)
    next_probabilities: Array = field(repr=False, compare=False)
    moves: Array = field(repr=False, compare=False)  # state, action, before, after, trace
    rewards: Array = field(repr=False, compare=False)  # those that a multi-step target summed
    path: Array = field(repr=False, compare=False)  # (state, action) for the episode's latest steps

    @property
    def explored(self) -> bool:
        """Whether a better-looking action was on offer."""
        return bool(self.values[self.action] < self.values.max())


def last_step(learners: Learners, by_hand: bool = False) -> Step | None:
    note, now, settings = learners.note[0], learners.now, learners.settings
    noted = dict(zip(note.dtype.names, note.item(), strict=True))
    if noted["step"] != now.steps:
        return None
    rows, moves, t = learners.rows.copy(), learners.moves[: noted["moves"]].copy(), noted["t"]
    if (allowed := learners.world.allowed) is not None:
        rows[codes.VALUES, ~allowed[noted["state"]]] = -np.inf
        rows[codes.NEXT_VALUES, ~allowed[noted["next_state"]]] = -np.inf
    updated = noted["errors"] > 0
    summed = 1 if settings.algorithm == "monte-carlo" else settings.n_step
    remembered = settings.algorithm == "monte-carlo" or settings.n_step > 1
    cells = learners.trail[np.arange(max(noted["trail_from"], t + 1 - codes.TRAIL), t + 1) % codes.TRAIL]
    numbers: dict[str, Any] = {name: noted[name] for name in COPIED}
    numbers |= {name: noted[key] if updated else None for name, key in UPDATE.items()}
    return Step(
        **numbers,
        after=_after(noted, moves, learners) if updated else None,
        next_action=None if noted["next_action"] == codes.NONE else noted["next_action"],
        targets=dict(zip(codes.RULES, noted["targets"].tolist(), strict=False)),
        by_hand=by_hand,
        table=noted["learner"],
        values=rows[codes.VALUES],
        probabilities=rows[codes.POLICY],
        next_values=rows[codes.NEXT_VALUES],
        next_probabilities=rows[codes.NEXT_POLICY],
        moves=moves,
        rewards=learners.entries[0, : now.used]["value"][-summed:].copy() if remembered else np.zeros(0),
        path=np.stack(np.divmod(cells, rows.shape[1]), axis=1),
    )


COPIED = ("state", "action", "reward", "next_state", "terminated", "truncated", "bootstrap", "sampled_action", "t")
UPDATE = {"target": "target", "td_error": "error", "alpha": "alpha", "before": "before"}


def _after(noted: dict[str, int], moves: Array, learners: Learners) -> float:
    """The first update's result."""
    state, action = noted["state"], noted["action"] if learners.policy is None else 0
    if learners.settings.algorithm == "double-q":
        return float(learners.extra[0, noted["learner"], state, action])
    if not np.isnan(moves["trace"][0]):
        return float(moves["after"][(moves["state"] == state) & (moves["action"] == action)][-1])
    return float(moves["after"][0])
