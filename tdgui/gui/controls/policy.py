"""Choosing a fixed policy: the one that is learned about, or the one that acts."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from tdgui.gui.widgets import Choice, row
from tdgui.learning.algorithm import Algorithm
from tdgui.run.formulas import number
from tdgui.settings import Settings
from tdgui.settings.policies import ALWAYS, OPTIMAL
from tdgui.settings.typed_text import parse_list
from tdgui.worlds.world import World

MOST_ACTIONS = 9  # up to which each is offered
OWN = "its own policy"  # stands for no setting
LISTED = "(listed)"
BY_CHANCES = "Probabilities…"
BY_FILE = "A table or function…"


def policy_applies(key: str, settings: Settings, algorithm: Algorithm) -> bool:
    if key == "behaviour":
        return algorithm.off_policy
    off_policy = algorithm.uses_ratios or settings.behaviour is not None
    return algorithm.predicts or settings.policy is not None or (algorithm.can_evaluate and off_policy)


class PolicyEditor(QWidget):
    chosen = Signal(object)

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        self.choice = Choice(name, tip)
        self.setToolTip(tip)
        self.setLayout(row(self.choice, grow=self.choice))
        self.setFocusProxy(self.choice)
        self.choice.chosen.connect(self._picked)
        self._actions: list[str] = []
        self._present = OWN

    def put(self, policy: Any, world: World, unset: str) -> None:
        """`unset` says what leaving it out means, or is "" where it cannot be left out."""
        self._actions = world.action_names
        choices = {OWN: unset} if unset else {}
        choices["random"] = "random policy"
        if world.model is not None:
            choices[OPTIMAL] = "optimal policy"
        if len(self._actions) <= MOST_ACTIONS:
            choices |= {ALWAYS + action: ALWAYS + action for action in self._actions}
        if isinstance(policy, list):
            self._present = LISTED
        else:
            self._present = OWN if policy is None else policy
        choices.setdefault(self._present, self._title(policy))
        self.choice.offer(choices | {BY_CHANCES: BY_CHANCES, BY_FILE: BY_FILE})
        self.choice.put(self._present)

    def _title(self, policy: Any) -> str:
        if not isinstance(policy, list):
            return Path(str(policy)).name
        is_one_row = len(policy) == len(self._actions) and all(isinstance(x, int | float) for x in policy)
        return ", ".join(number(chance, 2) for chance in policy) if is_one_row else "(a table)"

    def _picked(self, value: Any) -> None:
        if value == BY_CHANCES:
            question = f"The chance of each action, in every state: {', '.join(self._actions[:MOST_ACTIONS])}"
            value = parse_list(QInputDialog.getText(self, "Probabilities", question)[0])
        elif value == BY_FILE:
            value = QFileDialog.getOpenFileName(self, "Choose a file", "", "Table or Python function (*)")[0]
        self.choice.put(self._present)  # until the change is made
        if value and value != LISTED:
            self.chosen.emit(None if value == OWN else value)
