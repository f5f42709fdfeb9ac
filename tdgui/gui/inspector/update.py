"""The last update: what happened, why, and the arithmetic."""

import math
from html import escape

import numpy as np
from PySide6.QtWidgets import QLabel, QWidget

from tdgui.charts.state import holds_values
from tdgui.gui import theme
from tdgui.gui.inspector.gauges import Bar, Bars, NumberLine
from tdgui.gui.inspector.moves import Moves
from tdgui.gui.inspector.sums import expected_text, muted, weights_text
from tdgui.gui.widgets import column, framed, label, scrolled, show_text
from tdgui.learning.explaining.step import Step
from tdgui.learning.registry import built_in, family, title
from tdgui.run.arithmetic import Line, arithmetic
from tdgui.run.explanation import choice, detour, remarks, state_names
from tdgui.run.formulas import number
from tdgui.workspace.frame import Frame

MOST_BARS = 10
WAITING = "Press Step to see one update here: what happened, why that action, and every number in the rule."


class UpdatePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.waiting = label(WAITING, wrap=True)
        self.transition = label(wrap=True, rich=True)
        self.detour = label(style="advice", wrap=True)
        self.why = label(wrap=True)
        self.bars = Bars("The policy's probabilities")

        self.rule = label(wrap=True, rich=True)
        self.line = NumberLine()
        self.rest = label(wrap=True, rich=True)  # the lines after the first update
        self.sums = framed(column(self.rule, self.line, self.rest, margin=8, spacing=2), "inset")
        self.remarks = label(wrap=True)

        self.weights, self.weights_section = _section("THE WEIGHTS BEFORE THE UPDATE")
        self.expected, self.expected_section = _section("THE EXPECTED UPDATE")
        self.other_targets, self.other_targets_section = _section("OTHER ALGORITHMS' TARGETS")
        self.numbers, self.numbers_section = _section("THE ALGORITHM'S OWN NUMBERS")
        self.moves = Moves()

        parts = self.transition, self.detour, self.why, self.bars, self.sums, self.remarks
        sections = self.weights_section, self.expected_section, self.other_targets_section, self.moves
        self.body = framed(column(*parts, *sections, spacing=7))
        self.setLayout(column(scrolled(column(self.waiting, self.body, self.numbers_section, None, margin=8))))

    def put(self, frame: Frame) -> None:
        step = frame.step
        settings = frame.settings
        self.waiting.setVisible(step is None)
        self.body.setVisible(step is not None)
        self.numbers_section.setVisible(bool(frame.own_numbers))
        self.numbers.setText(_table([_row(escape(name), value) for name, value in frame.own_numbers.items()]))
        if step is None:
            return
        self.transition.setText(_transition(step, frame))
        show_text(self.detour, detour(step, frame.world))
        self.why.setText(choice(step, settings))
        self.bars.put([_bar(step, frame, action) for action in _actions_to_show(step)])
        show_text(self.remarks, " ".join(remarks(step, settings, frame.world)))
        self._show_arithmetic(step, frame)
        self._show_sections(step, frame)

    def _show_arithmetic(self, step: Step, frame: Frame) -> None:
        """The number line goes after the first update."""
        lines = arithmetic(step, frame.world)
        split = next((place + 1 for place, line in enumerate(lines) if line.kind == "update"), len(lines))
        self.rule.setText(rule_text(lines[:split]))
        self.rest.setText(rule_text(lines[split:]))
        self.rest.setVisible(split < len(lines))
        self.sums.setVisible(bool(lines))
        self.line.setVisible(step.target is not None)
        if step.before is not None and step.after is not None and step.target is not None:
            self.line.put(step.before, step.after, step.target)

    def _show_sections(self, step: Step, frame: Frame) -> None:
        has_weights = step.terms is not None and bool(np.isfinite(step.terms.weights).all())
        self.weights_section.setVisible(has_weights)
        self.weights.setText(weights_text(step) if has_weights else "")
        self.expected_section.setVisible(frame.expected is not None)
        self.expected.setText(expected_text(step, frame.expected, frame.world) if frame.expected else "")
        discounted = holds_values(frame.algorithm) and not frame.algorithm.declared.differential
        self.other_targets_section.setVisible(frame.settings.policy is None and discounted)
        self.other_targets.setText(_other_targets(step, frame))
        has_many = len(step.moves) > 1 or frame.algorithm.asks("e")
        self.moves.setVisible(has_many)
        if has_many:
            self.moves.put(step, frame)


def _section(heading: str) -> tuple[QLabel, QWidget]:
    """A label for rich text, and that label under its heading."""
    text = label(wrap=True, rich=True)
    return text, framed(column(label(heading, "heading"), text, spacing=2))


def _actions_to_show(step: Step) -> list[int]:
    """The actions on offer. If there are too many, only the likeliest and the one that was taken."""
    offered = np.flatnonzero(np.isfinite(step.values))
    if len(offered) > MOST_BARS:
        offered = offered[np.argsort(-step.probabilities[offered], kind="stable")[: MOST_BARS - 1]]
    return sorted({*offered.tolist(), step.action})


def _bar(step: Step, frame: Frame, action: int) -> Bar:
    value = number(step.values[action]) if frame.settings.policy is None else ""
    chance = step.probabilities[action]  # NaN where the algorithm's own choose gave an action, and no probabilities
    amount = "" if math.isnan(chance) else f"{chance:.1%}"
    if step.target_probabilities is not None:
        value = f"π {step.target_probabilities[action]:.0%}"
        amount = f"b {chance:.0%}"
    return Bar(frame.world.action_names[action], value, chance, amount, action == step.action)


def _transition(step: Step, frame: Frame) -> str:
    look = theme.current()
    names = frame.world.action_names
    state, next_state = state_names(step, frame.world)
    if frame.world.buckets.continuous:  # a line breaks only between dimensions
        state, next_state = (name.replace(" ", "\u00a0").replace(",\u00a0", ", ") for name in (state, next_state))
    ending = ""
    if step.terminated:
        ending = " (terminal)"
    elif step.truncated:
        ending = " (time limit)"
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
    rows = "".join(f"<tr>{cell}<b>{key}</b></td><td>{text}</td></tr>" for key, text in parts.items())
    return f"<table>{rows}</table>"


def rule_text(lines: list[Line]) -> str:
    look = theme.current()
    blocks = []
    for place, line in enumerate(lines):
        colour = look.accent if line.kind == "update" else look.text
        sign = {"update": "←", "write": "←", "variable": "=", "action": "sets"}.get(line.kind, "")
        symbols = "" if line.symbols in ("", line.name, line.result) else muted(f"{sign} {line.symbols}")
        head = f"<b>{escape(line.name)}</b> {symbols}"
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


def _other_targets(step: Step, frame: Frame) -> str:
    """Each rule's target for this step, picked out if it equals the real one.

    If the algorithm is a form of some of these rules, only those can be picked out.
    """
    own_rules = [rule for rule in step.targets if frame.algorithm in family(built_in(rule))]
    rows = []
    for rule, target in step.targets.items():
        name = title(rule)
        if built_in(rule).asks("next_action") and step.next_action is None and not step.terminated:
            name += muted(f" if A′ is {frame.world.action_names[step.sampled_action]}")
        same = step.target is not None and math.isclose(target, step.target)
        rows.append(_row(name, target, picked=same and (rule in own_rules or not own_rules)))
    return _table(rows)


def _row(name: str, value: float, picked: bool = False) -> str:
    style = f"color:{theme.current().accent}; font-weight:bold" if picked else ""
    return f'<tr style="{style}"><td>{name}</td><td align="right">{number(value)}</td></tr>'


def _table(rows: list[str]) -> str:
    return f'<table width="100%">{"".join(rows)}</table>'
