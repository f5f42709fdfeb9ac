"""A step's update as a question: all that it takes to work it by hand, and nothing of the answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

from tdgui.functions.recording import Executed
from tdgui.learning.explaining.step import Step
from tdgui.learning.explaining.updates import written
from tdgui.learning.structures.checks import MASKED
from tdgui.quiz.givens import Cell, EarlierStep, Givens
from tdgui.run.explanation import state_names
from tdgui.run.formulas import number
from tdgui.worlds.world import World

MOST_STATEMENTS = 200  # up to the update. More are too many to work by hand.
FEWEST_DIGITS = 4
MOST_DIGITS = 10
LONGEST_UNBROKEN = 30  # letters
NOTICEABLE = 1e-3  # a change, as a share of the value

Grid = list[list[str]]  # its first row holds the headings
References = dict[tuple[str, int], str]  # words to show in place of a given number, by its label and its column


class Answer(NamedTuple):
    """The cell that a question updates, and its new value."""

    table: str
    cell: tuple[int, ...]
    value: float


@dataclass(frozen=True)
class Question:
    step: Step
    cell: str  # the one that is updated, such as Q(S,A)
    old_value: float
    target: float
    new_value: float
    digits: int  # significant, of the given numbers
    transition: dict[str, str]
    numbers: dict[str, str]
    tables: list[Grid]
    note: str
    answer: Answer
    uses_earlier_answers: bool

    @property
    def rate(self) -> float:
        """The share of the way to the target that the value moves: α, in the plainest rules."""
        step = self.step
        if not step.td_error:
            return step.alpha or 0.0
        return (self.new_value - self.old_value) / step.td_error

    def html(self, letters_across: int = 90) -> str:
        """What is given, in the little HTML that both a browser and the window understand."""
        tables = [_table(_turned_to_fit(grid, letters_across)) for grid in self.tables]
        parts = [_pairs(self.transition), _pairs(self.numbers), *tables]
        return "".join(parts) + (f"<p>{escape(self.note)}</p>" if self.note else "")


def question_for(step: Step, world: World, earlier: Sequence[Answer] = ()) -> Question | None:
    """None if the step made no update that can be worked by hand.

    A given value that is one of the `earlier` questions' answers is shown as "answer 1" and so on, not as a number.
    """
    statements = _lines_to_work(step)
    if not statements:
        return None
    assert step.update and step.before is not None and step.after is not None and step.target is not None
    write = written(step.update)
    assert write
    _, table, cell = write
    givens = Givens(step, world, statements)
    digits = _digits(step.before, step.after)
    episode = givens.episode(cell)
    references = _references(givens, earlier)
    grids = [_episode(givens, episode, digits), _rows(givens, digits, references)]
    notes = []
    if len(episode) > 1 and episode[0].step[: len(cell)] == cell:
        notes.append(f"The update is for the step at t = {episode[0].t}.")
    if any(MASKED in row for row in givens.rows.values()):
        notes.append("An action marked – is not on offer.")
    if "‖x‖²" in givens.numbers:
        notes.append("A step moves the weights along x, so the value moves ‖x‖² times as far.")
    return Question(
        step=step,
        cell=givens.cell_label(table.name, cell),
        old_value=step.before,
        target=step.target,
        new_value=step.after,
        digits=digits,
        transition=_transition(step, world, digits),
        numbers={label: references.get((label, 0), _shown(value, digits)) for label, value in givens.numbers.items()},
        tables=[grid for grid in grids if grid],
        note=" ".join(notes),
        answer=Answer(table.name, cell, step.after),
        uses_earlier_answers=bool(references),
    )


def is_worth_asking(step: Step | None) -> bool:
    """Whether the step's update can be worked by hand, and changes the value noticeably."""
    if step is None or step.before is None or step.after is None or not _lines_to_work(step):
        return False
    return abs(step.after - step.before) > NOTICEABLE * abs(step.before)


def _lines_to_work(step: Step) -> list[Executed]:
    """The statements up to the update's last, or none if it cannot be asked."""
    update = step.update
    if update is None or step.paused is None or step.target is None or step.after is None:
        return []
    if not (math.isfinite(step.target) and math.isfinite(step.after)):
        return []
    last = step.statements.index(update)
    if update.loop is None:  # a rule may take several lines over one cell
        rewrites = (
            each for each in step.statements if each.loop is None and _written_cell(each) == _written_cell(update)
        )
        last = max(map(step.statements.index, rewrites))
    return step.statements[: last + 1] if last < MOST_STATEMENTS else []


def _written_cell(statement: Executed) -> Cell | None:
    write = written(statement)
    if write is None:
        return None
    _, table, cell = write
    return table.name, cell


def _references(givens: Givens, earlier: Sequence[Answer]) -> References:
    """Finds the given estimates that an earlier question worked out, and that have not changed since."""
    references = {}
    for place, answer in enumerate(earlier, 1):
        state, *action = answer.cell
        column = action[0] if action else 0
        for label, row in givens.estimate_rows.items():
            if (row.table, row.state) == (answer.table, state) and row.values[column] == answer.value:
                references[label, column] = f"answer {place}"
    return references


def _digits(before: float, after: float) -> int:
    """How many significant digits to give, so that the change shows in two of them."""
    if before == after or not before:
        return FEWEST_DIGITS
    hidden = math.ceil(math.log10(abs(before) / abs(after - before)))
    return min(max(hidden + 2, FEWEST_DIGITS), MOST_DIGITS)


def _transition(step: Step, world: World, digits: int) -> dict[str, str]:
    state, next_state = state_names(step, world)
    if step.terminated:
        next_state += " (terminal)"
    elif step.truncated:
        next_state += " (time limit, not terminal)"
    parts = {"S": state, "A": world.action_names[step.action], "R": number(step.reward, digits), "S′": next_state}
    if step.next_action is not None:
        parts["A′"] = world.action_names[step.next_action]
    return parts


def _episode(givens: Givens, steps: list[EarlierStep], digits: int) -> Grid:
    if len(steps) < 2:
        return []
    grid = [["t", "state", "action", "reward", "ρ"]]
    for t, step, rho in steps:
        name = givens.state_name(step.state)
        label = givens.state_label(step.state)
        state = name if label == name else f"{label} = {name}"
        action = givens.world.action_names[step.action]
        grid.append([str(t), state, action, number(step.reward, digits), number(rho, digits)])
    uses_rho = "rho" in givens.algorithm.declared.calls
    return grid if uses_rho else [row[:-1] for row in grid]


def _rows(givens: Givens, digits: int, references: References) -> Grid:
    if not givens.rows:
        return []
    grid = [["", *givens.world.action_names]]
    for label, row in givens.rows.items():
        texts = [references.get((label, column), number(value, digits)) for column, value in enumerate(row.tolist())]
        grid.append([label, *texts])
    return grid


def _turned_to_fit(grid: Grid, letters_across: int) -> Grid:
    """The grid on its side, if it is too wide and that is narrower."""

    def width(rows: Grid) -> int:
        return sum(max(map(len, column)) + 1 for column in zip(*rows, strict=True))

    turned = [list(column) for column in zip(*grid, strict=True)]
    return grid if width(grid) <= max(letters_across, width(turned)) else turned


def _shown(value: Any, digits: int) -> str:
    if isinstance(value, tuple):
        return ", ".join(_shown(each, digits) for each in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value, digits) if isinstance(value, int | float) else str(value)


def _pairs(pairs: dict[str, str]) -> str:
    """A paragraph of `label = value`, which breaks only between pairs. If one is too long, each gets a line."""
    texts = [f"<b>{escape(label)}</b> = {escape(value)}" for label, value in pairs.items()]
    if any(len(label + value) > LONGEST_UNBROKEN for label, value in pairs.items()):
        return f"<p>{'<br>'.join(texts)}</p>"
    return f"<p>{';&nbsp; '.join(text.replace(' ', '&nbsp;') for text in texts)}</p>"


def _table(grid: Grid) -> str:
    headings = "".join(f'<th align="right">{escape(text)}</th>' for text in grid[0])
    rows = [f"<tr>{headings}</tr>"]
    for label, *texts in grid[1:]:
        cells = "".join(f'<td align="right">{escape(text)}</td>' for text in texts)
        rows.append(f'<tr><th align="left">{escape(label)}</th>{cells}</tr>')
    return f'<table width="100%" cellspacing="0" cellpadding="2" style="margin-top:6px">{"".join(rows)}</table>'
