"""Replaying someone's transitions through our algorithm, to find the first update in which they differ."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from tdgui.checker.bench import Bench, Transition
from tdgui.checker.suspects import suspects, verdict
from tdgui.checker.wording import agreement_so_far
from tdgui.displayed import Displayed
from tdgui.errors import InputError, bad_setting, within
from tdgui.files.delimited import Sheet
from tdgui.files.tables import TableFile
from tdgui.files.transitions import Logged, columns_of, read_log
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.explaining.step import Step
from tdgui.learning.registry import algorithm_for
from tdgui.run.explanation import as_text
from tdgui.run.start import Start
from tdgui.worlds.world import World


@dataclass(frozen=True)
class LogReport(Displayed):
    updates: int  # that agree
    line: int | None = None  # of the first that does not
    theirs: float | None = None
    ours: float | None = None
    explanation: str = ""  # our working, and then the mistake
    mistake: str = ""  # the likely one, or else advice

    @property
    def agrees(self) -> bool:
        return self.line is None

    def data(self) -> dict[str, Any]:
        first = {"line": self.line, "theirs": self.theirs, "ours": self.ours, "explanation": self.explanation}
        return {"updates_agreeing": self.updates, "first_difference": first if self.line else None}

    def __str__(self) -> str:
        if self.agrees:
            return f"All {self.updates:,} updates agree with ours."
        difference = f"Line {self.line} has Q = {self.theirs:.8g}, where we get {self.ours:.8g}."
        return f"{agreement_so_far(self.updates)} {difference}\n{self.explanation}"


def is_log(file: TableFile) -> bool:
    return isinstance(file.content, Sheet) and columns_of(file.content) is not None


def check_log_file(file: TableFile, start: Start) -> LogReport:
    with within(file.path):
        return check_log(read_log(file.content, start.world), start)


def check_log(log: list[Logged], start: Start) -> LogReport:
    if start.features:
        setting = start.features.setting
        reason = f"a log is checked against a table, and cannot be replayed on {start.features.name}. Leave it out."
        raise bad_setting(setting, start.settings.values()[setting], reason)
    algorithm = algorithm_for(start.settings)
    _refuse_what_a_log_cannot_show(algorithm)
    ends = cache(partial(_ends_by_model, start.world))  # a log repeats its transitions many times
    log = [_completed(entry, following, ends) for entry, following in zip(log, [*log[1:], None], strict=True)]
    agreeing = _feed_while_agreeing(Bench(start, keeps_moves=algorithm.asks("episode")), log)
    if agreeing == len(log):
        return LogReport(agreeing)

    bench = Bench(start)
    since = _start_of_memory(bench.algorithm, log, agreeing)
    _feed_while_agreeing(bench, log[:since])
    mistake = _likely_mistake(start, bench, log[since : agreeing + 1])
    _feed_while_agreeing(bench, log[since:agreeing])
    entry = log[agreeing]
    step = bench.explain(_transition(entry, bench))
    mistake = mistake or _advice(step, entry)
    explanation = f"{as_text(step, start.settings, start.world)}\n{mistake}"
    return LogReport(agreeing, entry.line, entry.q, _loggable(bench, entry)[0], explanation, mistake)


def _refuse_what_a_log_cannot_show(algorithm: Algorithm) -> None:
    if algorithm.asks("rng") or algorithm.asks("model"):
        reason = "it draws lots, and a log does not say how they fell"
    elif algorithm.asks("episode") and not algorithm.asks("n_step"):
        reason = "it updates many cells at an episode's end, and a line has room for one"
    else:
        return
    remedy = "Check the code itself: tdgui check mine.py --algorithm ..."
    raise bad_setting("algorithm", algorithm.name, f"a log cannot check this, because {reason}. {remedy}")


def _feed_while_agreeing(bench: Bench, log: list[Logged]) -> int:
    """Feeds the lines up to the first that differs, and returns how many came before it."""
    for count, entry in enumerate(log):
        try:
            bench.feed(_transition(entry, bench))
        except InputError:
            with within(f"line {entry.line}"):  # entered only now, since that is slow beside one update
                raise
        if all(abs(value - entry.q) > entry.rounding for value in _loggable(bench, entry)):
            return count
    return len(log)


def _loggable(bench: Bench, entry: Logged) -> list[float]:
    """Q(S,A) after the step. A method that waits may log the earlier cell that the step updated instead."""
    own = float(bench.q[entry.state, _column(bench, entry)])
    return [*bench.moves["after"].tolist(), own] if bench.algorithm.asks("episode") else [own]


def _column(bench: Bench, entry: Logged) -> int:
    return 0 if bench.algorithm.predicts else entry.action


def _transition(entry: Logged, bench: Bench) -> Transition:
    next_action = entry.next_action
    if next_action is None:
        next_action = _likely_next_action(entry, bench) if bench.algorithm.asks("next_action") else 0
    ending = bool(entry.terminated), bool(entry.truncated)
    return Transition(entry.state, entry.action, entry.reward, entry.next_state, next_action, *ending)


def _likely_next_action(entry: Logged, bench: Bench) -> int:
    """The log does not say, so take the A′ that best explains their number."""
    misses = []
    for action in range(bench.learners.world.shape[1]):
        with bench.trial():
            try:
                bench.feed(_transition(entry._replace(next_action=action), bench))
                misses.append((min(abs(value - entry.q) for value in _loggable(bench, entry)), action))
            except InputError:  # a mask rules it out
                continue
    return min(misses, default=(0, 0))[1]


def _ends_by_model(world: World, state: int, action: int, next_state: int) -> bool | None:
    """Whether a transition ends its episode. None if the task has no model, or the model has no such transition."""
    if world.model is None:
        return None
    outcomes = world.model.outcomes(state, action)
    happened = outcomes.next == next_state
    return bool(outcomes.terminated[happened].any()) if happened.any() else None


def _completed(entry: Logged, following: Logged | None, ends: Callable[[int, int, int], bool | None]) -> Logged:
    """Fills in A′ and how the episode ended, from `done`, the task's model and the next line."""
    breaks = following is not None and (following.state != entry.next_state or following.episode != entry.episode)
    terminated = entry.terminated
    if terminated is None:
        terminated = ends(entry.state, entry.action, entry.next_state)
    if terminated is None:
        terminated = bool(entry.done or (breaks and entry.done is None)) and not entry.truncated
    truncated = bool(entry.truncated or ((entry.done or breaks) and not terminated))
    next_action = entry.next_action
    if next_action is None and following and not (terminated or truncated):
        next_action = following.action
    return entry._replace(next_action=next_action, terminated=terminated, truncated=truncated)


def _start_of_memory(algorithm: Algorithm, log: list[Logged], place: int) -> int:
    """The first line that a mistake at `place` can stem from: with traces or waiting, its episode's first."""
    if algorithm.asks("e") or algorithm.asks("episode"):
        while place and not (log[place - 1].terminated or log[place - 1].truncated):
            place -= 1
    return place


def _likely_mistake(start: Start, bench: Bench, lines: list[Logged]) -> str:
    """The first suspect that gives all of these lines, from where `bench` stands."""
    for words, settings in suspects(start.settings):
        with suppress(InputError):  # a change that fails is not what they did
            suspect = Bench(replace(start, settings=settings))
            if not suspect.algorithm.asks("rng") and not suspect.algorithm.asks("model"):
                suspect.take_over(bench)
                if _feed_while_agreeing(suspect, lines) == len(lines):
                    return verdict(words)
    return ""


def _advice(step: Step, entry: Logged) -> str:
    if step.td_error and step.before is not None:
        implied_alpha = (entry.q - step.before) / step.td_error
        if 0 < implied_alpha <= 1:
            return f"Your number is what comes out with α = {implied_alpha:.4g}. Check α and γ."
    return "Check that the stated α, γ, ε and initial Q are the ones that your code used."
