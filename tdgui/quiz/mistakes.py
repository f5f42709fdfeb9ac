"""What each of the checker's usual mistakes would have made of a step. They are tried on stand-ins, one at a time."""

from collections.abc import Iterator
from contextlib import suppress
from math import isclose
from typing import NamedTuple

import numpy as np

from tdgui.checker.bench import settings_for
from tdgui.checker.suspects import STEPS, suspects, variants
from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.explaining.step import Step
from tdgui.learning.explaining.witness import Witness
from tdgui.learning.loop.agent import NEXT_TARGET_ROW
from tdgui.learning.loop.program import Program
from tdgui.learning.loop.state import NONE
from tdgui.learning.registry import algorithm_for, built_in, options_of
from tdgui.quiz.question import Question
from tdgui.settings import Settings

KEPT_ON_REQUEST = ("e", "episode", "model", "next_action")  # a run has these only if its algorithm asks for them


class Mistake(NamedTuple):
    words: str  # to complete a sentence that begins "the update"
    target: float | None
    new_value: float


def mistakes(question: Question, settings: Settings) -> Iterator[Mistake]:
    """What each of the usual mistakes gives on this step, the likeliest first."""
    for source in _sources(question, settings):
        for words, suspect in suspects(source):
            if mistake := _with_another_rule(question, suspect, words):
                yield mistake


def mistakes_after_the_target(question: Question, settings: Settings) -> Iterator[Mistake]:
    """The mistakes on the way from the right target to the new value. They are the same whatever the algorithm."""
    plainest = _one_step("td" if algorithm_for(settings).predicts else "q-learning", settings)
    if _gives_the_answer(_from_the_target(question, plainest, ""), question):
        for words, suspect in variants(plainest, STEPS):
            if mistake := _from_the_target(question, suspect, words):
                yield mistake


def _sources(question: Question, settings: Settings) -> Iterator[Settings]:
    """The algorithms whose text is changed: the run's own, and for a user's, a built-in that does the same here."""
    assert question.step.paused
    program = question.step.paused.program
    # One that runs as Python may keep things outside its tables, which a trial would change.
    if not program.why_in_python:
        yield settings
    if not program.algorithm.built_in:
        names = ["td"] if program.algorithm.predicts else list(question.step.targets)
        for name in names:
            rule = _one_step(name, settings)
            if _gives_the_answer(_with_another_rule(question, rule, ""), question):
                yield rule


def _one_step(name: str, settings: Settings) -> Settings:
    """Settings for a one-step rule, less those that it would refuse. A trial takes its policies from the step."""
    rule = built_in(name)
    plain = {"lambda": 0.0, "behaviour": None, "policy": settings.policy if rule.predicts else None}
    return settings_for(rule, settings.changed(plain), {})


def _gives_the_answer(tried: Mistake | None, question: Question) -> bool:
    if tried is None or tried.target is None:
        return False
    same_target = isclose(tried.target, question.target, abs_tol=1e-12)
    return same_target and isclose(tried.new_value, question.new_value, abs_tol=1e-12)


def _with_another_rule(question: Question, settings: Settings, words: str) -> Mistake | None:
    """Takes the step again with these settings' algorithm. None if that cannot take it, or updates another cell."""
    step = question.step
    assert step.paused
    witness = _witness(step, settings, step.paused.arrays.cursors)
    if witness is None:
        return None
    _, next_policy = witness.agent.choice(NEXT_TARGET_ROW)
    for action, chance in enumerate(step.next_probabilities):
        next_policy[action] = chance
    tried = _trial(witness, step)
    if tried.after is None:
        return Mistake(words, None, question.old_value)
    return Mistake(words, tried.target, tried.after) if (tried.table, tried.cell) == (step.table, step.cell) else None


def _from_the_target(question: Question, settings: Settings, words: str) -> Mistake | None:
    """A one-step rule is given the right target, as the reward of a last step from a cell with the old value."""
    step = question.step
    assert step.paused
    is_a_table = step.paused.program.features is None
    cursors = step.paused.arrays.cursors.copy()
    cursors["reward"] = question.target
    cursors["terminated"] = True
    cursors["step_alpha"] = question.rate if is_a_table else step.alpha
    witness = _witness(step, settings, cursors)
    if witness is None:
        return None
    if is_a_table:
        state, action = (*witness.cell, 0)[:2]  # a cell of V has no action, and is in column 0
        witness.agent.learned.write(state, action, question.old_value)
    tried = _trial(witness, step)
    if tried.after is None:
        return Mistake(words, None, question.old_value)
    return Mistake(words, tried.target, tried.after) if tried.before == question.old_value else None


def _witness(step: Step, settings: Settings, cursors: Array) -> Witness | None:
    assert step.paused
    own, arrays = step.paused
    with suppress(InputError):
        algorithm = algorithm_for(settings)
        if _can_stand_in(algorithm, own.algorithm):
            options = options_of(algorithm, settings)
            program = Program(own.world, own.features, algorithm, options, own.policies, own.plans, runs=1)
            return Witness(program, arrays._replace(cursors=cursors), step.by_hand, NONE)
    return None


def _trial(witness: Witness, step: Step) -> Step:
    with witness, np.errstate(all="ignore"):
        return witness.step(step.path, step.settings)


def _can_stand_in(algorithm: Algorithm, own: Algorithm) -> bool:
    """Whether the run kept all that this algorithm needs."""
    lacking = {name for name in KEPT_ON_REQUEST if algorithm.asks(name) and not own.asks(name)}
    declared = algorithm.declared
    same_memory = list(declared.memory.items()) in ([], list(own.declared.memory.items()))
    return not lacking and same_memory and declared.options in ({}, own.declared.options)
