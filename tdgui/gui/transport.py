"""The bar of buttons that drive training."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QInputDialog, QMenu, QSlider, QWidget

from tdgui.gui import theme
from tdgui.gui.actions import add_action, leave_room_for_pause, tool_for
from tdgui.gui.status import count_text
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import label, menu_button, row, slider
from tdgui.workspace.frame import Frame
from tdgui.workspace.goal import FULL_SPEED
from tdgui.workspace.workspace import Workspace

Slide = QSlider.SliderAction
SPEEDS = [*(digit * 10**power for power in range(7) for digit in (1, 2, 5)), FULL_SPEED]  # steps a second
LARGEST_QT_INT = 2**31 - 1


class Transport(QWidget):
    def __init__(self, session: Session, menu: QMenu, drive: Callable[[bool], None]) -> None:
        super().__init__()
        self.session = session
        self._user_chose_speed = False  # the user has chosen one, so it no longer follows the task
        self._speed_is_for = 0  # the number of the run that the speed was last fitted to
        self._look: object = None

        self.commands = self._add_moves(menu, drive)
        self.buttons = {text: tool_for(action) for text, action in self.commands.items()}
        self.buttons["Play"].setObjectName("primary")
        until_menu = menu.addMenu("Run until")
        self.commands |= self._add_untils(until_menu)
        until = menu_button("Until", "Run at full speed until something happens.", until_menu)
        self.speed = self._speed_slider(menu)
        self.speed_text = label()
        *moves, watch, drive_button = self.buttons.values()
        self.setLayout(row(*moves, until, watch, drive_button, self.speed, self.speed_text, spacing=4, grow=self.speed))

        self.speed.valueChanged.connect(self._speed_changed)
        self.speed.actionTriggered.connect(self._speed_touched)
        self.speed.setValue(SPEEDS.index(1000))
        session.changed.connect(self.refresh)

    def _add_moves(self, menu: QMenu, drive: Callable[[bool], None]) -> dict[str, QAction]:
        do = self.session.do
        after_typing = self.session.after_typing
        moves: dict[str, tuple[str, str, Callable[..., Any]]] = {
            "Reset": ("Ctrl+R", "Start again. The old run stays in the list", partial(do, Workspace.reset)),
            "Back": ("B F6", "Undo the last step", partial(do, Workspace.back)),
            "Step": ("S F7", "Take one step and explain it", partial(do, Workspace.step)),
            "Episode": ("E F8", "Finish the episode", partial(do, Workspace.finish_episode)),
            "Play": ("P F5", "Train, or pause", self._play),
            "Watch": ("W", "Play the greedy policy without learning", self._watch),
            "Drive": ("D", "Choose the actions yourself, with the arrow or number keys", drive),
        }
        return {
            text: add_action(menu, text, keys, tip, partial(after_typing, run), checkable=text in ("Watch", "Drive"))
            for text, (keys, tip, run) in moves.items()
        }

    def _add_untils(self, menu: QMenu) -> dict[str, QAction]:
        do = self.session.do
        after_typing = self.session.after_typing
        events: dict[str, Callable[[], Any]] = {
            "The next reward": partial(do, lambda workspace: workspace.run_until("reward")),
            "The episode's end": partial(do, Workspace.finish_episode),
            "The selected state": self._until_state,
            "The greedy policy changes": partial(do, lambda workspace: workspace.run_until("policy")),
            "Episode…": self._until_episode,
        }
        return {
            text: add_action(
                menu, text, f"Ctrl+{place}", f"Run at full speed until: {text.lower()}", partial(after_typing, run)
            )
            for place, (text, run) in enumerate(events.items(), 1)
        }

    def _speed_slider(self, menu: QMenu) -> QSlider:
        speed = slider("Speed", "From one step a second to full speed (− and +).", len(SPEEDS) - 1)
        speed.setPageStep(3)
        speed.setMinimumWidth(60)
        speed.setMaximumWidth(260)
        add_action(menu, "Slower", "-", "Halve the speed", partial(speed.triggerAction, Slide.SliderSingleStepSub))
        add_action(menu, "Faster", "+ =", "Double the speed", partial(speed.triggerAction, Slide.SliderSingleStepAdd))
        return speed

    def refresh(self) -> None:
        activity = self.session.latest.activity
        frame = self.session.frame
        self.commands["Watch"].setChecked(activity == "watching")
        self.commands["The greedy policy changes"].setVisible(not (frame and frame.features))
        if frame and not self._user_chose_speed and frame.number != self._speed_is_for:
            self._speed_is_for = frame.number
            self.speed.setValue(_nearest_notch(_speed_to_watch(frame)))
        self._restyle(is_training=activity in ("playing", "seeking"))

    def _restyle(self, is_training: bool) -> None:
        """Gives the buttons their text, icons and widths, if those have changed."""
        look = theme.current()
        if (is_training, look, theme.zoom(self)) == self._look:
            return
        self._look = is_training, look, theme.zoom(self)
        self.commands["Play"].setText("Pause" if is_training else "Play")
        leave_room_for_pause(self.buttons["Play"])
        self.speed_text.setMinimumWidth(self.fontMetrics().horizontalAdvance("5,000 steps/s"))
        for name, action in self.commands.items():
            if action.text() in theme.SHAPES:
                action.setIcon(theme.icon(action.text(), look.on_accent if name == "Play" else look.text))
                action.setIconVisibleInMenu(False)

    def set_speed(self, speed: float | None) -> None:
        """Moves the slider to its nearest notch, as if the user had. With None, the speed follows the task again."""
        self._user_chose_speed = speed is not None
        if speed is not None:
            self.speed.setValue(_nearest_notch(speed))

    def _watch(self, on: bool) -> None:
        self.session.do(Workspace.watch if on else Workspace.pause)

    def _play(self) -> None:
        self.session.do(Workspace.play_or_pause)  # the worker decides, since two quick presses can outrun the window

    def _until_state(self) -> None:
        if (state := self.session.selected) is None:
            self.session.noticed.emit("First click a state on the map.")
        else:
            self.session.do(lambda workspace: workspace.run_until("state", state))

    def _until_episode(self) -> None:
        here = self.session.frame.episodes if self.session.frame else 0
        suggested = min(here + 100, LARGEST_QT_INT)
        episode, accepted = QInputDialog.getInt(self, "Run until", "The end of episode:", suggested, 0)
        if accepted:
            self.session.do(lambda workspace: workspace.run_to(episode))

    def _speed_touched(self) -> None:
        self._user_chose_speed = True

    def _speed_changed(self, place: int) -> None:
        speed = SPEEDS[place]
        self.speed_text.setText(
            "full speed" if speed == FULL_SPEED else f"{count_text(speed)} step{'s' * (speed > 1)}/s"
        )
        self.session.do(lambda workspace: workspace.set_speed(speed), key="speed")


def _nearest_notch(speed: float) -> int:
    if speed == FULL_SPEED:
        return SPEEDS.index(FULL_SPEED)
    return min(range(len(SPEEDS) - 1), key=lambda place: abs(math.log(SPEEDS[place] / speed)))


def _speed_to_watch(frame: Frame) -> float:
    """Steps a second at which training lasts some tens of seconds. Episodes of continuous tasks are the longer."""
    settings = frame.settings
    speed = settings.episode_budget or (settings.steps or 0) / 20
    if frame.world.buckets.continuous:
        speed *= 10
    return max(speed, 100)
