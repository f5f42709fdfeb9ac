"""The value of a setting that was typed, as a flag or in a field."""

import json
import re
import tomllib
from typing import Any

from tdgui.errors import InputError, brief
from tdgui.settings import limits
from tdgui.settings.features import BASES

PAIRS = re.compile(r"""[\w-]+\s*=|["']\w+["']\s*[:=]""")  # kind=linear, start=1
BASIS_AND_ORDER = re.compile(rf"\b({'|'.join(BASES)}) +(\d+)\b", re.IGNORECASE)  # two words for one value
# A quoted text, a bracket or colon that TOML spells otherwise, or a bare word.
TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|[():]|(?P<word>[^\s"'()\[\]{},:=]+)""")


def parse_value(text: str) -> Any:
    """Typed text as a value: TOML, JSON or Python, with or without the outer brackets. Anything else is text."""
    text = text.strip()
    if PAIRS.match(text):
        spelled = f"{{{text}}}"
    elif text.startswith(("[", "(", "{", '"', "'")) or all(map(toml_scalar, text.rstrip(",").split(","))):
        spelled = f"[{text}]"
    else:
        return text
    try:
        value = tomllib.loads(f"value = {TOKEN.sub(_as_toml, spelled)}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return text
    alone = isinstance(value, list) and len(value) == 1 and not text.endswith(",")
    return value[0] if alone else value


def toml_scalar(word: str) -> str | None:
    """A number or a truth value as TOML spells it. None for any other word."""
    word = word.strip().lower()
    if word in ("true", "false") or word.lstrip("+-").replace("_", "").isdecimal():
        return word
    try:
        return repr(float(word))
    except ValueError:
        return None


def _as_toml(token: re.Match[str]) -> str:
    if token["word"]:
        return toml_scalar(token["word"]) or json.dumps(token["word"], ensure_ascii=False)
    return {"(": "[", ")": "]", ":": "="}.get(token[0], token[0])


def parse_list(text: str) -> list[Any]:
    """Typed values, separated by commas or spaces. `0.1 to 1 by 0.05` is a range."""
    text = BASIS_AND_ORDER.sub(r"\1-\2", text)
    if span := re.fullmatch(r"\s*(\S+) +to +(\S+)(?: +by +(\S+))?\s*", text):
        first, last, step = (parse_value(part or "1") for part in span.groups())
        if all(isinstance(x, int | float) for x in (first, last, step)) and step > 0:
            count = (last - first) / step + 1e-9  # so that rounding does not lose the last value
            if not 0 <= count < limits.CONFIGURATIONS:
                raise InputError(f"{brief(text)} should go upwards, in fewer than {limits.CONFIGURATIONS:,} steps.")
            return [round(first + i * step, 12) for i in range(int(count) + 1)]
    if not re.search(r"[\[({]", text):
        return [parse_value(word) for word in re.split(r"[\s,;]+", text.strip()) if word]
    values = parse_value(f"[{text}]")
    return values if isinstance(values, list) else [text]
