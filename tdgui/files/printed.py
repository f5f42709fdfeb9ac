"""A dict or an array as `print` and `repr` write it. The text is parsed, never run."""

import ast
import math
import re
from typing import Any

from tdgui.errors import InputError, brief

# Where a printed value begins. A dict may come after a title. An array has to be first, because a line above it could
# be headings, and the file is then read as a sheet.
OPENING = re.compile(
    r"\A\s*(?:\w+ *= *)?(?=\[|(?:np\.)?array\()|^(?:[^\n{(,;]*[=:] *)?(?=\{|defaultdict\(|OrderedDict\()", re.MULTILINE
)
# A line with a key and a row, such as `(0, 1): [0.5 0.25]`.
ITEM = re.compile(r'^([^][\n]{0,200}?[\w)"])[-=>:;,\t ]{1,9}"?(\[[^][]+\])"? *$', re.MULTILINE)
FACTORY = re.compile(r"\bdefaultdict\([^{]*")  # such as <function <lambda> at 0x7f>, which is not Python
MISSING_COMMA = re.compile(r"(?<=[\w.\]])\s+(?=[-\w.\[])")  # NumPy prints only spaces between values
HEAD = 1000  # characters, in which the value has to begin
NAMES = {"inf": math.inf, "nan": math.nan, "True_": True, "False_": False}
WRAPPERS = re.compile(r"array|tensor|dict|OrderedDict|(float|u?int)\d*|(bool|str)_?")


def printed_part(text: str) -> str | None:
    """The printed value in a text, if it is one."""
    text = text.strip()
    opening = OPENING.search(text[:HEAD])
    return text[opening.end() :] if opening and text.endswith(("]", "}", ")")) else None


def printed_rows(text: str) -> dict[str, Any]:
    """A dict that was written an item a line, as `state: [0.1 0.2]` or as a CSV of two columns. Else it is empty."""
    first = ITEM.search(text[:HEAD])
    if first is None or text.count("\n", 0, first.start()) > 1:
        return {}
    body = text[first.start() :]
    if ITEM.sub("", body).strip():
        return {}
    indexed = text.startswith(",")  # pandas puts its own numbers first, under an empty heading
    items = [(key.partition(",")[2] if indexed else key, row) for key, row in ITEM.findall(body)]
    if len(dict(items)) < len(items):
        raise InputError("two of its lines give values for the same state. Keep one of them.")
    return {key: read_printed(row) for key, row in items}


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
