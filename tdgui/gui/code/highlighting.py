"""Python's syntax in colour."""

from functools import cache, lru_cache
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextCharFormat, QTextDocument

from tdgui.gui import theme

Span = tuple[int, int, Any]  # its start and length in a line, and its kind of token
FEW_LINES = 50  # up to which colouring them one by one is quicker than colouring the whole text


class Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._lines: list[list[Span]] = []
        self._style = ""
        # The lines at the top and at the bottom that no edit has touched since the last refresh.
        self._intact_above = 0
        self._intact_below = 0

    def refresh(self) -> None:
        """The whole text is read again, since one quotation mark can change every line after it.

        Only the lines that have changed are coloured again.
        """
        document = self.document()
        before = self._lines
        self._lines = _spans(document.toPlainText())
        count = len(self._lines)
        first = min(self._intact_above, _alike_at_start(before, self._lines))
        end = count - min(self._intact_below, _alike_at_start(before[::-1], self._lines[::-1]))
        style = theme.SYNTAX[theme.current()]
        if style != self._style or end - first > FEW_LINES:
            self._style = style
            self._colour_all()
        else:
            for line in range(first, end):
                self.rehighlightBlock(document.findBlockByNumber(line))
        self._intact_above = count
        self._intact_below = count

    def _colour_all(self) -> None:
        """The text is laid out once, at the end. Qt would go over all of it again for each line that it colours."""
        document = self.document()
        layout = document.documentLayout()
        with QSignalBlocker(layout):  # an editor that heard of a half-done layout would scroll to fit it
            document.setLayoutEnabled(False)
            self.rehighlight()
            document.setLayoutEnabled(True)
            size = layout.documentSize()  # finishes the layout
        layout.documentSizeChanged.emit(size)
        layout.update.emit()

    def highlightBlock(self, _: str) -> None:
        """Qt also calls this for each line that is edited, when `_lines` is out of date."""
        line = self.currentBlock().blockNumber()
        self._intact_above = min(self._intact_above, line)
        self._intact_below = min(self._intact_below, self.document().blockCount() - 1 - line)
        if line >= len(self._lines):  # it was typed since the last refresh
            return
        for start, length, token in self._lines[line]:
            self.setFormat(start, length, _format(self._style, token))


def _alike_at_start(one: list[list[Span]], other: list[list[Span]]) -> int:
    """How many of their first lines are coloured alike."""
    differing = (line for line, (own, theirs) in enumerate(zip(one, other, strict=False)) if own != theirs)
    return next(differing, min(len(one), len(other)))


@lru_cache(maxsize=8)
def _spans(text: str) -> list[list[Span]]:
    from pygments.lexers.python import PythonLexer  # only when code is first shown, to keep the launch quick

    lines: list[list[Span]] = [[]]
    column = 0
    for _, token, word in PythonLexer().get_tokens_unprocessed(text + "\n"):
        for place, part in enumerate(word.split("\n")):
            if place:
                lines.append([])
                column = 0
            length = len(part.encode("utf-16-le")) // 2  # as Qt counts
            lines[-1].append((column, length, token))
            column += length
    return lines[:-1]  # without the line that the added newline began


@cache
def _format(style: str, token: Any) -> QTextCharFormat:
    from pygments.styles import get_style_by_name

    found = QTextCharFormat()
    if colour := get_style_by_name(style).style_for_token(token)["color"]:
        found.setForeground(QColor(f"#{colour}"))
    return found
