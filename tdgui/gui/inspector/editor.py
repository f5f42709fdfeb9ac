"""The grid editor. Its tools are here; the painting is done on the world view."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QButtonGroup, QGridLayout, QWidget

from tdgui.errors import InputError, within
from tdgui.gui import theme
from tdgui.gui.controls.fields import Entry, Form
from tdgui.gui.training.session import Session
from tdgui.gui.views.world import WorldView
from tdgui.gui.widgets import Choice, button, column, label, row, scrolled
from tdgui.run.diagnoses import OUT_OF_REACH
from tdgui.workspace.frame import Frame
from tdgui.worlds.grids import grid_map as grid
from tdgui.worlds.grids.boards import map_of
from tdgui.worlds.grids.grid_map import GridMap
from tdgui.worlds.grids.text import parse_map
from tdgui.worlds.known.grid import MapOptions

REWARD = "reward"
JUMP = "jump"
BRUSHES = {
    grid.WALL: ("Wall", "Blocks the way."),
    grid.FLOOR: ("Floor", "An ordinary cell. It erases what was there."),
    grid.START: ("Start", "Moves the start."),
    grid.GOAL: ("Goal", "Ends the episode with the goal's reward."),
    grid.TRAP: ("Trap", "Ends the episode with the trap's reward."),
    grid.CLIFF: ("Cliff", "Pays the cliff's reward and sends the agent back to the start."),
    REWARD: ("Reward", "Pays the reward below on every step that lands on it."),
    JUMP: ("Jump", "Drag from a cell to where any move from it lands. It pays the reward below."),
}
SWATCHES = grid.COLOURS | {REWARD: grid.LOSS, JUMP: grid.COLOURS[grid.JUMPS[0]]}
MOVES = {4: "Four", 8: "Eight, with diagonals", 9: "Eight, or stay"}
FIELDS = {
    REWARD: ("Reward brush", "What the Reward and Jump brushes paint."),
    "width": ("Brush size", "Cells across."),
    "rows": ("Rows", "Resizing starts a new run that keeps what was learned."),
    "columns": ("Columns", "Resizing starts a new run that keeps what was learned."),
} | {key: (str(field.title), str(field.description)) for key, field in MapOptions.model_fields.items() if key != "map"}
LISTS = {"wind": "0 0 1 2 1", "change": "never"}  # the fields that take several numbers, and what they show when empty
HINT = "Paint on the world with the mouse, or with the arrow keys and Enter. The agent keeps its table."
MOST_UNDONE = 200
POINTS_IN_A_LINE = 500  # more than a grid has cells along a side, so that a stroke has no gaps


class EditorPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.brush = grid.WALL
        self.form = Form()
        self.view: WorldView | None = None
        self.draft = parse_map("SG")
        self.undone: list[GridMap] = []
        self.done: list[GridMap] = []  # the last is the map as it stands
        self._sent: list[GridMap] = []  # our own edits, which will come back as the run's map
        self._world: object = None
        self._since = 0  # the first step of the run's present layout
        self._first_cell = 0, 0  # of a stroke
        self._last_cell: tuple[int, int] | None = None
        self.brushes = {}
        self.group = QButtonGroup(self)
        palette = QGridLayout()
        for place, (letter, (name, tip)) in enumerate(BRUSHES.items()):
            tool = button(name, tip, partial(setattr, self, "brush", letter))
            self.brushes[letter] = tool
            tool.setCheckable(True)
            tool.setChecked(letter == self.brush)
            tool.setIcon(theme.icon("swatch", SWATCHES[letter]))
            self.group.addButton(tool)
            palette.addWidget(tool, *divmod(place, 3))
        for key, (title, tip) in FIELDS.items():
            editor = (
                Choice(title, tip, MOVES) if key == "moves" else Entry(title, tip, LISTS.get(key, ""), key in LISTS)
            )
            self.form.add(key, title, editor).chosen.connect(partial(self._typed, key))
        self.layouts = self.form.add("layout", "Paint on", Choice("Paint on", "Which of the map's layouts to show."))
        self.layouts.chosen.connect(lambda step: self._show(self.draft.at(step)))
        self.form.editors[REWARD].put(-1)
        self.form.editors["width"].put(1)
        self.fault = label(style="fault", wrap=True)
        undo = button("Undo", "Undo the last edit (Ctrl+Z).", self.undo)
        redo = button("Redo", "Do it again.", self.redo)
        paste = button("Paste", "Use the map on the clipboard. FrozenLake's letters work too (Ctrl+V).", self.paste)
        for keys, action in (
            (QKeySequence.StandardKey.Undo, self.undo),
            (QKeySequence.StandardKey.Redo, self.redo),
            (QKeySequence.StandardKey.Paste, self.paste),
        ):
            QShortcut(QKeySequence(keys), self, action)
        parts = label(HINT, "muted", wrap=True), palette, row(undo, redo, paste), self.fault, self.form, None
        self.setLayout(column(scrolled(column(*parts, margin=8))))

    def attach(self, view: WorldView | None) -> None:
        """Makes a view the one that is painted on."""
        if view is self.view:
            return
        if self.view:
            self.view.pressed.disconnect(self._paint)
            self.view.dragged.disconnect(self._paint)
            self.view.released.disconnect(self._finish_stroke)
            self.view.draft = None
            self.view.update()
        self.view = view
        if view:
            view.pressed.connect(self._paint)
            view.dragged.connect(self._paint)
            view.released.connect(self._finish_stroke)
            self._show(self.draft)

    def put(self, frame: Frame) -> None:
        is_painting = self._last_cell is not None
        if frame.world is not self._world and not is_painting:
            self._world = frame.world
            self._follow(map_of(frame.world))
            self.fault.setText(OUT_OF_REACH if frame.world.goal_is_out_of_reach else "")

    def _follow(self, running: GridMap) -> None:
        """Shows the run's map, unless that is only one of this editor's own edits coming back."""
        if _is_among(running, [*self._sent, *self.done[-1:]]):
            if _is_among(running, self._sent[-1:]):  # the run has caught up
                self._sent = []
            if running.since != self._since:
                self._show(self.draft.at(running.since))
        else:
            was_drawn_here = _is_among(running, [*self.done, *self.undone])  # as on going back in time
            self.done = [*self.done, running] if was_drawn_here else [running]
            self.undone = []
            self._sent = []
            self._show(running)
        self._since = running.since

    def undo(self) -> None:
        if len(self.done) > 1:
            self.undone.append(self.done.pop())
            self._use(self.done[-1])

    def redo(self) -> None:
        if self.undone:
            self.done.append(self.undone.pop())
            self._use(self.done[-1])

    def paste(self) -> None:
        try:
            with within("The clipboard"):
                self._commit(parse_map(QApplication.clipboard().text()))
        except InputError as error:
            self.fault.setText(str(error))

    def _show(self, draft: GridMap) -> None:
        self.draft = draft
        values = draft.numbers | {"rows": len(draft.rows), "columns": len(draft.rows[0]), "wind": draft.wind}
        values["change"] = draft.changes
        for key in FIELDS.keys() & values.keys():
            self.form.editors[key].put(values[key])
        self.layouts.offer({step: f"From step {step:,}" if step else "The first map" for step in draft.layouts})
        self.layouts.put(draft.since)
        self.form.setRowVisible(self.layouts, bool(draft.changes))
        self.form.setRowVisible(self.form.editors["gusts"], any(draft.wind))
        if self.view:
            self.view.draft = draft
            self.view.update()

    def _commit(self, draft: GridMap) -> None:
        draft = parse_map(draft.text()).at(draft.since)
        if self.done and draft.at(0) != self.done[-1].at(0):
            self.done = [*self.done[-MOST_UNDONE:], draft]
            self.undone = []
            self._use(draft)

    def _use(self, draft: GridMap) -> None:
        self._show(draft)
        self.form.blame(None)
        self.fault.clear()
        overrides: dict[str, Any] = {"env_options": {"map": draft.text()}}
        if (frame := self.session.frame) and not frame.world.takes_map:
            # A lake or the cliff becomes a grid of ours.
            overrides |= {"env": "tdgui/Grid-v0", "initial_q": 0.0, "max_steps": frame.world.limit}
        self._sent.append(draft)
        self.session.apply(overrides, key="map")

    def _paint(self, row: int, column: int) -> None:
        """Fills in the line from the last cell, since a quick drag skips some."""
        line = np.linspace(self._last_cell or (row, column), (row, column), POINTS_IN_A_LINE).round().astype(int)
        if self._last_cell is None:
            self._first_cell = row, column
        self._last_cell = row, column
        if self.brush == JUMP:  # it is made when the stroke ends
            return
        width = self.form.editors["width"].value()
        try:
            draft = self.draft
            letter = self.brush
            if letter == REWARD:
                draft, letter = draft.with_prize(self.form.editors[REWARD].value())
            self._show(draft.painted(np.unique(line, axis=0), letter, width if isinstance(width, int) else 1))
        except InputError as error:
            self.fault.setText(str(error))

    def _finish_stroke(self) -> None:
        if (last_cell := self._last_cell) is None:
            return
        self._last_cell = None
        try:
            reward = self.form.editors[REWARD].value()
            self._commit(
                self.draft.with_jump(self._first_cell, last_cell, reward) if self.brush == JUMP else self.draft
            )
        except InputError as error:
            self.fault.setText(str(error))

    def _typed(self, key: str, value: Any) -> None:
        draft = self.draft
        columns = len(self.draft.rows[0])
        try:
            if key in ("rows", "columns"):
                draft = draft.resized(**{"rows": len(draft.rows), "columns": columns, key: value})
            elif key == "wind":
                strengths = value or []
                calm = [0] * (columns - len(strengths))  # for the columns that were left out
                draft = replace(draft, wind=(*strengths, *calm))
            elif key == "change":
                draft = draft.changing_at(value or []).at(max(value or [0]))
            elif key in draft.numbers:
                draft = parse_map(f"{draft.text()}{key} = {value or 0}").at(draft.since)
            self._commit(draft)
        except InputError as error:
            self.form.blame(key)
            self.fault.setText(str(error).removeprefix(f"{error.place}: "))  # the form has no lines to number


def _is_among(grid_map: GridMap, others: list[GridMap]) -> bool:
    """Compares whole maps, whichever of its layouts each is showing."""
    return any(grid_map.at(0) == other.at(0) for other in others)
