"""The exact answers that a study's runs are held against. Configurations that ask the same share one."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from threading import Event

from tdgui.errors import InputError
from tdgui.exact.truth import Solution
from tdgui.run.start import Start


@dataclass(frozen=True)
class Question:
    """A start, which equals any other with the same `key`."""

    key: tuple[object, ...]
    start: Start = field(compare=False)


def truth_for(start: Start, cancel: Event | None) -> Solution | None:
    """None where the task has no model, or no finite answer."""
    if not start.world.phases:
        return _truth_of_one_map(start, cancel)
    first, *later = (_truth_of_one_map(replace(start, world=phase), cancel) for phase in start.world.phases)
    return replace(first, later=tuple(filter(None, later))) if first and all(later) else None


def _truth_of_one_map(start: Start, cancel: Event | None) -> Solution | None:
    policy, behaviour = (None if table is None else table.tobytes() for table in (start.policy, start.behaviour))
    relevant_behaviour = behaviour if policy else None  # optimal values do not depend on the behaviour
    truth = _solved(Question((start.world, start.aim, policy, relevant_behaviour), start), cancel)
    acting = behaviour, start.settings.exploration, repr(start.settings.epsilon)
    features = start.features and start.features.digest  # each configuration has its own copy of the same ones
    return truth and _for_learner(truth, Question((features, *acting), start))


@lru_cache(maxsize=8)
def _solved(question: Question, cancel: Event | None) -> Solution | None:
    start = question.start
    try:
        return (replace(start, behaviour=None) if start.policy is None else start).truth(cancel)
    except InputError:
        return None


@lru_cache(maxsize=8)
def _for_learner(truth: Solution, question: Question) -> Solution:
    """Shared too, since a solution keeps what it works out, such as its visits."""
    return question.start.for_learner(truth)
