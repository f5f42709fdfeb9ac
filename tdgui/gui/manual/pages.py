"""The manual's Markdown pages: where they are, their order, and their HTML."""

import re
from string import Template
from typing import NamedTuple

import pygments
from markdown_it import MarkdownIt
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from tdgui.gui import theme
from tdgui.settings.sources import RESOURCES
from tdgui.settings.text_files import read_text

FOLDER = RESOURCES.resolve().parent / "docs"  # beside the resources, in the repository and in the wheel
CONTENTS = "index.md"
COLOURED_LANGUAGES = ("python", "toml")


class Page(NamedTuple):
    title: str
    file: str


def contents() -> dict[str, list[Page]]:
    """The pages under each heading of the contents page, where each row of a table starts with a link."""
    sections = {}
    for section in read_text(FOLDER / CONTENTS).split("\n## ")[1:]:
        heading, _, body = section.partition("\n")
        links = re.findall(r"^\| \[(.+?)\]\((.+?)\)", body, re.MULTILINE)
        sections[heading] = [Page(title, file) for title, file in links]
    return sections


def mentions(file: str, words: str) -> bool:
    """Whether a page has these words, in any case and across line breaks."""
    return _plain(words) in _plain(read_text(FOLDER / file))


def anchor(heading: str) -> str:
    """What follows # in a link to this heading. The rule is GitHub's, so that links work there too."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def page_html(file: str, look: theme.Theme) -> str:
    def coloured(code: str, language: str, _: str) -> str:
        lexer = get_lexer_by_name(language if language in COLOURED_LANGUAGES else "text")
        formatter = HtmlFormatter(nowrap=True, noclasses=True, style=theme.SYNTAX[look])
        return str(pygments.highlight(code, lexer, formatter)).rstrip("\n")

    markdown = MarkdownIt("commonmark", {"highlight": coloured}).enable("table")
    tokens = markdown.parse(read_text(FOLDER / file))
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            token.attrSet("id", anchor(tokens[place + 1].content))
    body: str = markdown.renderer.render(tokens, markdown.options, {})
    # Qt pads only table cells, so each block of code goes in one.
    body = body.replace("<pre>", '<table width="100%"><tr><td class="code"><pre>')
    body = body.replace("</pre>", "</pre></td></tr></table>")
    style = Template(read_text(RESOURCES / "templates" / "manual.css")).substitute(vars(look))
    return f"<html><head><style>{style}</style></head><body>{body}</body></html>"


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
