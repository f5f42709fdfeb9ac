"""Marking an answer, and naming the mistake that would give it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from tdgui.checker.suspects import verdict
from tdgui.errors import within
from tdgui.quiz.mistakes import Mistake, mistakes, mistakes_after_the_target
from tdgui.quiz.question import Question
from tdgui.quiz.typed import Reading, readings
from tdgui.settings import Settings

ENOUGH_DIGITS = 3  # significant ones, with which a rounded answer is always taken
TINY = 1e-12
TOO_ROUND = "That is rounded too far to tell. Give three digits."
NO_MISTAKE_FITS = "None of the usual mistakes gives that. Compare your steps with the working."


@dataclass(frozen=True)
class Marking:
    target_is_right: bool
    new_value_is_right: bool
    advice: str  # the likely mistake, if there was one

    @property
    def is_right(self) -> bool:
        return self.target_is_right and self.new_value_is_right


@dataclass(frozen=True)
class _Typed:
    """What a student typed in one box."""

    readings: list[Reading]
    slack: float  # what the rounding of the given numbers can add up to

    def is_exactly(self, value: float | None) -> bool:
        return value is not None and any(abs(each.value - value) <= self.slack for each in self.readings)

    def rounds(self, value: float) -> bool:
        return any(abs(each.value - value) <= each.rounding + self.slack for each in self.readings)

    def could_be(self, value: float | None) -> bool:
        """Whether it is this value exactly, or rounded to at least two digits or two decimals."""
        if value is None:
            return False
        fine = [each for each in self.readings if each.digits >= 2 or (each.digits and each.rounding < 0.01)]
        return self.is_exactly(value) or _Typed(fine, self.slack).rounds(value)

    @property
    def is_coarse(self) -> bool:
        return all(each.digits < ENOUGH_DIGITS for each in self.readings)

    def nearest(self, value: float) -> float:
        return min((each.value for each in self.readings), key=lambda typed: abs(typed - value))


def mark(question: Question, settings: Settings, typed_target: str, typed_value: str) -> Marking:
    """Text that is not a number is refused, and does not count as an answer."""
    precision = 10.0 ** (1 - question.digits)  # of the given numbers, as a share of each
    target_slack = precision * _largest_term(question) + TINY
    value_slack = precision * abs(question.old_value) + abs(question.rate) * target_slack + TINY
    with within("The target"):
        target = _Typed(readings(typed_target), target_slack)
    with within("The new value"):
        value = _Typed(readings(typed_value), value_slack)

    wrong_targets = (each.target for each in mistakes(question, settings))
    wrong_values = (each.new_value for each in mistakes_after_the_target(question, settings))
    from_their_target = question.new_value + question.rate * (target.nearest(question.target) - question.target)
    target_is_right = _is_right(target, question.target, wrong_targets)
    value_is_right = _is_right(value, question.new_value, wrong_values)
    value_is_right |= target_is_right and value.is_exactly(from_their_target)  # they rounded on the way

    if target_is_right:
        advice = [] if value_is_right else [_about_the_value(question, settings, value)]
    elif target.could_be(question.new_value) and value.could_be(question.target):
        advice = ["The two numbers are right, but in each other's boxes."]
    else:
        advice = [_about_the_target(question, settings, target, value)]
        if not value_is_right and value.could_be(from_their_target):
            advice.append("Your new value follows rightly from your target.")
    return Marking(target_is_right, value_is_right, " ".join(advice))


def _largest_term(question: Question) -> float:
    """The size of the target's largest term. Terms can cancel, and leave a sum smaller than their rounding."""
    step = question.step
    terms = [step.reward, question.target - step.reward]
    if step.paused and step.paused.program.algorithm.asks("next_policy") and not step.terminated:
        likely = step.next_probabilities > 0
        terms += (step.next_probabilities[likely] * step.next_values[likely]).tolist()
    return max(map(abs, terms))


def _is_right(answer: _Typed, right: float, wrong: Iterator[float | None]) -> bool:
    """1.0 may be 0.99 rounded, but if a usual mistake gives exactly 1.0, then it is more likely that."""
    if answer.is_exactly(right):
        return True
    return answer.could_be(right) and not (answer.is_coarse and any(map(answer.is_exactly, wrong)))


def _about_the_target(question: Question, settings: Settings, target: _Typed, value: _Typed) -> str:
    fitting: list[Mistake] = []
    for mistake in mistakes(question, settings):
        if target.could_be(mistake.target) and _differs(mistake.target, question.target, target):
            if target.is_exactly(mistake.target) and value.could_be(mistake.new_value):
                return verdict(mistake.words)
            fitting.append(mistake)
    if fitting:
        return verdict(max(fitting, key=lambda mistake: target.is_exactly(mistake.target)).words)
    if target.could_be(question.step.td_error):
        return "Your target is the error δ, which is the target less the old value."
    return TOO_ROUND if target.rounds(question.target) else NO_MISTAKE_FITS


def _about_the_value(question: Question, settings: Settings, value: _Typed) -> str:
    """Advice for a wrong new value. The target was right, so the mistake came after it."""
    same_target = (each for each in mistakes(question, settings) if not _differs(each.target, question.target, value))
    for mistake in chain(mistakes_after_the_target(question, settings), same_target):
        if value.could_be(mistake.new_value) and _differs(mistake.new_value, question.new_value, value):
            return verdict(mistake.words)
    return TOO_ROUND if value.rounds(question.new_value) else NO_MISTAKE_FITS


def _differs(wrong: float | None, right: float, answer: _Typed) -> bool:
    return wrong is not None and abs(wrong - right) > answer.slack
