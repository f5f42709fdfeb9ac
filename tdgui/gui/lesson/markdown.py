"""A lesson's Markdown on show. The text may be anyone's, so it can load nothing and open nothing."""

from html import escape
from textwrap import dedent
from typing import Any

from markdown_it import MarkdownIt
from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QFrame, QTextBrowser

STYLE = """
p, ul, ol, pre, table, blockquote { margin-top: 0; margin-bottom: 3px; }
h1, h2, h3, h4, h5, h6 { margin: 0; font-size: medium; }
th, td { padding-right: 14px; }
"""


def as_html(markdown: str) -> str:
    """HTML in it stays text. An image gives way to its description, and a link's address is written out."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("autolink")
    parser.add_render_rule("image", lambda _, tokens, place, *__: escape(tokens[place].content))
    parser.add_render_rule("link_open", lambda *_: "")
    parser.add_render_rule("link_close", _address)
    return str(parser.render(dedent(markdown))).rstrip()


def _address(renderer: object, tokens: list[Any], place: int, *_: object) -> str:
    opening = next(token for token in reversed(tokens[:place]) if token.type == "link_open")
    return f" ({escape(opening.attrs['href'])})"


class MarkdownView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QTextBrowser { background: transparent; }")
        self.document().setDefaultStyleSheet(STYLE)
        self.document().setDocumentMargin(0)

    def height_for(self, html: str) -> int:
        """The height that this would take at the present width."""
        document = self.document().clone()
        document.setDefaultStyleSheet(STYLE)
        document.setHtml(html)
        document.setTextWidth(self.width())
        return round(document.size().height())

    def loadResource(self, kind: int, name: QUrl | str) -> None:
        return None
