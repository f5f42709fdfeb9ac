"""Editors for one value. Each has `put(value)`, and emits `chosen(value)` when the user changes it."""

import time
from typing import Any, get_args

from pydantic.fields import FieldInfo
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLabel, QLineEdit, QWidget

from tdgui.gui.widgets import Choice, column, describe, discard, label, mark_invalid, row, slider
from tdgui.settings.typed_text import parse_list, parse_value

LETTER_WIDTH = 14  # pixels
TITLES = {
    "epsilon-greedy": "ε-greedy",
    "ucb": "UCB",
    "dutch": "dutch (true online)",
}


def value_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "(a table)" if value and isinstance(value[0], list) else " ".join(map(value_text, value))
    if isinstance(value, dict):
        return ", ".join(f"{key}={item!r}" for key, item in value.items())
    if isinstance(value, float):
        return f"{value:.10g}"
    return "" if value is None else str(value)


class Entry(QLineEdit):
    """Typed text. Empty is None, and the settings model judges the rest."""

    chosen = Signal(object)

    def __init__(self, name: str, tip: str, empty: str = "", many: bool = False, whole: bool = False) -> None:
        super().__init__(placeholderText=empty)
        describe(self, name, tip)
        self.many = many  # it takes a list
        self.whole = whole  # it takes a count
        self.typed_at = 0.0
        self.setMinimumWidth(36)
        self.editingFinished.connect(self._finished)

    def value(self) -> Any:
        text = self.text().strip().replace("−", "-")
        if not text:
            return None
        if self.many:
            return parse_list(text)
        if text.lstrip("-").replace(",", "").isdecimal():  # 10,000 as a count; 0,5 as a fraction
            text = text.replace(",", "" if self.whole else ".")
        return parse_value(text)

    def put(self, value: Any) -> None:
        if not (self.hasFocus() and self.isModified()):
            self.setText(f"{value:,}" if self.whole and isinstance(value, int) else value_text(value))
            self.setCursorPosition(len(self.text()) if self.hasFocus() else 0)

    def _finished(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.typed_at = time.monotonic()
            self.chosen.emit(self.value())


class Tick(QCheckBox):
    chosen = Signal(object)

    def __init__(self, name: str, tip: str, text: str = "") -> None:
        super().__init__(text)
        describe(self, name, tip)
        self.clicked.connect(self._clicked)

    def _clicked(self) -> None:
        self.chosen.emit(self.isChecked())

    def put(self, value: Any) -> None:
        self.setChecked(bool(value))


class FractionEditor(QWidget):
    """A number from 0 to 1, typed or slid."""

    chosen = Signal(object)

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        self.entry = Entry(name, tip)
        self.slider = slider(f"{name} slider", tip, 100)
        self.slider.setTracking(False)
        self.slider.wheelEvent = lambda event: event.ignore()  # type: ignore[method-assign]
        self.entry.setMaximumWidth(60)
        self.setLayout(row(self.entry, self.slider, grow=self.slider))
        self.setFocusProxy(self.entry)
        self.entry.chosen.connect(self.chosen)
        self.slider.sliderMoved.connect(self._slid)
        self.slider.valueChanged.connect(self._set)

    def put(self, value: float) -> None:
        self.entry.put(value)
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(100 * value))

    def _slid(self, percent: int) -> None:
        self.entry.put(percent / 100)

    def _set(self, percent: int) -> None:
        self.chosen.emit(percent / 100)


def editor_for(field: FieldInfo) -> Any:
    """The editor that a setting's type calls for."""
    name = str(field.title)
    tip = str(field.description).replace("`", "")
    kind = field.annotation
    parts = [kind, *get_args(kind)]
    words = [word for part in parts for word in get_args(part) if isinstance(word, str)]
    if kind is bool:
        return Tick(name, tip)
    if words:
        return Choice(name, tip, {word: TITLES.get(word, word) for word in words})
    if kind is float and any(getattr(rule, "le", None) == 1 for rule in field.metadata):
        return FractionEditor(name, tip)
    return Entry(name, tip, many=str(kind).startswith(("list", "tuple")), whole=int in parts)


class Form(QFormLayout):
    """Titled rows by key, which can be hidden or marked as the cause of an error."""

    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setVerticalSpacing(4)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.editors: dict[str, Any] = {}
        self._captions: dict[str, QLabel] = {}
        self._rows: dict[str, int] = {}

    def add(self, key: str, title: str, editor: QWidget) -> Any:
        """A title of one letter leaves the rest of its line to the editor."""
        self.editors[key] = editor
        self._rows[key] = self.rowCount()
        if not title:
            self.addRow(editor)
            return editor
        caption = label(title)
        self._captions[key] = caption
        caption.setToolTip(editor.toolTip())
        caption.setBuddy(editor)
        if len(title) == 1:
            caption.setFixedWidth(LETTER_WIDTH)
            caption.setAlignment(Qt.AlignmentFlag.AlignTop)
            caption.setContentsMargins(0, 3, 0, 0)
            self.addRow(row(caption, editor, spacing=2, grow=editor))
        else:
            self.addRow(caption, editor)
        return editor

    def show_row(self, key: str, visible: bool) -> None:
        self.setRowVisible(self._rows[key], visible)

    def titles_on_show(self) -> list[QLabel]:
        """The visible titles of the first column. A title of one letter is not in that column."""
        titles = (title for key, title in self._captions.items() if self.isRowVisible(self._rows[key]))
        return [title for title in titles if len(title.text()) > 1]

    def heading(self, text: str) -> QWidget:
        widget = label(text.upper(), "heading")
        self.addRow(widget)
        widget.setContentsMargins(0, 6 * (self.rowCount() > 1), 0, 0)
        return widget

    def blame(self, key: str | None) -> None:
        """Of an editor with several fields, only the one that was typed in last is marked."""
        for name, editor in self.editors.items():
            entries = editor.findChildren(Entry)
            typed_last = max(entries, key=lambda entry: entry.typed_at, default=None)
            for widget in filter(None, (editor, self._captions.get(name), *entries)):
                mark_invalid(widget, name == key and (widget is typed_last or widget not in entries))


def align(forms: list[Form]) -> None:
    """Gives the titles of these forms one width, so that forms inside a form look like one."""
    titles = [title for form in forms for title in form.titles_on_show()]
    for title in titles:
        title.ensurePolished()  # which gives it its font
    width = max((title.fontMetrics().horizontalAdvance(title.text()) for title in titles), default=0)
    for title in titles:
        title.setMinimumWidth(width + 2)


class PageHolder(QWidget):
    """Holds a page that is made again when the task changes."""

    def __init__(self) -> None:
        super().__init__()
        self.page: QWidget | None = None
        self.box = column()
        self.setLayout(self.box)

    def show_page(self, page: QWidget) -> None:
        if self.page:
            discard(self.page)
        self.page = page
        self.box.addWidget(page)
