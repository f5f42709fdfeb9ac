"""An algorithm with its text changed, to see whether that is what someone else's code does."""

import ast
import copy
import dataclasses
import re
from collections import deque
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tdgui.errors import CodeError
from tdgui.functions.code import Code
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.parameters import PARAMETERS

CHANGEABLE = (dict, list, set, deque, np.ndarray)
FIRST = "<first>"  # in place of a pattern: the text becomes the function's first line


class Rewrite(NamedTuple):
    """It applies to each algorithm whose text has all of its patterns, and that asks for what it `needs`."""

    words: str
    edits: tuple[tuple[str, str], ...]  # regular expressions, each with its replacement
    needs: str


def rewrite(words: str, *edits: str, needs: str = "") -> Rewrite:
    return Rewrite(words, tuple(zip(edits[::2], edits[1::2], strict=True)), needs)


@lru_cache(maxsize=1024)
def rewritten(algorithm: Algorithm, change: Rewrite) -> Algorithm | None:
    """None if the change does not apply."""
    code = algorithm.code
    source = code.source
    if not source or (change.needs and not algorithm.asks(change.needs)):
        return None
    try:
        for pattern, replacement in change.edits:
            if pattern == FIRST:
                source = _with_first_line(source, algorithm.entry, replacement)
            elif re.search(pattern, source):
                source = re.sub(pattern, replacement, source)
            else:
                return None
        source = _with_parameters(source, algorithm.entry)
        changed = Code(code.name, source, dict(code.siblings), bound=code.bound)
        return Algorithm.read(algorithm.setting, changed, algorithm.entry, algorithm.built_in)
    except (CodeError, SyntaxError, LookupError):  # someone's own algorithm can be laid out in any way
        return None


def afresh(algorithm: Algorithm) -> Algorithm:
    """The same algorithm, with whatever it keeps in a list, dict or array outside its functions as it first was."""
    _ = algorithm.functions  # this refuses code that the user has not agreed to run
    code = algorithm.code
    changeable = {name for name, value in code.namespace.items() if isinstance(value, CHANGEABLE) and name[:2] != "__"}
    if not changeable:
        return algorithm
    bound = {name: copy.deepcopy(value) if name in changeable else value for name, value in code.bound.items()}
    return Algorithm.read(algorithm.setting, dataclasses.replace(code, bound=bound), algorithm.entry)


def _definition(source: str, entry: str) -> ast.FunctionDef:
    return {node.name: node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}[entry]


def _with_first_line(source: str, entry: str, line: str) -> str:
    first = _definition(source, entry).body[0]
    lines = source.splitlines()
    lines.insert(first.lineno - 1, " " * first.col_offset + line)
    return "\n".join(lines)


def _with_parameters(source: str, entry: str) -> str:
    """Asks for whatever the new text uses."""
    nodes = list(ast.walk(_definition(source, entry)))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    given = {node.arg for node in nodes if isinstance(node, ast.arg)}
    missing = "".join(f"{name}, " for name in PARAMETERS if name in used - given)
    return source.replace(f"def {entry}(", f"def {entry}({missing}")
