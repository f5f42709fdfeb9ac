"""Small parts that the window is built from. Labels show plain text unless asked, so a name is never markup."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QPaintEvent, QStandardItemModel, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QSplitter,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

Part = QWidget | QLayout | None  # None is stretch


def label(text: str = "", style: str = "", wrap: bool = False, rich: bool = False) -> QLabel:
    widget = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.RichText if rich else Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    if wrap:
        widget.setMinimumWidth(1)  # a long word must not widen the window
    return widget


def footnote(rich: bool = False) -> QLabel:
    """The muted, centred text under a picture."""
    widget = label(style="muted", wrap=True, rich=rich)
    widget.setAlignment(Qt.AlignmentFlag.AlignHCenter)
    return widget


def show_text(widget: QLabel, text: str) -> None:
    """Sets a label's text, and hides the label while it has none."""
    widget.setText(text)
    widget.setVisible(bool(text))


def describe(widget: QWidget, name: str, tip: str) -> None:
    """Gives a widget a name for screen readers, and a tooltip."""
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(tip)
    widget.setToolTip(f"<qt>{html.escape(tip)}</qt>")


def mark_invalid(widget: QWidget, invalid: bool) -> None:
    if bool(widget.property("invalid")) != invalid:
        widget.setProperty("invalid", invalid)
        widget.style().polish(widget)


def finish_typing(widget: QWidget) -> bool:
    """Enters any text that was typed but not entered in this widget's window. Returns whether there was some.

    Qt enters a field's or a table cell's text when it loses the focus, but tool buttons, menus and shortcuts do not
    take the focus.
    """
    typed = [field for field in widget.window().findChildren(QLineEdit) if field.isModified()]
    for field in typed:
        if field.hasFocus():
            field.clearFocus()
        else:  # as in a window that is not active
            QApplication.sendEvent(field, QFocusEvent(QEvent.Type.FocusOut))
        field.setModified(False)
    return bool(typed)


class Button(QPushButton):
    """Enters what is being typed before it acts. On macOS, a click on a button does not take the focus."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.clicked.connect(self._finish_typing)

    def _finish_typing(self) -> None:
        finish_typing(self)


def button(text: str, tip: str, action: Callable[[], Any], style: str = "") -> QPushButton:
    widget = Button(text.replace("&", "&&"))
    widget.setObjectName(style)
    describe(widget, text if len(text) > 1 else tip, tip)
    widget.clicked.connect(lambda: action())
    return widget


def menu_button(text: str, tip: str, menu: QMenu, style: str = "") -> QToolButton:
    widget = QToolButton()
    widget.setText(f"{text} ▾")
    widget.setObjectName(style)
    widget.setMenu(menu)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    describe(widget, text, tip)
    return widget


def slider(name: str, tip: str, most: int) -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setMaximum(most)
    describe(widget, name, tip)
    return widget


def _filled(layout: QBoxLayout, parts: Iterable[Part], margin: int, spacing: int, grow: Part) -> Any:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, part is grow)
        else:
            layout.addWidget(part, part is grow)
    return layout


def row(*parts: Part, margin: int = 0, spacing: int = 6, grow: Part = None) -> QHBoxLayout:
    layout: QHBoxLayout = _filled(QHBoxLayout(), parts, margin, spacing, grow)
    return layout


def column(*parts: Part, margin: int = 0, spacing: int = 6, grow: Part = None) -> QVBoxLayout:
    layout: QVBoxLayout = _filled(QVBoxLayout(), parts, margin, spacing, grow)
    return layout


def framed(layout: QLayout, style: str = "page") -> QFrame:
    frame = QFrame()
    frame.setObjectName(style)
    frame.setLayout(layout)
    return frame


def scrolled(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.viewport().setObjectName("page")
    page = framed(layout)
    area.setWidget(page)
    page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return area


def splitter(name: str, parts: list[QWidget], sizes: list[int], vertical: bool = False, grow: int = -1) -> QSplitter:
    widget = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal, handleWidth=6)
    widget.setObjectName(name)  # the name under which its sizes are remembered
    widget.setChildrenCollapsible(False)
    for i, part in enumerate(parts):
        widget.addWidget(part)
        widget.setStretchFactor(i, 6 if i == grow else 1)
    widget.setSizes(sizes)
    return widget


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.setParent(None)
    widget.deleteLater()


class Heading(NamedTuple):
    """An entry of a drop-down that names the group below it, and cannot be chosen."""

    name: str


class Choice(QComboBox):
    """A drop-down of values with titles. `chosen` fires only for the user's own picks."""

    chosen = Signal(object)
    prefix = ""  # before the chosen title, where no label says what it is

    def __init__(self, name: str, tip: str, options: Mapping[Any, str] | None = None, letters: int = 6) -> None:
        super().__init__()
        describe(self, name, tip)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setMaxVisibleItems(32)
        self.options: dict[Any, str] = {}
        self.offer(options or {})
        self.activated.connect(self._activated)

    def offer(self, options: Mapping[Any, str]) -> None:
        """Keeps the present value if it is still on offer."""
        if list(options.items()) != list(self.options.items()):
            kept = self.value()
            self.options = dict(options)
            self.clear()
            self.addItems(list(options.values()))
            self.enable([not isinstance(value, Heading) for value in options])
            self.put(kept)

    def enable(self, enabled: list[bool]) -> None:
        """Says for each option whether it can be chosen."""
        model = self.model()
        assert isinstance(model, QStandardItemModel)
        for place, is_enabled in enumerate(enabled):
            model.item(place).setEnabled(is_enabled)

    def value(self) -> Any:
        return list(self.options)[self.currentIndex()] if self.options and self.currentIndex() >= 0 else None

    def put(self, value: Any) -> None:
        if value in self.options:
            self.setCurrentIndex(list(self.options).index(value))

    def paintEvent(self, event: QPaintEvent) -> None:
        """As Qt would, but a title that is too long ends in an ellipsis, and not in half a letter."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        box = QStyle.ComplexControl.CC_ComboBox
        room = self.style().subControlRect(box, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        text = self.placeholderText() if self.currentIndex() < 0 else self.prefix + self.currentText()
        option.currentText = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 40)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not change its settings

    def _activated(self) -> None:
        if not isinstance(self.value(), Heading):
            self.chosen.emit(self.value())


class Banner(QFrame):
    """A message across the window, with buttons. It never blocks, as a dialog would."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.text = label(wrap=True)
        self._buttons = row()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = button("×", "Dismiss this message", self.hide, "quiet")
        self.setLayout(row(self.text, self._buttons, close, margin=6, grow=self.text))
        self.lasting = False
        self.buttons: dict[str, QPushButton] = {}
        self.hide()

    def say(
        self,
        text: str,
        choices: Mapping[str, Callable[[], Any]] | None = None,
        fault: bool = False,
        lasting: bool = False,
    ) -> None:
        """Unless `lasting`, the message is about the present run, and goes when another is opened."""
        self.lasting = lasting
        for old in self.buttons.values():
            discard(old)
        self.buttons = {name: button(name, name, action) for name, action in (choices or {}).items()}
        for new in self.buttons.values():
            self._buttons.addWidget(new)
        self.text.setText(text)
        mark_invalid(self, fault)
        self.show()
