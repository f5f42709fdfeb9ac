"""Holding what someone's function did on the cases against what a reference could have done."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from tdgui.checker.bench import Bench, Transition, settings_for
from tdgui.checker.cases import Case
from tdgui.checker.rewriting import with_fresh_globals
from tdgui.compiled.jit import Array
from tdgui.compiled.random import GOLDEN, SPAN, mix
from tdgui.errors import CodeError
from tdgui.learning.explaining.step import Step
from tdgui.learning.registry import algorithm_for
from tdgui.run.start import Start
from tdgui.settings import Settings
from tdgui.worlds.world import World

TOLERANCE = 3e-6  # enough for sums in another order, in float32, or rounded to six places
OTHER_SEEDS = 50  # that are tried for a reference of the user's own, which may draw in any way
Tables = dict[str, Array]


class Cell(NamedTuple):
    """Where two sides differ."""

    their_table: str
    our_table: str
    state: int
    action: int
    theirs: float
    ours: float


class Difference(NamedTuple):
    agreeing: int  # transitions before it, in all cases
    case: int
    step: int
    cell: Cell | None  # None if their function failed there
    seeds: tuple[int, ...] = ()  # of the reference's steps in this case, this one included


class AfterStep(NamedTuple):
    """What one transition left."""

    tables: Tables
    moves: Array


def close(theirs: Array | float, ours: Array | float) -> Array:
    return np.abs(theirs - ours) <= TOLERANCE * np.maximum(1, np.abs(ours))


class Side:
    """One side of a comparison: an algorithm at the start of a case. For their side, `like` is the reference's."""

    def __init__(self, settings: Settings, world: World, case: Case, like: "Side | None" = None) -> None:
        predicts = settings.policy is not None
        table = case.table.max(axis=1, keepdims=True) if predicts else case.table
        policy = np.zeros(world.shape) if predicts else None
        odds = 1.0 + np.indices(world.shape).sum(axis=0) % 3  # so that ρ differs from step to step
        behaviour = None if settings.behaviour is None else odds / odds.sum(axis=1, keepdims=True)
        self.bench = Bench(Start(settings, world, table, policy, behaviour=behaviour))
        self.learned = "V" if predicts else "Q"
        self.estimates: Tables = self._remembered(("table", "tables"), len(like.estimates) if like else 0)
        self.state_values: Tables = self._remembered(("state_table",), len(like.state_values) if like else 0)
        for estimate in self.estimates.values():
            estimate[:] = table
        for values in self.state_values.values():
            values[:] = 0.8 * table.max(axis=1, keepdims=True)  # so that V(S′) is not mistaken for a maximum

    def _remembered(self, kinds: tuple[str, ...], wanted: int) -> Tables:
        """The algorithm's own tables that start from `initial_q`. If it has none, the first `wanted` of the others."""
        initial: Tables = {}
        fixed: Tables = {}
        for name, part in self.bench.learners.memory.items():
            declared = self.bench.algorithm.declared.memory[name]
            if declared.kind in kinds:
                group = initial if declared.start is None else fixed
                if declared.kind == "tables":
                    group |= {f"{name}[{place}]": table for place, table in enumerate(part[0])}
                else:
                    group[name] = part[0]
        return initial or dict(list(fixed.items())[:wanted])

    def tables(self) -> Tables:
        return {name: table.copy() for name, table in (self.estimates | {self.learned: self.bench.q}).items()}

    def follow(self, past: list[Transition], seed: int, theirs: AfterStep | None) -> None:
        self.bench.feed(past[-1], seed, self._model(past, theirs))

    def explain(self, past: list[Transition], seed: int, theirs: AfterStep | None) -> Step:
        return self.bench.explain(past[-1], seed, self._model(past, theirs))

    def _model(self, past: list[Transition], theirs: AfterStep | None) -> "GuidedModel | None":
        replays = all(map(self.bench.algorithm.asks, ("model", "planning_steps")))
        return GuidedModel(self.bench, past, theirs.moves) if theirs and replays else None


class GuidedModel:
    """A learned model that samples what their function replayed, as long as that is something that has been seen."""

    def __init__(self, bench: Bench, past: list[Transition], moves: Array) -> None:
        self.bench = bench
        self.seen = {(each.state, each.action): each for each in past}
        self.latest = past[-1]
        self.moves = moves[["state", "action", "after"]].tolist()
        self.matched = 0  # of their writes. They may take several to make one update.

    def sample(self) -> tuple[int, int, float, int, bool]:
        for our_latest in self.bench.moves[-1:][["state", "action", "after"]].tolist():
            self._match(*our_latest)
        cell = self.moves[self.matched][:2] if self.matched < len(self.moves) else None
        step = self.seen.get(cell, self.latest)  # type: ignore[arg-type]
        return step.state, step.action, step.reward, step.next_state, step.terminated

    def _match(self, state: int, action: int, after: float) -> None:
        """Skips their next writes to this cell, up to the one that gives our value. If none does, skips just one."""
        end = self.matched
        while end < len(self.moves) and self.moves[end][:2] == (state, action):
            end += 1
            if close(self.moves[end - 1][2], after):
                self.matched = end
                return
        self.matched = min(end, self.matched + 1)


@dataclass
class TheirWork:
    """What their function does on the cases. Each case is run when it is first wanted, and only once."""

    settings: Settings
    world: World
    cases: list[Case]
    reference: Side
    failure: CodeError | None = None  # once their function has failed, no further case is run
    _outcomes: dict[int, list[AfterStep]] = field(default_factory=dict)

    def side(self, case: int) -> Side:
        algorithm = with_fresh_globals(algorithm_for(self.settings))
        settings = settings_for(algorithm, self.settings, self.settings.algorithm_options)
        return Side(settings, self.world, self.cases[case], self.reference)

    def outcomes(self, case: int) -> list[AfterStep]:
        if case not in self._outcomes and not self.failure:
            side = self.side(case)
            found: list[AfterStep] = []
            self._outcomes[case] = found
            try:
                for step, transition in enumerate(self.cases[case].transitions):
                    side.bench.feed(transition, seed_of(case, step))
                    found.append(AfterStep(side.tables(), side.bench.moves.copy()))
            except CodeError as error:
                self.failure = error
        return self._outcomes.get(case, [])


def seed_of(case: int, step: int) -> int:
    return (case << 32) + step


def first_difference(work: TheirWork, settings: Settings, any_outcome: bool = True) -> Difference | None:
    """Where a reference first cannot do what they did. With `any_outcome`, chance may fall for it in any way."""
    found = (difference_in(work, settings, case, any_outcome) for case in range(len(work.cases)))
    return next(filter(None, found), None)


def gets_past(work: TheirWork, settings: Settings, difference: Difference) -> bool:
    """Whether another reference does what they did, in the case of a difference and up to it."""
    return not difference_in(work, settings, difference.case, steps=difference.step + 1)


def difference_in(
    work: TheirWork, settings: Settings, case: int, any_outcome: bool = True, steps: int | None = None
) -> Difference | None:
    side = Side(settings, work.world, work.cases[case])
    by_chance = any_outcome and side.bench.algorithm.asks("rng")
    earlier = sum(len(each.transitions) for each in work.cases[:case])
    transitions = work.cases[case].transitions[:steps]
    outcomes = work.outcomes(case)
    seeds: list[int] = []
    for step in range(len(transitions)):
        if step == len(outcomes):
            return Difference(earlier + step, case, step, None)
        past = transitions[: step + 1]
        theirs = outcomes[step]
        seeds.append(_nearest_seed(side, past, theirs) if by_chance else seed_of(case, step))
        side.follow(past, seeds[-1], theirs if any_outcome else None)
        if cells := list(_differing(theirs.tables, side.tables())):
            own = [cell for cell in cells if (cell.state, cell.action) == past[-1][:2]]
            return Difference(earlier + step, case, step, (own or cells)[0], tuple(seeds))
    return None


@cache
def _seeds_for_every_outcome(tables: int) -> list[int]:
    """A seed for each pair of first random numbers: one picks among `tables` tables, the next between two ties."""
    seeds = np.arange(64 * tables, dtype="u8")
    bits = mix(seeds + GOLDEN)
    first = (bits >> np.uint64(32)) / SPAN
    second = (bits & np.uint64(0xFFFFFFFF)) / SPAN
    outcomes = (second * 2).astype(int) * tables + (first * tables).astype(int)
    return np.unique(outcomes, return_index=True)[1].tolist()  # type: ignore[no-any-return]


def _nearest_seed(side: Side, past: list[Transition], theirs: AfterStep) -> int:
    """The seed with which the reference does what they did, or else comes nearest."""
    seeds = _seeds_for_every_outcome(max(len(side.estimates), 2))
    if not side.bench.algorithm.built_in:
        seeds = [*seeds, *range(OTHER_SEEDS)]
    distances = {}
    for seed in seeds:
        with side.bench.trial():
            side.follow(past, seed, theirs)
            cells = list(_differing(theirs.tables, side.tables()))
        if not cells:
            return seed
        distances[seed] = len(cells), sum(abs(cell.theirs - cell.ours) for cell in cells)
    return min(distances, key=distances.__getitem__)


def _differing(theirs: Tables, ours: Tables) -> Iterator[Cell]:
    """The cells in which the two sides differ.

    Only Q or V is compared, unless the reference keeps several estimates of which Q is a summary. Then the estimates
    are compared too, and their Q may be one of them, or their sum, which ranks actions as their mean does.
    """
    *their_estimates, learned = theirs
    *our_estimates, _ = ours
    pairs = [(learned, learned)]
    several = len(our_estimates) > 1
    if several and len(their_estimates) == len(our_estimates):
        pairs = [*zip(their_estimates, our_estimates, strict=True), *pairs]
    elif several and len(their_estimates) == len(our_estimates) - 1:
        pairs = list(zip([learned, *their_estimates], our_estimates, strict=True))
    for their_name, our_name in pairs:
        agree = close(theirs[their_name], ours[our_name])
        if several and our_name == learned:
            agree |= close(theirs[learned], len(our_estimates) * ours[learned])
        for state, action in np.argwhere(~agree).tolist():
            values = float(theirs[their_name][state, action]), float(ours[our_name][state, action])
            yield Cell(their_name, our_name, state, action, *values)
