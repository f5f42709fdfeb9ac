"""A number or a schedule, read and typed in words."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QActionGroup, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QMenu, QWidget

from tdgui.gui import theme
from tdgui.gui.controls.fields import Entry
from tdgui.gui.widgets import describe, label, menu_button, row
from tdgui.learning.loop.schedules import pack, value_at
from tdgui.settings.schedules import KINDS, Schedule, Visits
from tdgui.workspace.schedule_words import from_words, in_words, reshaped

PREVIEWED_VISITS = 100
HOW_TO_TYPE = "Type a number, or a schedule such as “1 to 0.1 over 500 episodes” or “1 / visits”."
SHAPES = {
    "constant": ("Constant", "The same in every episode."),
    "linear": ("Linear", "A straight line from the first value to the last."),
    "geometric": ("Geometric", "Multiplied by a factor after each episode, until it reaches the last value."),
    "exponential": (
        "Exponential",
        "Closes in on the last value, and is 99% of the way there after the episodes shown.",
    ),
    "visits": ("By visits", "Falls where the agent has been often, and stays high where it has not."),
}
FORMULA_PARTS = {"factor": "geometric", "rate": "exponential", "n0": "visits", "power": "visits"}
ARROW_WIDTH = 18  # pixels


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.values = np.zeros(2)
        self.setFixedSize(46, 22)

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(self.rect()).adjusted(2, 3, -2, -3)
        look = theme.current()
        x = np.linspace(box.left(), box.right(), len(self.values))
        y = box.bottom() - box.height() * self.values / (self.values.max() or 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), look.inset)
            painter.setPen(QPen(theme.faded(look.accent, 1), 1.5))
            painter.drawPolyline(theme.polygon(np.stack([x, y], 1).tolist()))


class ScheduleEditor(QWidget):
    """A line of words, and a menu of shapes."""

    chosen = Signal(object)

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        self.schedule: Schedule = 0.1
        self.horizon = 1
        describe(self, name, tip)
        self.entry = Entry(name, f"{tip} {HOW_TO_TYPE}")
        self.entry.chosen.connect(self._typed)
        self.setFocusProxy(self.entry)

        menu = QMenu(self, toolTipsVisible=True)
        self.shapes = {kind: menu.addAction(title) for kind, (title, _) in SHAPES.items()}
        only_one = QActionGroup(self)
        for kind, action in self.shapes.items():
            action.setToolTip(SHAPES[kind][1])
            action.setCheckable(True)
            action.triggered.connect(partial(self._reshape, kind))
            only_one.addAction(action)
        shape = menu_button("", f"How {name} changes over the run.", menu, "fold")
        shape.setText("▾")
        shape.setAccessibleName(f"{name} schedule")
        shape.setFixedWidth(ARROW_WIDTH)
        self.setLayout(row(self.entry, shape, spacing=1, grow=self.entry))

    @property
    def kind(self) -> str:
        return "constant" if isinstance(self.schedule, float) else self.schedule.kind

    def put(self, schedule: Schedule, horizon: int) -> None:
        self.schedule = schedule
        self.horizon = horizon
        self.entry.put(in_words(schedule, horizon))
        self.shapes[self.kind].setChecked(True)

    def _typed(self, value: Any) -> None:
        self.chosen.emit(from_words(value, self.schedule, self.horizon) if isinstance(value, str) else value)

    def _reshape(self, kind: str, _: bool = False) -> None:
        self.shapes[self.kind].setChecked(True)  # until the change is made
        if kind != self.kind:
            self.chosen.emit(reshaped(self.schedule, kind, self.horizon))


class FormulaEditor(QWidget):
    """A preview of a schedule, and fields for the numbers of its formula that its wording rounds or leaves out."""

    chosen = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.values: dict[str, Any] = {}
        self.preview = Preview()
        self.parts: dict[str, Entry] = {}
        self._captions = {key: label(key, "muted") for key in FORMULA_PARTS}
        line = row(self.preview)
        for key, kind in FORMULA_PARTS.items():
            counter = "" if kind == "visits" else ", where k counts the episodes"
            self.parts[key] = Entry(f"{name} {key}", f"{name} = {KINDS[kind].__doc__}{counter}.")
            self.parts[key].chosen.connect(partial(self._typed, key))
            line.addWidget(self._captions[key])
            line.addWidget(self.parts[key], 1)
        line.addStretch()
        self.setLayout(line)

    def put(self, schedule: Schedule, horizon: int) -> None:
        self.values = {} if isinstance(schedule, float) else schedule.model_dump()
        for key, entry in self.parts.items():
            entry.put(self.values.get(key))
            entry.setVisible(key in self.values)
            self._captions[key].setVisible(key in self.values)

        last, unit = (PREVIEWED_VISITS, "visits") if isinstance(schedule, Visits) else (horizon, "episodes")
        packed = pack(schedule, horizon)
        self.preview.values = np.array([value_at(packed, int(k)) for k in np.linspace(0, last, 24)])
        first, final = self.preview.values[[0, -1]]
        tip = f"It starts at {first:.3g}, and is {final:.3g} after {last:,} {unit}."
        describe(self.preview, f"{self.name} preview", tip)
        self.preview.update()

    def _typed(self, key: str, value: Any) -> None:
        self.chosen.emit(self.values | {key: value})
