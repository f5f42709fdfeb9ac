"""A dict or an array as `print` and `repr` write it. The text is parsed, never run."""

import ast
import math
import re
from typing import Any

from tdgui.errors import InputError, brief

# A dict may stand under a title. A line above an array could be its headings, which is a job for a sheet.
OPENING = re.compile(
    r"\A\s*(?:\w+ *= *)?(?=\[|(?:np\.)?array\()|^(?:[^\n{(,;]*[=:] *)?(?=\{|defaultdict\(|OrderedDict\()", re.MULTILINE
)
FACTORY = re.compile(r"\bdefaultdict\([^{]*")  # such as <function <lambda> at 0x7f>, which is not Python
MISSING_COMMA = re.compile(r"(?<=[\w.\]])\s+(?=[-\w.\[])")  # NumPy prints only spaces between values
NAMES = {"inf": math.inf, "nan": math.nan, "True_": True, "False_": False, "true": True, "false": False}
WRAPPERS = re.compile(r"array|tensor|dict|OrderedDict|(float|u?int)\d*|(bool|str)_?")


def printed_part(text: str) -> str | None:
    """The printed value in a text, if it is one."""
    text = text.strip()
    opening = OPENING.search(text[:1000])
    return text[opening.end() :] if opening and text.endswith(("]", "}", ")")) else None


def read_printed(text: str) -> Any:
    text = FACTORY.sub("dict(", text)
    if "..." in text:
        raise InputError("printing left out values, where it says '...'. Save the table with np.save or pickle.")
    if "'" not in text and '"' not in text:
        text = MISSING_COMMA.sub(",", text)
    try:
        return _value(ast.parse(text, mode="eval").body)
    except SyntaxError as error:
        raise InputError(f"it starts like a printed table, but line {error.lineno} of that cannot be read.") from None


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.List(items):
            return [_value(item) for item in items]
        case ast.Tuple(items):
            return tuple(_value(item) for item in items)
        case ast.Dict(keys, values):
            return {_value(key): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.Name(name) | ast.Attribute(attr=name) if name in NAMES:
            return NAMES[name]
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [content]) if WRAPPERS.fullmatch(name):
            return dict(_value(content)) if name == "OrderedDict" else _value(content)
    raise InputError(f"{brief(node and ast.unparse(node))} is not a number, a list or a dict.")
