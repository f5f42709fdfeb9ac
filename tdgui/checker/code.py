"""Checking someone's algorithm against a built-in, on transitions that expose the usual mistakes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

import numpy as np

from tdgui.checker.cases import ShapeOnlyEnv, cases
from tdgui.checker.comparing import Difference, Side, TheirWork, difference_in, first_difference, gets_past, seed_of
from tdgui.checker.pairing import hiding_mistakes, pair, stated_in
from tdgui.checker.suspects import ALSO_RIGHT, WITHOUT_CHANCE, open_choices, suspects, variants, verdict
from tdgui.checker.wording import (
    about_cell,
    agreement_so_far,
    cell_line,
    settings_text,
    transition_lines,
    working_lines,
)
from tdgui.compiled.jit import Array
from tdgui.displayed import Displayed
from tdgui.errors import CodeError, InputError
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.registry import algorithm_for, named
from tdgui.run.formulas import number
from tdgui.settings import Settings, resolve
from tdgui.worlds.catalogue import make_world

CHOICES = 400  # picks asked of a `choose` function. The tolerance is then 5 standard errors.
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
        subject = "The first difference" if self.updates else "It"
        where = f"{agreement_so_far(self.updates)} {subject} is in our test of {self.case}."
        return "\n".join([heading, where, "", self.explanation])


def check_code(mine: Any, reference: Any, settings: Settings | Mapping[str, Any] | None = None) -> CodeReport:
    """Runs `mine` beside the reference. It is a file, a function or a run's `settings.algorithm`.

    A function that fails on a transition gets a report. One that cannot be read raises `CodeError`.
    """
    theirs = named(resolve(None, {"algorithm": fspath(mine) if isinstance(mine, PathLike) else mine}))
    stated = stated_in(settings)
    report = _checked(theirs, reference, stated)
    hiding = hiding_mistakes(theirs, stated)
    if report.agrees and hiding:
        again = _checked(theirs, reference, {key: value for key, value in stated.items() if key not in hiding})
        return report if again.agrees else again
    return report


def _checked(theirs: Algorithm, reference: Any, stated: dict[str, Any]) -> CodeReport:
    pairing = pair(theirs, reference, stated)
    tried = cases(pairing.ours.n_step)
    world = make_world(Settings(), ShapeOnlyEnv(len(tried[0].table)))
    work = TheirWork(pairing.theirs, world, tried, Side(pairing.ours, world, tried[0]))

    ours = pairing.ours
    difference = first_difference(work, ours)
    if difference is None:
        return _agreement(work, ours, "")
    for note, form in _other_right_forms(work, pairing.ours, stated):
        if gets_past(work, form, difference):
            later_difference = first_difference(work, form)
            if later_difference is None:
                return _agreement(work, form, note)
            if later_difference.agreeing > difference.agreeing:
                difference = later_difference
                ours = form
    if difference.cell is None:
        return _failure(work, ours, difference)
    return _disagreement(work, ours, difference, _likely_mistake(work, ours, difference))


def _other_right_forms(work: TheirWork, ours: Settings, stated: dict[str, Any]) -> Iterator[tuple[str, Settings]]:
    """The reference's forms that the stated settings leave open."""
    forms = [ours, *(ours.changed({name: kind}) for name, kind in open_choices(ours) if name not in stated)]
    theirs = algorithm_for(work.settings)
    if "alpha" not in stated and not (theirs.asks("alpha") or theirs.asks("alphas")):
        with suppress(InputError):  # it may keep an average, with α = 1/N
            forms += [form.changed({"alpha": {"kind": "visits"}}) for form in forms]
    for form in forms:
        if form is not ours:
            yield "", form
        yield from ((f"Yours {words}, which is as right.", variant) for words, variant in variants(form, ALSO_RIGHT))


def _likely_mistake(work: TheirWork, ours: Settings, difference: Difference) -> str:
    """Of the suspects that give their number, the one that goes on agreeing with them the longest."""
    named_mistake = ""
    furthest = difference.agreeing
    for words, suspect in suspects(ours):
        with suppress(InputError):  # a change that fails is not what they did
            if not gets_past(work, suspect, difference):
                continue
            later_difference = first_difference(work, suspect)
            if later_difference is None:
                return verdict(words)
            if later_difference.agreeing > furthest:
                named_mistake = verdict(words)
                furthest = later_difference.agreeing
    return named_mistake or _advice(work, ours, difference)


def _advice(work: TheirWork, ours: Settings, difference: Difference) -> str:
    """For a difference that no suspect explains. In the first case, it may be a number written into their code."""
    theirs = algorithm_for(work.settings)
    reference = algorithm_for(ours)
    for setting, names in {"alpha": ("alpha", "alphas"), "gamma": ("gamma",), "lambda": ("lambda_",)}.items():
        if difference.case == 0 and any(map(reference.asks, names)) and not any(map(theirs.asks, names)):
            remedy = f"Name {names[0]} as a parameter, or state the value that your code has, with --{setting}."
            return f"Your function does not ask for {setting}, so it may be using another value. {remedy}"
    return work.cases[difference.case].advice


def _agreement(work: TheirWork, ours: Settings, note: str) -> CodeReport:
    """The report once every update agrees. It still checks that their draws vary, and how they choose actions."""
    for words, stuck in variants(ours, WITHOUT_CHANCE):
        is_stuck = not difference_in(work, stuck, len(work.cases) - 1)
        difference = first_difference(work, ours, any_outcome=False) if is_stuck else None
        if difference:
            return _disagreement(work, ours, difference, verdict(words), any_outcome=False)
    report = _report(work, ours, sum(len(case.transitions) for case in work.cases))
    notes = [note] if note else []
    if algorithm_for(ours).declared.chooses:
        if algorithm_for(work.settings).declared.chooses:
            report = _with_choices_checked(report, work, ours)
        else:
            notes.append(f"{report.reference} also has a choose function. Yours has none, so it acts ε-greedily.")
    return replace(report, notes=tuple(notes))


def _with_choices_checked(report: CodeReport, work: TheirWork, ours: Settings) -> CodeReport:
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
    theirs = their_chances.mean(axis=0)
    wanted = our_chances.mean(axis=0)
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
    if first.max() != 1:
        return first[None]
    return np.array([first, *(side.bench.chances(0, seed) for seed in range(1, CHOICES))])


def _failure(work: TheirWork, ours: Settings, difference: Difference) -> CodeReport:
    error = work.failure
    assert error
    report = _at_line(_report(work, ours, difference.agreeing), work, error.line)
    explanation = "\n".join([*transition_lines(work, difference), "", str(error)])
    return replace(report, case=work.cases[difference.case].name, mistake=str(error), explanation=explanation)


def _disagreement(
    work: TheirWork, ours: Settings, difference: Difference, mistake: str, any_outcome: bool = True
) -> CodeReport:
    cell = difference.cell
    assert cell
    case = work.cases[difference.case]
    outcomes = work.outcomes(difference.case)
    their_side = work.side(difference.case)
    our_side = Side(ours, work.world, case)
    for step, seed in enumerate(difference.seeds):
        past = case.transitions[: step + 1]
        before = their_side.tables()[cell.their_table][cell.state, cell.action]
        their_step = their_side.explain(past, seed_of(difference.case, step), None)
        our_step = our_side.explain(past, seed, outcomes[step] if any_outcome else None)
    place = (cell.state,) if their_side.learned == "V" else (cell.state, cell.action)
    their_step = about_cell(their_step, cell.their_table, place)
    our_step = about_cell(our_step, cell.our_table, place)

    learn = algorithm_for(work.settings).functions["learn"]
    line = their_step.update.node.lineno if their_step.update else learn.__code__.co_firstlineno
    report = _at_line(_report(work, ours, difference.agreeing), work, line)
    lines = [
        *transition_lines(work, difference),
        cell_line(cell, place, float(before)),
        "",
        f"Yours, at line {report.line}:",
        *working_lines(their_step),
        "Ours:",
        *working_lines(our_step),
        "",
        mistake,
    ]
    found = replace(report, theirs=cell.theirs, ours=cell.ours, case=case.name)
    return replace(found, mistake=mistake, explanation="\n".join(lines))


def _at_line(report: CodeReport, work: TheirWork, line: int) -> CodeReport:
    numbers = algorithm_for(work.settings).code.line_numbers
    return replace(report, source_line=line, line=numbers[line - 1] if 0 < line <= len(numbers) else line)


def _report(work: TheirWork, ours: Settings, updates: int) -> CodeReport:
    return CodeReport(algorithm_for(work.settings).name, algorithm_for(ours).name, settings_text(ours), updates)
