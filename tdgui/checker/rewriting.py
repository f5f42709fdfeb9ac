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

MUTABLE = (dict, list, set, deque, np.ndarray)
FIRST = "<first>"  # in place of a pattern: the text becomes the function's first line


class Rewrite(NamedTuple):
    """A change to an algorithm's text. It applies if all of its patterns match, and the algorithm asks for `needs`."""

    words: str  # what the changed update does, to end the sentence "... if the update"
    edits: tuple[tuple[str, str], ...]  # regular expressions, each with its replacement
    needs: str


def rewrite(words: str, *edits: str, needs: str = "") -> Rewrite:
    """`edits` alternate between a pattern and its replacement."""
    return Rewrite(words, tuple(zip(edits[::2], edits[1::2], strict=True)), needs)


@lru_cache(maxsize=1024)
def rewritten(algorithm: Algorithm, change: Rewrite) -> Algorithm | None:
    """The algorithm with its text changed, or None if the change does not apply."""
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


def with_fresh_globals(algorithm: Algorithm) -> Algorithm:
    """The same algorithm, with whatever it keeps in a list, dict or array outside its functions as it first was."""
    _ = algorithm.functions  # this refuses code that the user has not agreed to run
    code = algorithm.code
    mutable = {name for name, value in code.namespace.items() if isinstance(value, MUTABLE) and name[:2] != "__"}
    if not mutable:
        return algorithm
    bound = {name: copy.deepcopy(value) if name in mutable else value for name, value in code.bound.items()}
    return Algorithm.read(algorithm.setting, dataclasses.replace(code, bound=bound), algorithm.entry)


def _definition(source: str, entry: str) -> ast.FunctionDef:
    return {node.name: node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}[entry]


def _with_first_line(source: str, entry: str, line: str) -> str:
    first = _definition(source, entry).body[0]
    lines = source.splitlines()
    lines.insert(first.lineno - 1, " " * first.col_offset + line)
    return "\n".join(lines)


def _with_parameters(source: str, entry: str) -> str:
    """The source, with a parameter added to the function for each one that its new text uses."""
    nodes = list(ast.walk(_definition(source, entry)))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    given = {node.arg for node in nodes if isinstance(node, ast.arg)}
    missing = "".join(f"{name}, " for name in PARAMETERS if name in used - given)
    return source.replace(f"def {entry}(", f"def {entry}({missing}")
