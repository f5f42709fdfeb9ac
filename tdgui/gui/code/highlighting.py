"""Python's syntax in colour."""

from functools import cache, lru_cache
from typing import Any

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextCharFormat, QTextDocument

from tdgui.gui import theme

Span = tuple[int, int, Any]  # its start and length in a line, and its kind of token


class Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._lines: list[list[Span]] = []
        self._coloured: object = None  # the text and the theme that `_lines` is for

    def refresh(self) -> None:
        """The whole text is read again, since one quotation mark can change every line after it."""
        text = self.document().toPlainText()
        if (text, theme.current()) != self._coloured:
            self._coloured = text, theme.current()
            self._lines = _spans(text)
            self.rehighlight()

    def highlightBlock(self, _: str) -> None:
        line = self.currentBlock().blockNumber()
        if line >= len(self._lines):  # it was typed since the last refresh
            return
        for start, length, token in self._lines[line]:
            self.setFormat(start, length, _format(theme.SYNTAX[theme.current()], token))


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
    return lines


@cache
def _format(style: str, token: Any) -> QTextCharFormat:
    from pygments.styles import get_style_by_name

    found = QTextCharFormat()
    if colour := get_style_by_name(style).style_for_token(token)["color"]:
        found.setForeground(QColor(f"#{colour}"))
    return found
