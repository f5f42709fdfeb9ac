"""The bar of buttons that drive planning."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from tdgui.exact.planning import POLICY_ITERATION
from tdgui.gui import theme
from tdgui.gui.actions import add_action, leave_room_for_pause, tool_for
from tdgui.gui.plan.driver import Driver
from tdgui.gui.widgets import row
from tdgui.workspace.plan import Plan

ICONS = {"Reset": "Reset", "Back": "Back", "Backup": "Step", "Sweep": "Episode"}
BACKWARDS = ("Reset", "Back a sweep", "Back")
OF_POLICY_ITERATION = ("Evaluate", "Improve")


class PlanTransport(QWidget):
    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self.driver = driver
        self.menu = QMenu(self)  # never shown: it owns the actions
        do = driver.do
        self.commands = {
            text: add_action(self.menu, text, keys, tip, partial(driver.session.after_typing, run))
            for text, keys, tip, run in (
                ("Reset", "Ctrl+R", "Go back to values of zero", partial(do, Plan.reset)),
                ("Back a sweep", "Shift+B", "Undo this sweep", partial(do, Plan.back_a_sweep)),
                ("Back", "B F6", "Undo the last backup", partial(do, Plan.back)),
                ("Backup", "S F7", "Back up the next state in order, and explain it", self._backup),
                ("Sweep", "E F8", "Back up every state that this sweep has left", partial(do, Plan.sweep)),
                ("Evaluate", "V", "Sweep until this policy's values settle", partial(do, Plan.evaluate, long=True)),
                ("Improve", "I", "Make the policy greedy for the values as they are now", partial(do, Plan.improve)),
                ("Play", "P F5", "Watch the sweeps to the end, or pause", self._play_or_pause),
                ("Finish", "F", "Go to the end at once", partial(do, Plan.finish, long=True)),
            )
        }
        self.buttons = {text: tool_for(action) for text, action in self.commands.items()}
        self.buttons["Play"].setObjectName("primary")
        for text in ("Backup", "Sweep", "Back a sweep"):
            self.buttons[text].setAutoRepeat(True)
        self.setLayout(row(*self.buttons.values(), None, spacing=4))
        driver.changed.connect(self.refresh)

    def refresh(self) -> None:
        driver = self.driver
        frame = driver.frame
        look = theme.current()
        finished = frame is None or frame.planner.is_finished(frame.moment)
        improves = driver.problem is not None and driver.problem.method == POLICY_ITERATION
        for text, action in self.commands.items():
            action.setEnabled(bool(frame and frame.moment.moves) if text in BACKWARDS else not finished)
            if text in OF_POLICY_ITERATION:
                action.setVisible(improves)
                self.buttons[text].setVisible(improves)
            if text in ICONS:
                action.setIcon(theme.icon(ICONS[text], look.text))
        play = self.commands["Play"]
        play.setText("Pause" if driver.running else "Play")
        play.setIcon(theme.icon(play.text(), look.muted if finished else look.on_accent))
        leave_room_for_pause(self.buttons["Play"])

    def _backup(self) -> None:
        self.driver.selected = None
        self.driver.do(Plan.backup)

    def _play_or_pause(self) -> None:
        if self.driver.running:
            self.driver.stop()
        else:
            self.driver.do(Plan.play, long=True)
