"""The bar of buttons that drive training."""

import math
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QInputDialog, QMenu, QSlider, QToolButton, QWidget

from tdgui.gui import theme
from tdgui.gui.status import count_text
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import label, menu_button, row, slider
from tdgui.workspace.goal import FLAT_OUT
from tdgui.workspace.workspace import Workspace

SPEEDS = [*(lead * 10**power for power in range(7) for lead in (1, 2, 5)), FLAT_OUT]  # steps a second


def add_action(
    menu: QMenu, text: str, keys: str, tip: str, run: Callable[..., Any], checkable: bool = False
) -> QAction:
    action = QAction(text, menu, checkable=checkable)
    action.setShortcuts([QKeySequence(key) for key in keys.split()])
    action.setToolTip(f"{tip} ({' or '.join(keys.split())})" if keys else tip)
    action.triggered.connect((lambda: run(action.isChecked())) if checkable else (lambda: run()))
    menu.setToolTipsVisible(True)
    menu.addAction(action)
    return action


class Transport(QWidget):
    def __init__(self, session: Session, menu: QMenu, drive: Callable[[bool], None]) -> None:
        super().__init__()
        self.session, do = session, session.do
        self.commands = {
            text: add_action(menu, text, keys, tip, run, checkable=text in ("Watch", "Drive"))
            for text, keys, tip, run in (
                ("Reset", "Ctrl+R", "Start again. The old run stays in the list", lambda: do(Workspace.reset)),
                ("Back", "B F6", "Undo the last step", lambda: do(Workspace.back)),
                ("Step", "S F7", "Take one step and explain it", lambda: do(Workspace.step)),
                ("Episode", "E F8", "Finish the episode", lambda: do(Workspace.finish_episode)),
                ("Play", "P F5", "Train for the episodes that are set, or pause", self._play),
                (
                    "Watch",
                    "W",
                    "Play the greedy policy without learning",
                    lambda on: do(Workspace.watch if on else Workspace.pause),
                ),
                ("Drive", "D", "Choose the actions yourself, with the arrow or number keys", drive),
            )
        }
        until = menu.addMenu("Run until")
        for text, keys, run in (
            ("The next reward", "Ctrl+1", lambda: do(lambda workspace: workspace.run_until("reward"))),
            ("The episode's end", "Ctrl+2", lambda: do(Workspace.finish_episode)),
            ("The selected state", "Ctrl+3", self._until_state),
            ("The greedy policy changes", "Ctrl+4", lambda: do(lambda workspace: workspace.run_until("policy"))),
            ("Episode…", "Ctrl+5", self._until_episode),
        ):
            self.commands[text] = add_action(until, text, keys, f"Run at full speed until: {text.lower()}", run)
        self.speed, self.speed_text = (
            slider("Speed", "From one step a second to full speed (− and +).", len(SPEEDS) - 1),
            label(),
        )
        self.speed.setPageStep(3)
        add_action(
            menu,
            "Slower",
            "-",
            "Halve the speed",
            lambda: self.speed.triggerAction(QSlider.SliderAction.SliderSingleStepSub),
        )
        add_action(
            menu,
            "Faster",
            "+ =",
            "Double the speed",
            lambda: self.speed.triggerAction(QSlider.SliderAction.SliderSingleStepAdd),
        )
        self.speed.setMinimumWidth(60)
        self.speed.setMaximumWidth(260)
        self.buttons = {text: tool_for(action) for text, action in list(self.commands.items())[:7]}
        self.buttons["Play"].setObjectName("primary")
        tools = list(self.buttons.values())
        parts = *tools[:5], menu_button("Until", "Run at full speed until something happens.", until), *tools[5:]
        self.setLayout(row(*parts, self.speed, self.speed_text, spacing=4, grow=self.speed))
        self._speed_is_theirs, self._look, self._task = False, object(), object()
        self.speed.valueChanged.connect(self._speed_changed)
        self.speed.actionTriggered.connect(self._speed_touched)
        self.speed.setValue(SPEEDS.index(1000))
        session.changed.connect(self.refresh)

    def refresh(self) -> None:
        activity, frame = self.session.latest.activity, self.session.frame
        training, look = activity in ("playing", "seeking"), theme.current()
        self.commands["Watch"].setChecked(activity == "watching")
        self.commands["The greedy policy changes"].setVisible(not (frame and frame.features))
        if frame and not self._speed_is_theirs and (task := (frame.world.name, frame.number)) != self._task:
            # Until the user picks a speed: one at which the budget lasts some tens of seconds.
            self._task, settings = task, frame.settings
            wanted = (settings.episode_budget or (settings.steps or 0) / 20) * (
                10 if frame.world.buckets.continuous else 1
            )
            self.speed.setValue(min(range(len(SPEEDS) - 1), key=lambda i: abs(math.log(SPEEDS[i] / max(wanted, 100)))))
        if (state := (training, look, theme.zoom(self))) != self._look:
            self._look = state
            self.commands["Play"].setText("Pause" if training else "Play")
            self.buttons["Play"].setMinimumWidth(self.fontMetrics().horizontalAdvance("Pause") + 46)
            self.speed_text.setMinimumWidth(self.fontMetrics().horizontalAdvance("5,000 steps/s"))
            for name, action in self.commands.items():
                if action.text() in theme.SHAPES:
                    action.setIcon(theme.icon(action.text(), look.on_accent if name == "Play" else look.text))
                    action.setIconVisibleInMenu(False)

    def set_speed(self, speed: float | None) -> None:
        """To the slider's nearest notch, as if the user had chosen it. None leaves it to the window again."""
        self._speed_is_theirs = speed is not None
        if speed == FLAT_OUT:
            self.speed.setValue(len(SPEEDS) - 1)
        elif speed is not None:
            self.speed.setValue(min(range(len(SPEEDS) - 1), key=lambda place: abs(math.log(SPEEDS[place] / speed))))

    def _play(self) -> None:
        self.session.do(Workspace.play_or_pause)  # the worker decides, since two quick presses can outrun the window

    def _until_state(self) -> None:
        if (state := self.session.selected) is None:
            self.session.noticed.emit("First click a state on the map.")
        else:
            self.session.do(lambda workspace: workspace.run_until("state", state))

    def _until_episode(self) -> None:
        here = self.session.frame.episodes if self.session.frame else 0
        episode, accepted = QInputDialog.getInt(self, "Run until", "The end of episode:", min(here + 100, 2**31 - 1), 0)
        if accepted:
            self.session.do(lambda workspace: workspace.run_to(episode))

    def _speed_touched(self) -> None:
        self._speed_is_theirs = True

    def _speed_changed(self, place: int) -> None:
        speed = SPEEDS[place]
        self.speed_text.setText("full speed" if speed == FLAT_OUT else f"{count_text(speed)} step{'s' * (speed > 1)}/s")
        self.session.do(lambda workspace: workspace.set_speed(speed), key="speed")


def tool_for(action: QAction) -> QToolButton:
    tool = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    tool.setAutoRepeat(action.text() in ("Step", "Back"))
    tool.setDefaultAction(action)
    tool.setAccessibleName(action.text())
    return tool
