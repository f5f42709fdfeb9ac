"""The lines of a report on someone's code or log."""

from dataclasses import replace

from tdgui.checker.bench import Transition
from tdgui.checker.comparing import Cell, Difference, TheirWork
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.explaining.freezing import SUBSCRIPTS
from tdgui.learning.explaining.step import Step
from tdgui.learning.explaining.updates import written
from tdgui.learning.registry import algorithm_for
from tdgui.run.arithmetic import arithmetic, line_text
from tdgui.run.formulas import number
from tdgui.settings import Settings
from tdgui.settings.schedules import describe

SHOWN_TRANSITIONS = 6  # where an algorithm can remember earlier ones


def agreement_so_far(updates: int) -> str:
    """For so many updates that agree with ours before one differs."""
    if updates == 0:
        return "The very first update differs."
    return "The first update agrees." if updates == 1 else f"The first {updates:,} updates agree."


def about_cell(step: Step, table: str, place: tuple[int, ...]) -> Step:
    """The step, told as far as its last write to one cell."""
    names = table, table.translate(SUBSCRIPTS)
    writes = []
    for statement in step.statements:
        if write := written(statement):
            _, written_table, cell = write
            if written_table.name in names and cell == place:
                writes.append(statement)
    return replace(step, update=writes[-1]) if writes and step.before is not None else step


def working_lines(step: Step) -> list[str]:
    lines = [line_text(line) for line in arithmetic(step)] or ["No update."]
    return [f"    {line}" for line in lines]


def cell_line(cell: Cell, place: tuple[int, ...], before: float) -> str:
    name = f"{cell.their_table}({','.join(map(str, place))})"
    return f"{name} was {number(before, 8)}. Yours is now {number(cell.theirs, 8)}, and ours {number(cell.ours, 8)}."


def transition_lines(work: TheirWork, difference: Difference) -> list[str]:
    """The transition, after the few before it if either side can remember them."""
    theirs = algorithm_for(work.settings)
    count = SHOWN_TRANSITIONS if _remembers(theirs) or _remembers(work.reference.bench.algorithm) else 1
    shown = work.cases[difference.case].transitions[: difference.step + 1][-count:]
    *earlier, now = (_transition_text(each, theirs.predicts) for each in shown)
    if not earlier:
        return [now]
    return [*(f"Earlier: {line}" for line in earlier), f"Now:     {now}"]


def _remembers(algorithm: Algorithm) -> bool:
    return bool(algorithm.declared.memory) or any(map(algorithm.asks, ("e", "episode", "model")))


def _transition_text(step: Transition, predicts: bool) -> str:
    text = f"S = {step.state}; A = {step.action}; R = {number(step.reward)}; S′ = {step.next_state}"
    if step.terminated:
        text += " (terminal)"
    if step.truncated:
        text += " (time limit)"
    if not (step.terminated or predicts):
        text += f"; A′ = {step.next_action}"
    return text


def settings_text(settings: Settings) -> str:
    """The settings that the algorithm uses, in words."""
    algorithm = algorithm_for(settings)
    words = [f"α {describe(settings.alpha)}", f"γ {settings.gamma:g}"]
    if algorithm.asks("next_policy"):
        is_epsilon_greedy = settings.exploration == "epsilon-greedy"
        words.append(f"ε {describe(settings.epsilon)}" if is_epsilon_greedy else settings.exploration)
    if algorithm.asks("lambda_"):
        words.append(f"λ {settings.lambda_:g}")
    if "mark" in algorithm.declared.calls:
        words.append(f"{settings.trace} traces")
    if algorithm.asks("n_step"):
        words.append(f"n {settings.n_step}")
    if algorithm.asks("planning_steps"):
        words.append(f"{settings.planning_steps} planning steps")
    if algorithm.asks("first_visit"):
        words.append(f"{settings.visit} visit")
    for name, value in settings.algorithm_options.items():
        words.append(f"{name} {describe(value) if isinstance(value, float) else value}")
    return ", ".join(words)
