"""The last update: what happened, why, and the arithmetic."""

import math
from html import escape

import numpy as np
from PySide6.QtWidgets import QWidget

from tdgui.charts.state import holds_values
from tdgui.gui import theme
from tdgui.gui.inspector.gauges import Bar, Bars, NumberLine
from tdgui.gui.inspector.sums import expected_text, muted, weights_text
from tdgui.gui.views.table import Table
from tdgui.gui.widgets import column, framed, label, scrolled
from tdgui.learning.registry import built_in, family, title
from tdgui.learning.step import Step
from tdgui.run.explanation import Line, arithmetic, choice, detour, number, remarks, state_names
from tdgui.workspace.frame import Frame

MOST_BARS = 10
WAITING = "Press Step to see one update here: what happened, why that action, and every number in the rule."


class UpdatePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.transition, self.rule, self.rivals = (label(wrap=True, rich=True) for _ in range(3))
        self.why, self.remarks, self.waiting = label(wrap=True), label(wrap=True), label(WAITING, wrap=True)
        self.detour = label(style="advice", wrap=True)
        self.bars, self.line = Bars("The policy's probabilities"), NumberLine()
        self.moves = Table("Cells that moved", "Every cell that this step changed.", letters=7)
        self.moves_heading = label(style="heading")
        self.rest = label(wrap=True, rich=True)  # the lines after the first update
        self.sums = framed(column(self.rule, self.line, self.rest, margin=8, spacing=2), "inset")
        self.others = framed(column(label("OTHER RULES' TARGETS", "heading"), self.rivals, spacing=2))
        self.moved = framed(column(self.moves_heading, self.moves, spacing=2))
        self.numbers = label(wrap=True, rich=True)
        self.remembered = framed(column(label("IT REMEMBERS", "heading"), self.numbers, spacing=2))
        self.expected = label(wrap=True, rich=True)
        self.expectation = framed(column(label("THE EXPECTED UPDATE", "heading"), self.expected, spacing=2))
        self.weights = label(wrap=True, rich=True)
        self.weighted = framed(column(label("THE WEIGHTS BEFORE THE UPDATE", "heading"), self.weights, spacing=2))
        parts = self.transition, self.detour, self.why, self.bars, self.sums, self.remarks, self.weighted
        self.body = framed(column(*parts, self.expectation, self.others, self.moved, spacing=7))
        self.setLayout(column(scrolled(column(self.waiting, self.body, self.remembered, None, margin=8))))

    def put(self, frame: Frame) -> None:
        step, settings = frame.step, frame.settings
        self.waiting.setVisible(step is None)
        self.body.setVisible(step is not None)
        self.remembered.setVisible(bool(frame.own_numbers))
        self.numbers.setText(_table([_row(escape(name), value) for name, value in frame.own_numbers.items()]))
        if step is None:
            return
        self.transition.setText(_transition(step, frame))
        self.detour.setText(detour(step, frame.world))
        self.detour.setVisible(bool(self.detour.text()))
        self.why.setText(choice(step, settings))
        likely = sorted({*np.argsort(-step.probabilities, kind="stable")[: MOST_BARS - 1].tolist(), step.action})
        actions = range(len(step.values)) if len(step.values) <= MOST_BARS else likely
        self.bars.put([_bar(step, frame, a) for a in actions if np.isfinite(step.values[a])])
        lines = arithmetic(step)
        split = next((place + 1 for place, line in enumerate(lines) if line.kind == "update"), len(lines))
        self.rule.setText(rule_text(lines[:split]))
        self.rest.setText(rule_text(lines[split:]))
        self.rest.setVisible(split < len(lines))
        self.sums.setVisible(bool(lines))
        self.line.setVisible(step.target is not None)
        if step.before is not None and step.after is not None and step.target is not None:
            self.line.put(step.before, step.after, step.target)
        self.remarks.setText(" ".join(remarks(step, settings, frame.world)))
        self.remarks.setVisible(bool(self.remarks.text()))
        self.weighted.setVisible(summed := step.terms is not None and bool(np.isfinite(step.terms.weights).all()))
        self.weights.setText(weights_text(step) if summed else "")
        self.expectation.setVisible(frame.expected is not None)
        self.expected.setText(expected_text(step, frame.expected, frame.world) if frame.expected else "")
        discounted = holds_values(frame.algorithm) and not frame.algorithm.declared.differential
        self.others.setVisible(settings.policy is None and discounted)
        self.rivals.setText(_rivals(step, frame))
        self.moved.setVisible(many := len(step.moves) > 1 or frame.algorithm.asks("e"))
        if many:
            self._list_moves(step, frame)

    def _list_moves(self, step: Step, frame: Frame) -> None:
        moves, world = step.moves, frame.world
        moves = moves[np.argsort(-np.nan_to_num(moves["trace"]), kind="stable")]
        changes, traced = moves["after"] - moves["before"], frame.algorithm.asks("e")

        noun = "weight" if frame.features else "cell"

        def place_of(index: int) -> str:
            if frame.features:
                return f"w[{index}]"
            where = world.buckets.coordinates(index)
            return str(where if len(where) == 2 else index)

        def text(row: int, place: int) -> str:
            if place == 0:
                action = "" if frame.algorithm.predicts else world.action_names[moves["action"][row]]
                return f"{place_of(int(moves['state'][row]))} {action}"
            if place == 1:
                return number(moves["trace" if traced else "after"][row], 3)
            return ("+" if changes[row] > 0 else "") + number(changes[row], 3)

        self.moves_heading.setText(f"{noun.upper()}S MOVED: {np.count_nonzero(changes):,} OF {len(moves):,}")
        self.moves.put([noun, "trace" if traced else "now", "change"], len(moves), text)
        self.moves.setColumnWidth(1, self.fontMetrics().horizontalAdvance("−00,000") + 16)
        self.moves.setColumnWidth(2, self.fontMetrics().horizontalAdvance("+0.000000") + 16)
        lines = min(len(moves), 8) * self.moves.verticalHeader().defaultSectionSize()
        self.moves.setFixedHeight(lines + self.moves.horizontalHeader().sizeHint().height() + 4)


def _bar(step: Step, frame: Frame, action: int) -> Bar:
    value = number(step.values[action]) if frame.settings.policy is None else ""
    chance = step.probabilities[action]  # NaN where the algorithm's own choose gave an action, and no probabilities
    amount = "" if math.isnan(chance) else f"{chance:.1%}"
    if step.target_probabilities is not None:
        value = f"π {step.target_probabilities[action]:.0%}"
        amount = f"b {chance:.0%}"
    return Bar(frame.world.action_names[action], value, chance, amount, action == step.action)


def _transition(step: Step, frame: Frame) -> str:
    look, names = theme.current(), frame.world.action_names
    state, next_state = state_names(step, frame.world)
    if step.trail is not None:  # a line breaks only between dimensions
        state, next_state = (name.replace(" ", "\u00a0").replace(",\u00a0", ", ") for name in (state, next_state))
    ending = " (terminal)" if step.terminated else " (time limit)" if step.truncated else ""
    later = "none" if step.terminated or step.truncated else "chosen after the update"
    parts = {
        "S": escape(state),
        "A": escape(names[step.action]),
        "R": number(step.reward),
        "S′": escape(next_state) + f"<b>{ending}</b>",
        "A′": muted(later) if step.next_action is None else escape(names[step.next_action]),
    }
    if step.target_probabilities is not None:
        chances = (number(each[step.action]) for each in (step.target_probabilities, step.probabilities))
        parts["ρ"] = f"{muted('π(A|S) / b(A|S)')} = {' / '.join(chances)} =&nbsp;<b>{number(step.rho)}</b>"
    cell = f'<td style="color:{look.accent}; padding-right:10px">'
    return (
        "<table>"
        + "".join(f"<tr>{cell}<b>{key}</b></td><td>{text}</td></tr>" for key, text in parts.items())
        + "</table>"
    )


def rule_text(lines: list[Line]) -> str:
    look, blocks = theme.current(), []
    for place, line in enumerate(lines):
        colour = look.accent if line.kind == "update" else look.text
        sign = {"update": "←", "write": "←", "variable": "=", "action": "sets"}.get(line.kind, "")
        telling = line.symbols not in ("", line.name, line.result)
        head = f"<b>{escape(line.name)}</b> {muted(f'{sign} {line.symbols}') if telling else ''}"
        result = f'<b style="color:{colour}">{escape(line.result)}</b>'
        if line.kind == "test":
            answer = f"{escape(line.numbers)}: {result}" if line.numbers else result
        else:
            answer = (f"= {escape(line.numbers)} " if line.numbers else "") + f"=&nbsp;{result}"
        if line.numbers:
            blocks += [
                f'<div style="margin-top:{5 * bool(place)}px">{head}</div>',
                f'<div style="margin-left:12px">{answer}</div>',
            ]
        else:
            blocks.append(f'<div style="margin-top:{5 * bool(place)}px">{head} {answer if line.result else ""}</div>')
    return "".join(blocks)


def _rivals(step: Step, frame: Frame) -> str:
    """A rule is picked out if it has this step's target, unless the algorithm is known to be another's form."""
    kin = [rule for rule in step.targets if frame.algorithm in family(built_in(rule))]
    rows = []
    for rule, target in step.targets.items():
        name = title(rule)
        if built_in(rule).asks("next_action") and step.next_action is None and not step.terminated:
            name += muted(f" if A′ is {frame.world.action_names[step.sampled_action]}")
        same = step.target is not None and math.isclose(target, step.target)
        rows.append(_row(name, target, picked=same and (rule in kin or not kin)))
    return _table(rows)


def _row(name: str, value: float, picked: bool = False) -> str:
    style = f"color:{theme.current().accent}; font-weight:bold" if picked else ""
    return f'<tr style="{style}"><td>{name}</td><td align="right">{number(value)}</td></tr>'


def _table(rows: list[str]) -> str:
    return f'<table width="100%">{"".join(rows)}</table>'
