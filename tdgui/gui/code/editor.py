"""A small editor for Python, with line numbers and marked lines."""

import re
from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPoint, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QFontDatabase,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
)
from PySide6.QtWidgets import QTextEdit, QWidget

from tdgui.gui import theme
from tdgui.gui.code.drafts import Draft, Listing

Key = Qt.Key
Move = QTextCursor.MoveOperation
INDENT = 4
FEWEST_DIGITS = 3  # that the gutter has room for


class Editor(QTextEdit):
    def __init__(self) -> None:
        super().__init__(acceptRichText=False)
        self.setObjectName("code")
        self.setAccessibleName("The algorithm's source")
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setMinimumHeight(60)
        self.listing = Listing(self)
        self.ran: frozenset[int] = frozenset()  # the lines of this step, counted from 1
        self.failed = 0  # the line of an error
        self._marked: object = None
        self._gutter = Gutter(self)
        self._colouring = QTimer(self, singleShot=True, interval=30)
        self._colouring.timeout.connect(self._colour)
        self.textChanged.connect(self._colouring.start)
        self.verticalScrollBar().valueChanged.connect(self._gutter.update)
        self.show_listing(self.listing)

    def show_listing(self, listing: Listing) -> None:
        """Only a draft can be edited."""
        self.listing = listing
        self.setDocument(listing)
        self.setReadOnly(not isinstance(listing, Draft))
        self._marked = None
        self._fit_font()
        self._colour()

    def mark(self, ran: frozenset[int], failed: int) -> None:
        marked = ran, failed, theme.current()
        if marked != self._marked:
            self._marked = marked
            self.ran = ran
            self.failed = failed
            self.viewport().update()
            self._colour()

    def lines_on_show(self) -> Iterator[tuple[int, QRectF, str]]:
        """Yields each visible line's number, its box, and the colour of its mark if it has one."""
        look = theme.current()
        block = self.cursorForPosition(QPoint(0, 0)).block()
        while block.isValid():
            box = self._box_of(block).translated(0, -self.verticalScrollBar().value())
            if box.top() > self.height():
                return
            line = block.blockNumber() + 1
            if line == self.failed:
                yield line, box, look.error
            else:
                yield line, box, look.accent if line in self.ran else ""
            block = block.next()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            for _, box, mark in self.lines_on_show():
                if mark:
                    painter.fillRect(QRectF(0, box.top(), self.width(), box.height()), theme.faded(mark, 0.17))
        super().paintEvent(event)

    def reveal(self, first: int, last: int) -> None:
        """Scrolls as little as it takes to show these lines, or else the last of them."""
        bar = self.verticalScrollBar()
        top = self._box_of(self.listing.findBlockByNumber(first - 1)).top()
        bottom = self._box_of(self.listing.findBlockByNumber(last - 1)).bottom() + 4
        bar.setValue(round(max(min(bar.value(), top), bottom - self.viewport().height())))

    def _box_of(self, block: QTextBlock) -> QRectF:
        return self.listing.documentLayout().blockBoundingRect(block)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor = self.textCursor()
        key = None if self.isReadOnly() else event.key()
        before = cursor.block().text()[: cursor.positionInBlock()]
        if key == Key.Key_Escape:
            self.focusNextChild()  # Tab indents, so it cannot lead out
        elif key == Key.Key_Backtab or (key == Key.Key_Tab and cursor.hasSelection()):
            self._shift_lines(outwards=key == Key.Key_Backtab)
        elif key == Key.Key_Tab:
            self.insertPlainText(" " * (INDENT - len(before) % INDENT))
        elif key in (Key.Key_Return, Key.Key_Enter):
            indent = before[: len(before) - len(before.lstrip())]
            opens_block = re.search(r":\s*(#.*)?$", before) and not before.lstrip().startswith("#")
            if opens_block:
                indent += " " * INDENT
            self.insertPlainText("\n" + indent)
        elif key == Key.Key_Backspace and before and not before.strip(" ") and not cursor.hasSelection():
            cursor.movePosition(Move.Left, QTextCursor.MoveMode.KeepAnchor, (len(before) - 1) % INDENT + 1)
            cursor.removeSelectedText()
        else:
            super().keyPressEvent(event)

    def _shift_lines(self, outwards: bool) -> None:
        selection = self.textCursor()
        selection.beginEditBlock()
        for block in self._blocks(selection.selectionStart(), selection.selectionEnd()):
            cursor = QTextCursor(block)
            if outwards:
                spaces = len(block.text()) - len(block.text().lstrip(" "))
                cursor.movePosition(Move.Right, QTextCursor.MoveMode.KeepAnchor, min(spaces, INDENT))
                cursor.removeSelectedText()
            elif block.text():
                cursor.insertText(" " * INDENT)
        selection.endEditBlock()

    def _blocks(self, start: int, end: int) -> Iterator[QTextBlock]:
        first = self.listing.findBlock(start).blockNumber()
        last = self.listing.findBlock(max(end - 1, start)).blockNumber()
        return map(self.listing.findBlockByNumber, range(first, last + 1))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and hasattr(self, "_gutter"):
            self._fit_font()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._gutter.setGeometry(0, self.viewport().y(), self.viewport().x(), self.viewport().height())

    def _fit_font(self) -> None:
        self.listing.setDefaultFont(self.font())
        self.setTabStopDistance(INDENT * self.fontMetrics().horizontalAdvance("0"))
        self._fit_gutter()

    def _fit_gutter(self) -> None:
        digits = max(len(str(self.listing.blockCount())), FEWEST_DIGITS)
        self.setViewportMargins(digits * self.fontMetrics().horizontalAdvance("0") + 8, 0, 0, 0)

    def _colour(self) -> None:
        self.listing.highlighter.refresh()
        self._fit_gutter()
        self._gutter.update()


class Gutter(QWidget):
    """Line numbers. A marked line has a bar too, so that the mark is not only a colour."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(self.editor.font())
            for line, box, mark in self.editor.lines_on_show():
                painter.setPen(mark or theme.current().muted)
                number = QRectF(0, box.top(), self.width() - 6, box.height())
                painter.drawText(number, Qt.AlignmentFlag.AlignRight, str(line))
                if mark:
                    painter.fillRect(QRectF(self.width() - 3, box.top(), 3, box.height()), mark)
