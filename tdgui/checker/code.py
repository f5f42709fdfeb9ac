"""Checking someone's algorithm against a built-in, on transitions that expose the usual mistakes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

import numpy as np

from tdgui.checker.cases import Blank, cases
from tdgui.checker.comparing import Cell, Difference, Side, Work, difference_in, first_difference, gets_past, seed_of
from tdgui.checker.pairing import pair, stated_in
from tdgui.checker.suspects import ALSO_RIGHT, WITHOUT_CHANCE, open_choices, suspects, variants, verdict
from tdgui.compiled.jit import Array
from tdgui.displayed import Displayed
from tdgui.errors import CodeError, InputError
from tdgui.learning.explaining import SUBSCRIPTS
from tdgui.learning.registry import algorithm_for, named
from tdgui.learning.step import Step
from tdgui.learning.updates import written
from tdgui.run.explanation import arithmetic, line_text, number
from tdgui.settings import Settings, resolve
from tdgui.settings.schedules import describe
from tdgui.worlds.catalogue import make_world

CHOICES = 400  # that a `choose` function is asked for, which is 5 standard errors to the tolerance
CHOICE_TOLERANCE = 0.125


@dataclass(frozen=True)
class CodeReport(Displayed):
    name: str  # of their algorithm
    reference: str
    settings: str  # those that both were given, in words
    updates: int  # that agree
    line: int | None = None  # of theirs that made the first difference, as its author numbers it
    source_line: int | None = None  # the same, in the algorithm's `code.source`
    theirs: float | None = None  # None if it failed
    ours: float | None = None
    case: str = ""
    mistake: str = ""  # the likely one, or else advice
    explanation: str = ""  # the transition, both sides' lines and the mistake
    notes: tuple[str, ...] = ()

    @property
    def agrees(self) -> bool:
        return not self.explanation

    def data(self) -> dict[str, Any]:
        first = {name: getattr(self, name) for name in ("line", "theirs", "ours", "explanation", "case", "mistake")}
        about = {"algorithm": self.reference, "settings": self.settings, "notes": list(self.notes)}
        return {"updates_agreeing": self.updates, "first_difference": None if self.agrees else first} | about

    def __str__(self) -> str:
        heading = f"{self.name} against {self.reference}, with {self.settings}."
        if self.agrees:
            return "\n".join([heading, f"All {self.updates:,} updates agree with ours.", *self.notes])
        count = {0: "No update agrees yet", 1: "The first update agrees"}.get(self.updates)
        count = count or f"The first {self.updates:,} updates agree"
        return "\n".join([heading, f"{count}. The first difference is on {self.case}.", "", self.explanation])


def check_code(mine: Any, reference: Any, settings: Settings | Mapping[str, Any] | None = None) -> CodeReport:
    """`mine` is a file, a function or a run's `settings.algorithm`. This runs it.

    A function that fails on a transition gets a report. One that cannot be read raises `CodeError`.
    """
    theirs = named(resolve(None, {"algorithm": fspath(mine) if isinstance(mine, PathLike) else mine}))
    stated = stated_in(settings)
    pairing = pair(theirs, reference, stated)
    tried = cases(pairing.ours.n_step)
    world = make_world(Settings(), Blank(len(tried[0].table)))
    work = Work(pairing.theirs, world, tried, Side(pairing.ours, world, tried[0]))

    ours = pairing.ours
    difference = first_difference(work, ours)
    if difference is None:
        return _agreement(work, ours, "")
    for note, way in _other_right_ways(work, pairing.ours, stated):
        if gets_past(work, way, difference):
            parting = first_difference(work, way)
            if parting is None:
                return _agreement(work, way, note)
            if parting.agreeing > difference.agreeing:
                difference = parting
                ours = way
    if difference.cell is None:
        return _failure(work, ours, difference)
    return _disagreement(work, ours, difference, _likely_mistake(work, ours, difference))


def _other_right_ways(work: Work, ours: Settings, stated: dict[str, Any]) -> Iterator[tuple[str, Settings]]:
    """The reference's forms that the stated settings leave open."""
    forms = [ours, *(ours.changed({name: kind}) for name, kind in open_choices(ours) if name not in stated)]
    theirs = algorithm_for(work.settings)
    if "alpha" not in stated and not (theirs.asks("alpha") or theirs.asks("alphas")):
        with suppress(InputError):  # it may keep an average, with α = 1/N
            forms += [form.changed({"alpha": {"kind": "visits"}}) for form in forms]
    for form in forms:
        if form is not ours:
            yield "", form
        yield from ((f"Yours {words}, which is as right.", way) for words, way in variants(form, ALSO_RIGHT))


def _likely_mistake(work: Work, ours: Settings, difference: Difference) -> str:
    """Of the suspects that give their number, the one that goes on agreeing with them the longest."""
    named_mistake = ""
    furthest = difference.agreeing
    for words, suspect in suspects(ours):
        with suppress(InputError):  # a change that fails is not what they did
            if not gets_past(work, suspect, difference):
                continue
            parting = first_difference(work, suspect)
            if parting is None:
                return verdict(words)
            if parting.agreeing > furthest:
                named_mistake = verdict(words)
                furthest = parting.agreeing
    return named_mistake or _advice(work, ours, difference)


def _advice(work: Work, ours: Settings, difference: Difference) -> str:
    """For a difference that no suspect explains. In the first case, it may be a number written into their code."""
    theirs = algorithm_for(work.settings)
    reference = algorithm_for(ours)
    for setting, names in {"alpha": ("alpha", "alphas"), "gamma": ("gamma",), "lambda": ("lambda_",)}.items():
        if difference.case == 0 and any(map(reference.asks, names)) and not any(map(theirs.asks, names)):
            way = f"Name {names[0]} as a parameter, or state the value that your code has, with --{setting}."
            return f"Your function does not ask for {setting}, so it may be using another value. {way}"
    return work.cases[difference.case].advice


def _agreement(work: Work, ours: Settings, note: str) -> CodeReport:
    """Each update agrees. What is left to check is how chance falls, and how actions are chosen."""
    for words, stuck in variants(ours, WITHOUT_CHANCE):
        is_stuck = not difference_in(work, stuck, len(work.cases) - 1)
        if is_stuck and (difference := first_difference(work, ours, any_outcome=False)):
            return _disagreement(work, ours, difference, verdict(words), any_outcome=False)
    report = _report(work, ours, sum(len(case.transitions) for case in work.cases))
    notes = [note] if note else []
    if algorithm_for(ours).declared.chooses:
        if algorithm_for(work.settings).declared.chooses:
            report = _with_choices_checked(report, work, ours)
        else:
            notes.append(f"{report.reference} also has a choose function. Yours has none, so it acts ε-greedily.")
    return replace(report, notes=tuple(notes))


def _with_choices_checked(report: CodeReport, work: Work, ours: Settings) -> CodeReport:
    case = work.cases[0]._replace(table=work.cases[0].table / 3)  # so that no action is all but certain
    their_side = Side(work.settings, work.world, case, work.reference)
    our_side = Side(ours, work.world, case)
    report_here = replace(report, case="choosing an action")
    try:
        their_chances = _choices(their_side)
        our_chances = _choices(our_side)
    except CodeError as error:
        return replace(_at_line(report_here, work, error.line), mistake=str(error), explanation=str(error))
    sampled = np.ptp(their_chances, axis=0).any() or np.ptp(our_chances, axis=0).any()
    theirs, wanted = their_chances.mean(axis=0), our_chances.mean(axis=0)
    action = int(np.abs(theirs - wanted).argmax())
    if abs(theirs[action] - wanted[action]) <= (CHOICE_TOLERANCE if sampled else 1e-6):
        return report
    mistake = "The updates agree, but choose gives the actions other probabilities."
    rows = {"Q(S,·) is": case.table[0], "Yours gives": theirs, "Ours gives": wanted}
    lines = [f"{name} ({', '.join(number(x, 3) for x in row.tolist())})" for name, row in rows.items()]
    line = algorithm_for(work.settings).functions["choose"].__code__.co_firstlineno
    found = replace(_at_line(report_here, work, line), theirs=float(theirs[action]), ours=float(wanted[action]))
    return replace(found, mistake=mistake, explanation="\n".join([*lines, mistake]))


def _choices(side: Side) -> Array:
    """A row of probabilities; or, from a function that picks an action, a row for each of many picks."""
    first = side.bench.chances(0, 0)
    return np.array([first, *(side.bench.chances(0, seed) for seed in range(1, CHOICES if first.max() == 1 else 1))])


def _failure(work: Work, ours: Settings, difference: Difference) -> CodeReport:
    error = work.failure
    assert error
    report = _at_line(_report(work, ours, difference.agreeing), work, error.line)
    explanation = "\n".join([*_transitions(work, difference), "", str(error)])
    return replace(report, case=work.cases[difference.case].name, mistake=str(error), explanation=explanation)


def _disagreement(
    work: Work, ours: Settings, difference: Difference, mistake: str, any_outcome: bool = True
) -> CodeReport:
    cell = difference.cell
    assert cell
    case = work.cases[difference.case]
    outcomes = work.outcomes(difference.case)
    their_side = work.side(difference.case)
    our_side = Side(ours, work.world, case)
    for step, draws in enumerate(difference.draws):
        past = case.transitions[: step + 1]
        before = their_side.tables()[cell.their_table][cell.state, cell.action]
        their_step = their_side.explain(past, seed_of(difference.case, step), None)
        our_step = our_side.explain(past, draws, outcomes[step] if any_outcome else None)
    place = (cell.state,) if their_side.learned == "V" else (cell.state, cell.action)
    their_step = _about_cell(their_step, cell.their_table, place)
    our_step = _about_cell(our_step, cell.our_table, place)

    learn = algorithm_for(work.settings).functions["learn"]
    line = their_step.update.node.lineno if their_step.update else learn.__code__.co_firstlineno
    report = _at_line(_report(work, ours, difference.agreeing), work, line)
    lines = [
        *_transitions(work, difference),
        _summary(cell, place, float(before)),
        "",
        f"Yours, at line {report.line}:",
        *_working(their_step),
        "Ours:",
        *_working(our_step),
        "",
        mistake,
    ]
    found = replace(report, theirs=cell.theirs, ours=cell.ours, case=case.name)
    return replace(found, mistake=mistake, explanation="\n".join(lines))


def _about_cell(step: Step, table: str, place: tuple[int, ...]) -> Step:
    """The step, told as far as its last write to one cell."""
    names = table, table.translate(SUBSCRIPTS)
    writes = [each for each in step.statements if (at := written(each)) and at[1].name in names and at[2] == place]
    return replace(step, update=writes[-1]) if writes and step.before is not None else step


def _working(step: Step) -> list[str]:
    return [f"    {line}" for line in [*map(line_text, arithmetic(step))] or ["No update."]]


def _summary(cell: Cell, place: tuple[int, ...], before: float) -> str:
    name = f"{cell.their_table}({','.join(map(str, place))})"
    return f"{name} was {number(before, 8)}. Yours is now {number(cell.theirs, 8)}, and ours {number(cell.ours, 8)}."


def _transitions(work: Work, difference: Difference) -> list[str]:
    """The transition, after the few before it if either side can remember them."""
    algorithms = algorithm_for(work.settings), work.reference.bench.algorithm
    remembers = any(each.declared.memory or any(map(each.asks, ("e", "episode", "model"))) for each in algorithms)
    shown = work.cases[difference.case].transitions[: difference.step + 1][-6 if remembers else -1 :]
    lines = []
    for each in shown:
        ending = " (terminal)" * each.terminated + " (time limit)" * each.truncated
        next_action = f"; A′ = {each.next_action}" * (not each.terminated and not algorithms[0].predicts)
        transition = f"S = {each.state}; A = {each.action}; R = {number(each.reward)}; S′ = {each.next_state}"
        lines.append(transition + ending + next_action)
    return lines if len(lines) == 1 else [*(f"Earlier: {line}" for line in lines[:-1]), f"Now:     {lines[-1]}"]


def _at_line(report: CodeReport, work: Work, line: int) -> CodeReport:
    numbers = algorithm_for(work.settings).code.line_numbers
    return replace(report, source_line=line, line=numbers[line - 1] if 0 < line <= len(numbers) else line)


def _report(work: Work, ours: Settings, updates: int) -> CodeReport:
    reference = algorithm_for(ours)
    shown = {
        f"α {describe(ours.alpha)}": True,
        f"γ {ours.gamma:g}": True,
        f"ε {describe(ours.epsilon)}": reference.asks("next_policy") and ours.exploration == "epsilon-greedy",
        ours.exploration: reference.asks("next_policy") and ours.exploration != "epsilon-greedy",
        f"λ {ours.lambda_:g}": reference.asks("lambda_"),
        f"{ours.trace} traces": "mark" in reference.declared.calls,
        f"n {ours.n_step}": reference.asks("n_step"),
        f"{ours.planning_steps} planning steps": reference.asks("planning_steps"),
        f"{ours.visit} visit": reference.asks("first_visit"),
    }
    words = [text for text, counts in shown.items() if counts]
    words += [
        f"{name} {describe(value) if isinstance(value, float) else value}"
        for name, value in ours.algorithm_options.items()
    ]
    return CodeReport(algorithm_for(work.settings).name, reference.name, ", ".join(words), updates)
