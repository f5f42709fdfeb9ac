"""From a user's Python file to the function that makes its environment."""

import ast
import importlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium

from tdgui.errors import bad_setting, notices
from tdgui.worlds.python_envs.copying import users_modules
from tdgui.worlds.python_envs.generators import fixed_seeds
from tdgui.worlds.python_envs.objects import innermost, is_environment

MODULE = "tdgui_environment"  # the name under which a file runs
PACKAGE = "tdgui_environment_folder"  # the package in which its relative imports are found
DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
PLAYING = ("step", "learn", "show", "mainloop")  # calls that train, or that wait for a window to close
_imported: set[str] = set()  # the user's modules that the last file imported


def factory_in(path: Path, name: str | None, options: dict[str, Any]) -> Callable[..., Any]:
    """Runs the file, and finds `name`, else `make_env`, else its one environment class, else its one environment."""
    if not path.is_file():
        raise bad_setting("env", str(path), "there is no such file.")
    try:
        names = _run(path)
    except (Exception, SystemExit) as error:
        raise bad_setting("env", str(path), f"running it raised {error_text(error)}") from error

    found = {key: value for key, value in names.items() if is_environment(value)}
    classes = _own_classes(found)
    objects = [key for key, value in found.items() if not isinstance(value, type | ModuleType)]
    if name is None and "make_env" in names:
        name = "make_env"
    elif name is None and len(classes) == 1:
        name = classes[0]
        examples = [key for key in objects if type(innermost(names[key])) is names[name]]
        if len(examples) == 1 and not options and _needs_arguments(names[name]):
            name = examples[0]
    elif name is None and not classes and len(objects) == 1:
        name = objects[0]

    if name in objects:
        if options:
            raise bad_setting("env_options", options, f"{name} in {path.name} is made already.")
        env = names[name]
        return lambda: env
    factory = names.get(name or "")
    if not callable(factory):
        choices = classes or objects
        advice = f"Name one, as in {path.name}:{choices[0]}" if choices else "Define a class with reset and step"
        raise bad_setting("env", str(path), f"it is not clear which environment to use. {advice}.")
    return factory  # type: ignore[no-any-return]


def error_text(error: BaseException) -> str:
    """An exception from the user's code as text. If it comes from importing the old Gym, this says what to change."""
    text = f"{type(error).__name__}: {str(error).partition(' was raised from')[0]}"
    cause = error.__cause__ or error
    if isinstance(cause, ModuleNotFoundError) and cause.name == "gym":
        return (
            f"{text}. Gym is now Gymnasium: change `import gym` to `import gymnasium as gym`, and `from gym` to "
            "`from gymnasium`. The old reset and step can stay."
        )
    return text


def _own_classes(found: dict[str, Any]) -> list[str]:
    """The file's environment classes. An agent may have `reset` and `step` too, so gymnasium.Env goes first."""
    own = [key for key, value in found.items() if isinstance(value, type) and value.__module__ == MODULE]
    own = [key for key in own if not issubclass(found[key], gymnasium.Wrapper)]
    return [key for key in own if issubclass(found[key], gymnasium.Env)] or own


def _needs_arguments(kind: type) -> bool:
    try:
        inspect.signature(kind).bind()
    except TypeError:
        return True
    return False


def _run(path: Path) -> dict[str, Any]:
    """Runs a file up to where it starts to play or train. After that, only its definitions run."""
    tree = ast.parse(path.read_bytes(), str(path))
    start = _first_to_play(tree.body, [tree, *_neighbours(tree, path.parent)])
    later = [statement for statement in tree.body[start:] if _only_defines(statement)]
    if start < len(tree.body):
        line = tree.body[start].lineno
        notices.warning("%s plays or trains from line %d on. That part is not run.", path.name, line)

    module = ModuleType(MODULE)
    module.__file__ = str(path)
    with fixed_seeds(), _as_script(path.resolve(), module):
        exec(compile(ast.Module(tree.body[:start], []), path, "exec"), vars(module))
        for statement in later:
            with suppress(Exception):  # it may need the part that did not run
                exec(compile(ast.Module([statement], []), path, "exec"), vars(module))
    return vars(module)


def _neighbours(tree: ast.Module, folder: Path) -> list[ast.Module]:
    """The files beside this one that it imports, such as the one with its agent."""
    names = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    names += [node.name for node in ast.walk(tree) if isinstance(node, ast.alias)]
    files = {folder / f"{name.replace('.', '/')}.py" for name in names if name}
    return [ast.parse(file.read_bytes(), str(file)) for file in files if file.is_file()]


def _first_to_play(statements: list[ast.stmt], files: list[ast.Module]) -> int:
    """The position of the first statement that makes one of PLAYING's calls, itself or through these files."""
    functions = [node for file in files for node in ast.walk(file) if isinstance(node, ast.FunctionDef)]
    playing = set(PLAYING)
    while True:  # a function that calls one of these plays too
        callers = {node.name for node in functions if _calls(node) & playing} - {"__init__", "reset"}
        if callers <= playing:
            break
        playing |= callers
    for position, statement in enumerate(statements):
        guarded = isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)
        defines_class = any(isinstance(node, ast.ClassDef) for node in ast.walk(statement))
        if not (guarded or defines_class or isinstance(statement, DEFINITIONS)) and _calls(statement) & playing:
            return position
    return len(statements)


def _calls(node: ast.AST) -> set[str]:
    """The names of the functions and methods that are called anywhere in this code."""
    called = [call.func for call in ast.walk(node) if isinstance(call, ast.Call)]
    return {getattr(function, "attr", getattr(function, "id", "")) for function in called}


def _only_defines(statement: ast.stmt) -> bool:
    return isinstance(statement, DEFINITIONS) or (isinstance(statement, ast.Assign) and not _calls(statement))


@contextmanager
def _as_script(path: Path, module: ModuleType) -> Iterator[None]:
    """Inside, the file imports its neighbours as they are now, by plain, relative or package names."""
    top = path.parent
    while (top / "__init__.py").is_file() and top != top.parent:
        top = top.parent
    package = ModuleType(PACKAGE)
    package.__path__ = [str(top)]
    module.__package__ = ".".join([PACKAGE, *path.parent.relative_to(top).parts])

    for name in _imported | {name for name in sys.modules if name.startswith(PACKAGE)}:
        sys.modules.pop(name, None)
    before = set(sys.modules)
    folders = list(dict.fromkeys([str(path.parent), str(top)]))
    arguments = sys.argv
    writes_no_bytecode = sys.dont_write_bytecode
    sys.modules.update({MODULE: module, PACKAGE: package})
    sys.path[:0] = folders
    sys.argv = [str(path)]
    sys.dont_write_bytecode = True  # cached bytecode would hide an edit made within the same second
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode = writes_no_bytecode
        sys.argv = arguments
        del sys.modules[MODULE]
        for folder in folders:  # they go last, for imports that are made inside functions
            with suppress(ValueError):
                sys.path.remove(folder)
            if folder not in sys.path:
                sys.path.append(folder)
        new = {name: found for name, found in users_modules().items() if name not in before}
        _imported.clear()
        _imported.update(name for name, found in new.items() if Path(str(found.__file__)).is_relative_to(top))
