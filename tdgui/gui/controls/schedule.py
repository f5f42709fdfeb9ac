"""A number or a schedule, with a small preview of it."""

from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QWidget

from tdgui.gui import theme
from tdgui.gui.controls.fields import Entry
from tdgui.gui.widgets import Choice, column, describe, label, row
from tdgui.learning.schedules import pack, value_at
from tdgui.settings.schedules import KINDS, Schedule, Visits, extremes

PREVIEWED_VISITS = 100


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.values = np.zeros(2)
        self.setFixedSize(46, 22)

    def paintEvent(self, event: QPaintEvent) -> None:
        box, look = QRectF(self.rect()).adjusted(2, 3, -2, -3), theme.current()
        x = np.linspace(box.left(), box.right(), len(self.values))
        y = box.bottom() - box.height() * self.values / (self.values.max() or 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), look.inset)
            painter.setPen(QPen(theme.faded(look.accent, 1), 1.5))
            painter.drawPolyline(theme.polygon(np.stack([x, y], 1).tolist()))


class ScheduleEditor(QWidget):
    chosen = Signal(object)

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        self.name, self.horizon = name, 1
        self.schedule: Schedule = 0.1
        describe(self, name, tip)
        formulas = "; ".join(f"{kind}: {model.__doc__}" for kind, model in KINDS.items())
        self.kind = Choice(f"{name} schedule", f"In episode k. {formulas}.", {k: k for k in ("constant", *KINDS)})
        self.constant, self.preview = Entry(name, tip), Preview()
        self.constant.setMaximumWidth(60)
        self.parts = {
            key: Entry(f"{name} {key}", f"The schedule's {key}.") for m in KINDS.values() for key in m.model_fields
        }
        del self.parts["kind"]
        self.parts["episodes"].setPlaceholderText("budget")
        self.captions, grid = {key: label(key, "muted") for key in self.parts}, QGridLayout()
        grid.setSpacing(2)
        for place, (key, entry) in enumerate(self.parts.items()):
            grid.addWidget(entry, 0, place)
            grid.addWidget(self.captions[key], 1, place, Qt.AlignmentFlag.AlignHCenter)
            entry.chosen.connect(self._typed)
        self.grid = grid
        self.setLayout(column(row(self.constant, self.kind, self.preview, grow=self.kind), grid, spacing=3))
        self.setFocusProxy(self.kind)
        self.constant.chosen.connect(self.chosen)
        self.kind.chosen.connect(self._switched)

    def put(self, schedule: Schedule, horizon: int) -> None:
        self.schedule, self.horizon = schedule, horizon
        values = {} if isinstance(schedule, float) else schedule.model_dump()
        self.kind.put(values.get("kind", "constant"))
        self.constant.setVisible(not values)
        self.constant.put(None if values else schedule)
        self.preview.setVisible(bool(values))
        for place, (key, entry) in enumerate(self.parts.items()):
            entry.setVisible(key in values)
            self.captions[key].setVisible(key in values)
            self.grid.setColumnStretch(place, (2 if place < 2 else 3) * (key in values))
            entry.put(values.get(key))
        last, unit = (PREVIEWED_VISITS, "visits") if isinstance(schedule, Visits) else (horizon, "episodes")
        packed = pack(schedule, horizon)
        self.preview.values = np.array([value_at(packed, int(k)) for k in np.linspace(0, last, 24)])
        first, final = self.preview.values[[0, -1]]
        describe(self.preview, f"{self.name} preview", f"From {first:.3g} to {final:.3g} over {last:,} {unit}.")
        self.preview.update()

    def _typed(self) -> None:
        keys = KINDS[self.kind.value()].model_fields
        self.chosen.emit({"kind": self.kind.value()} | {k: e.value() for k, e in self.parts.items() if k in keys})

    def _switched(self, kind: str) -> None:
        """The new kind starts out as much like the old one as it can."""
        end, start = (0.1, 0.1) if isinstance(self.schedule, Visits) else extremes(self.schedule)
        start = start or 0.1
        end = end if 0 < end < start else start / 10
        ends: dict[str, Any] = {"kind": kind, "start": start, "end": end}
        self.chosen.emit(
            {
                "constant": start,
                "linear": ends | {"episodes": self.horizon},
                "exponential": ends | {"rate": float(f"{5 / self.horizon:.2g}")},
                "geometric": ends | {"factor": round(1 - float(f"{1 - (end / start) ** (1 / self.horizon):.2g}"), 12)},
                "visits": {"kind": kind, "n0": 10.0, "power": 1.0},
            }[kind]
        )
