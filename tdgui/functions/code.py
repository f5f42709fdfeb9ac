"""The text of a user's functions. It is kept as it was when first read, so editing the file changes no earlier run."""

import ast
import builtins
import dis
import hashlib
import inspect
import linecache
import os
import traceback
import types
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from tdgui.errors import CodeError
from tdgui.functions.time_limit import time_limit

LOADING_SECONDS = 10
USE_A_MAIN_GUARD = 'Put its own work under if __name__ == "__main__"'
# Users' code is compiled under made-up file names that start with MARK. `_files` has the real name and line numbers.
MARK = "<tdgui "
_files: dict[str, tuple[str, tuple[int, ...]]] = {}


@dataclass(eq=False)
class Code:
    name: str  # a file's path, or a function's name
    source: str  # "" for a function whose text cannot be read
    siblings: dict[str, str] = field(default_factory=dict)  # the modules beside the file that it imports
    folder: Path | None = None  # where to find siblings that have not been read yet
    bound: dict[str, Any] = field(default_factory=dict)  # objects of this process that the text refers to
    complete: bool = True  # whether the text runs without them
    line_numbers: tuple[int, ...] = ()  # where each line stood, if the text was gathered from other places

    def __getstate__(self) -> dict[str, Any]:
        """Another process runs the text again, and reads no file of its own."""
        kept = {name: value for name, value in vars(self).items() if name not in ("namespace", "filename")}
        return kept | {"folder": None}

    @cached_property
    def filename(self) -> str:
        return _register(Path(self.name).name, self.source, self.line_numbers)

    @property
    def listing(self) -> str:
        """All of the text, for someone who has to decide whether it may run."""
        return "\n\n".join([self.source, *(f"# {module}.py\n{text}" for module, text in self.siblings.items())])

    @cached_property
    def meaning(self) -> str:
        """The text in a standard form, which is the same for two that differ only in comments and layout."""
        return "".join(ast.unparse(ast.parse(text)) for text in (self.source, *self.siblings.values()))

    @cached_property
    def namespace(self) -> dict[str, Any]:
        """What the text defines. Asking for it runs the code."""
        modules: dict[str, types.ModuleType] = {}

        def run(filename: str, source: str, path: str, given: dict[str, Any], module: types.ModuleType) -> None:
            vars(module).update(given, __builtins__=vars(builtins) | {"__import__": import_sibling}, __file__=path)
            exec(compile(source, filename, "exec", dont_inherit=True), vars(module))
            vars(module).update(given)  # the real objects win over the copies that the text has just made

        def import_sibling(name: str, scope: Any = None, local: Any = None, wanted: Any = (), level: int = 0) -> Any:
            if level and not name:  # from . import helpers
                return types.SimpleNamespace(**{each: import_sibling(each) for each in wanted})
            path = self.folder / f"{name}.py" if self.folder else None
            if path and path.is_file() and name not in (*self.siblings, Path(self.name).stem):
                self.siblings[name] = path.read_text("utf-8-sig")
            for value in self.bound.values():
                if inspect.ismodule(value) and value.__name__ == name and "." not in name:
                    return value  # a user's module that came along with a function
            if name not in self.siblings:
                return builtins.__import__(name, scope, local, wanted, 0)
            if name not in modules:
                modules[name] = types.ModuleType(__package__)
                text = self.siblings[name]
                run(_register(f"{name}.py", text), text, str(path), {}, modules[name])
            return modules[name]

        main = types.ModuleType(__package__)
        overdue = TimeoutError(f"the file was still running after {LOADING_SECONDS} s. {USE_A_MAIN_GUARD}")
        try:
            with time_limit(LOADING_SECONDS, overdue, _is_registered):
                run(self.filename, self.source, self.name, self.bound, main)
        except (Exception, SystemExit) as error:
            raise failure(error, self.name) from error
        return vars(main)


def without_comments(source: str) -> str:
    """A text in one standard layout. One that is not valid Python is left as it is."""
    try:
        return ast.unparse(ast.parse(source))
    except (SyntaxError, ValueError):
        return source


def undecorated(value: Any) -> Any:
    """The plain function under numba's decorator. Anything else is left as it is."""
    return getattr(value, "py_func", value)


def scope_of(function: Any) -> dict[str, Any]:
    """The names that a function can take from outside itself."""
    return function.__globals__ | inspect.getclosurevars(function).nonlocals  # type: ignore[no-any-return]


def operations_of(code: Any) -> list[Any]:
    """A function's bytecode as plain data, to tell it from others when its text cannot be read."""
    constants = [operations_of(each) if hasattr(each, "co_code") else repr(each) for each in code.co_consts]
    return [code.co_code.hex(), list(code.co_names), constants]


def _register(name: str, source: str, line_numbers: tuple[int, ...] = ()) -> str:
    """Makes up a file name for a text, under which tracebacks and numba can find its lines."""
    digest = hashlib.sha256(f"{source}{line_numbers}".encode()).hexdigest()[:12]
    filename = f"{MARK}{digest} {name}>"
    _files[filename] = name, line_numbers
    linecache.cache[filename] = len(source), None, source.splitlines(True), filename
    return filename


def _is_registered(frame: types.FrameType) -> bool:
    return frame.f_code.co_filename in _files


@lru_cache(maxsize=64)
def _definitions(text: str) -> dict[tuple[int, str], ast.FunctionDef]:
    try:
        nodes = ast.walk(ast.parse(text))
    except SyntaxError:
        return {}
    return {(_first_line(node), node.name): node for node in nodes if isinstance(node, ast.FunctionDef)}


def _first_line(node: ast.FunctionDef) -> int:
    """A function's first line as a code object counts it, which is that of its first decorator if it has one."""
    return min([node.lineno, *(each.lineno for each in node.decorator_list)])


def definition_of(function: Any) -> ast.FunctionDef | None:
    """A function's `def`, if its text can be read and is what it runs. It is shared, so copy it before changing it."""
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename))
    node = _definitions(text).get((code.co_firstlineno, code.co_name))
    if node is None or code.co_filename in _files:
        return node
    try:
        module = compile(ast.Module([node], []), "<function>", "exec", dont_inherit=True)
    except SyntaxError:  # it refers to an enclosing function's variable
        return None
    written = next(constant for constant in reversed(module.co_consts) if inspect.iscode(constant))
    is_unchanged = _essential_operations(written) == _essential_operations(code)  # its file may have been edited since
    return node if is_unchanged else None


def _essential_operations(code: types.CodeType) -> list[Any]:
    """What code does, less the details that depend on where it was defined."""
    compared = ("LOAD_", "STORE_", "BINARY_OP", "COMPARE_OP", "UNARY_")
    instructions = [each for each in dis.get_instructions(code) if each.opname.startswith(compared)]
    return [
        _essential_operations(each.argval) if inspect.iscode(each.argval) else each.argval
        for each in instructions
        if each.opname != "LOAD_CLOSURE"
    ]


def place(filename: str, line: int) -> str:
    """The file's real name and the line's real number, for a message."""
    name, line_numbers = _files.get(filename, (Path(filename).name, ()))
    return f"{name}, line {line_numbers[line - 1] if line <= len(line_numbers) else line}"


def error_at(filename: str, line: int, cause: str) -> CodeError:
    text = linecache.getline(filename, line).strip()
    sentence = cause if cause.endswith((".", "?", "!")) else f"{cause}."
    quoted = f"\n    {text}" if text else ""
    return CodeError(f"{place(filename, line)}: {sentence}{quoted}", filename, line)


def failure(error: BaseException, name: str) -> CodeError:
    """An exception from a user's code, with the last of their lines that it passed through."""
    if isinstance(error, CodeError):
        return error
    if isinstance(error, SyntaxError) and error.filename in _files:
        return error_at(error.filename, error.lineno or 1, f"this is not valid Python: {error.msg}")
    passed = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    lines = [(filename, line) for filename, line in passed if is_users(filename)]
    return error_at(*lines[-1], _cause(error)) if lines else CodeError(f"{name}: {_cause(error)}.")


def is_users(filename: str) -> bool:
    """Whether a file is someone's own, and not part of Python, an installed library or tdgui."""
    libraries = (f"{Path(ast.__file__).parent}{os.sep}", f"{Path(__file__).parents[1]}{os.sep}", "<frozen ")
    return not filename.startswith(libraries) and "-packages" not in filename


def _cause(error: BaseException) -> str:
    text = str(error)
    if isinstance(error, UnboundLocalError):
        variable = text.split("'")[1]
        return f"{variable} is used before it has been given a value"
    if isinstance(error, NameError):
        return f"{error.name} is not defined. Check its spelling, import it, or name it as a parameter"
    if isinstance(error, ZeroDivisionError):
        return "it divides by zero"
    if isinstance(error, RecursionError):
        return "it calls itself without end"
    if "read-only" in text:
        return "this is a copy of part of a table, so writing to it would be lost. Write to the table itself"
    if "only integers" in text:
        return "a state or an action has to be a whole number"
    if "truth value of an array" in text or "0-dimensional arrays" in text or "with a sequence" in text:
        return "a whole row stands where one number is needed. Pick an action from it, or take its maximum"
    if isinstance(error, IndexError | ValueError | TimeoutError) and text:
        return text
    return f"{type(error).__name__}: {text}" if text else f"it raises {type(error).__name__}"
