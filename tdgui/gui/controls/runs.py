"""The list of runs. A tick overlays a run's curves; a click brings it back."""

import html

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QInputDialog, QListWidget, QListWidgetItem, QMenu, QWidget

from tdgui.gui import theme
from tdgui.gui.controls.algorithm import fill_with_built_ins
from tdgui.gui.controls.fields import Tick
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import button, column, describe, label, menu_button, row

NUMBER = Qt.ItemDataRole.UserRole
FEWEST_ROWS = 4  # that the list has room for
MOST_ROWS = 6  # that it takes room for, before it scrolls
TIP = "Every run so far. Click one to go back to it, double-click to rename it, or tick it to overlay its curves."


class AloneTick(QWidget):
    """For runs side by side: whether a change of settings goes to the current run, or to all of them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        tip = "Side by side, a change goes to every run unless this is ticked. Click a run's map to choose it."
        self.tick = Tick("Change only this run", tip, "Change only this run")
        self.note = label(style="muted", wrap=True)
        self.setLayout(column(self.tick, self.note, spacing=2))
        self.setContentsMargins(8, 8, 8, 0)
        self.hide()
        self.tick.chosen.connect(self._ticked)
        session.changed.connect(self.refresh)

    def refresh(self) -> None:
        session = self.session
        runs = len(session.latest.on_stage)
        self.setVisible(runs > 1)
        if runs > 1 and (frame := session.frame):
            self.tick.setChecked(session.change_alone)
            everyone = "both runs" if runs == 2 else f"all {runs} runs"
            self.note.setText(f"Changes go to {frame.name if session.change_alone else everyone}.")

    def _ticked(self) -> None:
        self.session.change_alone = self.tick.isChecked()
        self.refresh()


class RunsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.items = QListWidget()
        self.menu = QMenu("Side by side", self)
        self._listed: object = None
        describe(self.items, "Runs", TIP)
        self.items.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.items.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        fill_with_built_ins(self.menu, "With {}", self._beside)
        self.menu.addSeparator()
        self.menu.addAction("The ticked runs", self._ticked)
        compare = menu_button("Side by side", "Advance two to four runs together, on one seed.", self.menu, "quiet")
        rename = button("Rename", "Give the selected run a name of your own.", self.rename, "quiet")
        remove = button("Remove", "Discard the selected run.", self.remove, "quiet")
        self.setLayout(
            column(
                row(label("RUNS", "heading"), None, compare, rename, remove, spacing=0), self.items, margin=8, spacing=2
            )
        )
        self.items.currentRowChanged.connect(self._picked)
        self.items.itemDoubleClicked.connect(lambda item: self.rename(item.data(NUMBER)))
        self.items.itemChanged.connect(self._toggled)
        session.changed.connect(self.refresh)

    def refresh(self) -> None:
        session = self.session
        names = {number: (frame.name, frame.task_title) for number, frame in session.frames.items()}
        listed = names, session.latest.current, theme.current(), set(session.hidden)
        if listed == self._listed:
            return
        self._listed = listed
        self.items.blockSignals(True)
        self.items.clear()
        has_several_tasks = len({frame.task_title for frame in session.frames.values()}) > 1
        for number, frame in session.frames.items():
            swatch = theme.icon("swatch", theme.line_colour(session.colours[number]))
            in_full = f"{frame.name} · {frame.task_title}"
            item = QListWidgetItem(swatch, in_full if has_several_tasks else frame.name, self.items)
            item.setToolTip(f"<qt>{html.escape(in_full)}</qt>")
            item.setData(NUMBER, number)
            item.setCheckState(Qt.CheckState.Unchecked if number in session.hidden else Qt.CheckState.Checked)
            if number == session.latest.current:
                self.items.setCurrentItem(item)
        self.items.blockSignals(False)
        rows = min(max(self.items.count(), FEWEST_ROWS), MOST_ROWS)
        self.items.setMinimumHeight(rows * max(self.items.sizeHintForRow(0), 0) + 2 * self.items.frameWidth())

    def _picked(self, place: int) -> None:
        if place >= 0:
            number = self.items.item(place).data(NUMBER)
            self.session.do(lambda workspace: workspace.select(number))

    def _toggled(self, item: QListWidgetItem) -> None:
        if item.checkState() == Qt.CheckState.Checked:
            self.session.hidden.discard(item.data(NUMBER))
        else:
            self.session.hidden.add(item.data(NUMBER))
        QTimer.singleShot(0, self, self.session.changed.emit)  # it rebuilds the list, so not inside the item's signal

    def rename(self, number: int | None = None) -> None:
        """Asks for a new name for that run, or else for the current one."""
        if frame := self.session.frames.get(number or self.session.latest.current):
            question = "The run's name. Leave it empty for the automatic one."
            name, accepted = QInputDialog.getText(self, "Rename", question, text=frame.name)
            if accepted and name != frame.name:
                self.session.do(lambda workspace: workspace.rename(frame.number, name))

    def remove(self) -> None:
        self.session.do(lambda workspace: workspace.remove(workspace.current.number))

    def _beside(self, algorithm: str) -> None:
        group = self.session.latest.on_stage
        self.session.do(lambda workspace: workspace.side_by_side(group, {"algorithm": algorithm}))

    def _ticked(self) -> None:
        numbers = [number for number in self.session.frames if number not in self.session.hidden]
        self.session.do(lambda workspace: workspace.side_by_side(numbers))
