"""The editor of an MDP's table. The run follows each edit that leaves it complete, and the graph follows every edit."""

from collections import deque
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tdgui.charts.graph.outline import Outline
from tdgui.errors import InputError
from tdgui.gui.inspector.rows import Edit, RowsView
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import Choice, button, column, finish_typing, label, row, show_text
from tdgui.workspace.autosave import new_table_path
from tdgui.workspace.frame import Frame
from tdgui.workspace.typed_table import TypedTable
from tdgui.worlds.mdp.storing import TABLE_ID

HINT = "One row for each outcome. Type over these, or paste from a spreadsheet. A state with no rows is terminal."
EMPTY = "Type the first row. Tab goes to the next cell."
KEPT = "The unfinished table is kept. File > Recover unsaved runs brings it back."
UNUSED = "Meanwhile the run keeps the last complete table."
SEVERAL = "several states"
MOST_UNDONE = 200
QUICK_DETOURS = 100  # a more tangled graph takes too long to lay out for every cell that is typed


class TablePage(QWidget):
    drafted = Signal()  # `draft` has changed
    save_wanted = Signal(object)  # a table

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.view = RowsView()
        self.start = Choice("Start", "The state in which each episode starts.", letters=8)
        self.fault = label(style="fault", wrap=True)
        self.buttons = {
            text: button(text, tip, action)
            for text, tip, action in (
                ("Add row", "Insert a row below this one.", self.view.add_row),
                ("Remove row", "Remove the selected rows.", self.view.remove_rows),
                ("Clear", "Remove all the rows.", self.clear),
                ("Undo", "Undo the last edit (Ctrl+Z).", self.undo),
                ("Save CSV…", "Save the table as a CSV file (Ctrl+S).", self.save),
            )
        }
        *tools, save = self.buttons.values()
        bottom = row(label("Start in"), self.start, None, save)
        parts = label(HINT, "muted", wrap=True), row(*tools, None), self.view, self.fault, bottom
        self.setLayout(column(*parts, margin=6, grow=self.view))

        self._outline: Outline | None = None
        self._done: deque[TypedTable] = deque(maxlen=MOST_UNDONE)  # the tables before this one
        self._undone: list[TypedTable] = []
        self._task: object = None  # the run's, as last seen
        self._sent: list[object] = []  # our own edits, which will come back as the run's task
        self._unfinished_path: Path | None = None
        self.view.rows.edited.connect(self._edit)
        self.view.undone.connect(self.undo)
        self.view.redone.connect(self.redo)
        self.start.chosen.connect(self._choose_start)

    @property
    def table(self) -> TypedTable:
        return self.view.rows.table

    @property
    def draft(self) -> Outline | None:
        """The outline to draw in place of the run's graph, until the run has this table."""
        return self._outline if self.table.fault or self._sent else None

    @property
    def is_busy(self) -> bool:
        """Whether the user has more to do here."""
        return self.table.fault is not None or self.view.state() == RowsView.State.EditingState

    def put(self, frame: Frame) -> None:
        task = frame.settings.env, frame.settings.env_options
        is_new = task != self._task
        self._task = task
        if task in self._sent:
            del self._sent[: self._sent.index(task) + 1]
            self.drafted.emit()
        elif is_new:
            self.begin(TypedTable.of_task(frame.world, frame.settings))

    def begin(self, table: TypedTable) -> None:
        """Turns to another table. An unfinished one stays on disk."""
        if self._unfinished_path:
            self.session.noticed.emit(KEPT)
        self._unfinished_path = None
        self._done.clear()
        self._undone.clear()
        self._sent.clear()
        self.view.reset()  # drops an open cell, which belongs to the last table
        self._show(table)
        self.view.go_to(0)
        self.drafted.emit()

    def take(self, table: TypedTable) -> None:
        """Replaces the table, as one edit that can be undone."""
        self._edit(lambda _: table)

    def clear(self) -> None:
        self.take(TypedTable())
        self.view.go_to(0)
        self.view.setFocus()

    def undo(self) -> None:
        if self._done:
            self._undone.append(self.table)
            self._use(self._done.pop())

    def redo(self) -> None:
        if self._undone:
            self._done.append(self.table)
            self._use(self._undone.pop())

    def save(self) -> None:
        finish_typing(self)
        self.save_wanted.emit(self.table)

    def saved(self, table: TypedTable) -> None:
        if table == self.table:
            self._forget_unfinished()

    def _choose_start(self, start: str) -> None:
        if start != SEVERAL:
            self.take(replace(self.table, start=start))

    def _edit(self, edit: Edit) -> None:
        try:
            table = edit(self.table)
        except InputError as error:
            show_text(self.fault, str(error))
            return
        if table != self.table:
            self._done.append(self.table)
            self._undone.clear()
            self._use(table)

    def _use(self, table: TypedTable) -> None:
        self._show(table)
        if table.fault and table.rows:
            self._keep_unfinished(table)
        else:
            self._forget_unfinished()
        if not table.fault:
            self._send(table)
        self.drafted.emit()

    def _send(self, table: TypedTable) -> None:
        task = TABLE_ID, table.options
        latest = self._sent[-1] if self._sent else self._task
        frame = self.session.frame
        if frame and task != latest:
            overrides: dict[str, Any] = {"env_options": table.options}
            if frame.settings.env != TABLE_ID:  # a task that came with its own table becomes the user's
                overrides |= {"env": TABLE_ID, "max_steps": frame.world.limit}
            self._sent.append(task)
            self.session.apply(overrides, key="table")

    def _show(self, table: TypedTable) -> None:
        self.view.rows.put(table)
        has_several_starts = not isinstance(table.start, str | int | None)
        names = [SEVERAL] * has_several_starts + table.acting_states
        self.start.offer({name: name for name in names})
        self.start.setCurrentIndex(0)
        self.start.put(str(table.start))
        show_text(self.fault, f"{table.fault.message} {UNUSED}" if table.fault and table.rows else "")
        outline = table.outline()
        if not outline.states:
            outline = replace(outline, note=EMPTY)
        self._outline = outline if outline.is_readable and outline.detours <= QUICK_DETOURS else None

    def _keep_unfinished(self, table: TypedTable) -> None:
        """A complete table is saved with its run. An unfinished one has no run, so it gets a file of its own."""
        self._unfinished_path = self._unfinished_path or new_table_path()
        self._unfinished_path.parent.mkdir(parents=True, exist_ok=True)
        table.save(self._unfinished_path)

    def _forget_unfinished(self) -> None:
        if self._unfinished_path:
            with suppress(OSError):
                self._unfinished_path.unlink()
        self._unfinished_path = None
