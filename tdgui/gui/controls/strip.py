"""α, ε and λ on one line, for when the settings panel is hidden."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from tdgui.gui.controls.fields import editor_for
from tdgui.gui.controls.rules import FIELDS, applies, tip_for, with_consequences
from tdgui.gui.controls.schedule import ScheduleEditor
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import framed, label, row
from tdgui.settings import Settings
from tdgui.settings.model import SCHEDULED
from tdgui.workspace.refitting import with_feature_changes

SYMBOLS = {"alpha": "α", "epsilon": "ε", "temperature": "τ", "ucb_c": "c", "lambda": "λ"}  # τ or c stands in for ε


class Strip(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.editors: dict[str, Any] = {}
        self._parts: dict[str, QWidget] = {}
        self._settings: Settings | None = None
        for key, symbol in SYMBOLS.items():
            editor = ScheduleEditor(symbol, tip_for(key)) if key in SCHEDULED else editor_for(FIELDS[key])
            editor.chosen.connect(partial(self._chosen, key))
            self.editors[key] = editor
            self._parts[key] = framed(row(label(symbol, "title"), editor, grow=editor))
        line = row(spacing=18)
        for part in self._parts.values():
            line.addWidget(part, 1)
        self.setLayout(line)
        session.changed.connect(self._follow)
        session.failed.connect(self._refresh)  # a value that was refused gives way to the one in force

    def _follow(self) -> None:
        if (frame := self.session.frame) and frame.settings is not self._settings:
            self._refresh()

    def _refresh(self) -> None:
        if (frame := self.session.frame) is None:
            return
        settings = frame.settings
        self._settings = settings
        for key, editor in self.editors.items():
            self._parts[key].setVisible(applies(key, settings, frame.world))
            if key in SCHEDULED:
                editor.put(getattr(settings, key), frame.horizon)
            else:
                editor.put(settings.values()[key])

    def _chosen(self, key: str, value: Any) -> None:
        if frame := self.session.frame:
            overrides = with_consequences(frame.settings, key, value, frame.horizon)
            self.session.apply(with_feature_changes(frame.settings, frame.world, overrides))
