"""Pieces of HTML. Each escapes the text that it is given, so a user's name is never markup."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from tdgui.run.formulas import number

# Dollars in a user's text must not start mathematics. These classes say so to MathJax 2 and 3.
BLOCK = '<div class="tdgui tex2jax_ignore mathjax_ignore">{}</div>'


def block(heading: str, *parts: str) -> str:
    """`parts` are HTML already."""
    return BLOCK.format(f"<p><b>{escape(heading)}</b></p>{''.join(parts)}")


def paragraphs(*texts: str) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts if text)


def preformatted(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{escape(text)}</pre>'


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    head = "".join(_cell("th", name) for name in header)
    body = "".join(f"<tr>{''.join(_cell('td', value) for value in row)}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _cell(tag: str, value: Any) -> str:
    if value is None:
        text = ""
    elif isinstance(value, float):
        text = number(value)
    else:
        text = str(value)
    return f'<{tag} style="text-align: left">{escape(text)}</{tag}>'


def image(data: bytes, kind: str, description: str, width: int) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    style = "max-width: 100%; vertical-align: top"
    return f'<img src="{source}" alt="{escape(description)}" width="{width}" style="{style}">'
