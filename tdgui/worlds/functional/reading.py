"""What a file of plain functions declares: its spaces, its functions, their options, and names for people."""

import ast
import inspect
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic.fields import FieldInfo

from tdgui.errors import CodeError, InputError, TaskError, brief
from tdgui.functions.code import Code, error_at, failure, undecorated
from tdgui.functions.gathering import gather
from tdgui.functions.options import chosen_options
from tdgui.settings.text_files import read_text
from tdgui.settings.validation import plain
from tdgui.worlds.python_envs.declared import as_space
from tdgui.worlds.python_envs.generators import fixed_seeds

SHIPPED = Path(__file__).parents[2] / "tasks"
SPACES = ("observation_space", "action_space")
# The arguments of each function, by its role. Parameters with other names get them in this order.
GIVEN: dict[str, tuple[str, ...]] = {
    "reset": ("rng",),
    "step": ("state", "action", "rng"),
    "observe": ("state",),
    "draw": ("state", "action"),
} | dict.fromkeys(SPACES, ())
CONSTANTS = ("action_names", "observation_names", "arrows", "buckets", "ranges", "max_steps")


def defines_functions(text: str) -> bool:
    """Whether a Python file holds a task as plain functions, rather than a class. Its text need not even be valid."""
    if re.search(r"^\s+def step\(\s*self\b|^def make_env\b", text, re.MULTILINE):
        return False
    functions = re.findall(r"^(?:def |from .* import .*\b)(?:reset|step)\b", text, re.MULTILINE)
    has_spaces = re.search(r"^(def )?(observation|action)_space\b", text, re.MULTILINE)
    has_classes = re.search(r"^class \w+\(.*(Env|Wrapper)\b", text, re.MULTILINE)
    return bool((functions and has_spaces) or (len(functions) > 1 and not has_classes))


def holds_functions(value: Any) -> bool:
    """Whether an object, such as a module, holds a task as plain functions. An environment's `step` has no state."""
    step = getattr(value, "step", None)
    if isinstance(value, type) or not inspect.isfunction(step):
        return False
    parameters = inspect.signature(step).parameters.values()
    required = [each for each in parameters if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD]
    return len(required) > 1


@contextmanager
def blaming_the_task() -> Iterator[None]:
    """Inside, a `CodeError` becomes a `TaskError`, so that it is shown against the task and not the algorithm."""
    try:
        yield
    except CodeError as error:
        raise TaskError.of(error) from error.__cause__


@dataclass(eq=False)
class TaskFunctions:
    """A task's code, and what it declares."""

    code: Code
    built_in: bool = False
    trusted: ClassVar[bool] = True  # a run file's copy is not even read without consent

    def __getstate__(self) -> dict[str, Any]:
        return {"code": self.code, "built_in": self.built_in}

    @classmethod
    def from_file(cls, path: Path) -> "TaskFunctions":
        return cls(Code(str(path), read_text(path), folder=path.resolve().parent))

    @classmethod
    def from_object(cls, holder: Any) -> "TaskFunctions":
        parts = {name: getattr(holder, name) for name in (*GIVEN, *CONSTANTS) if hasattr(holder, name)}
        functions = {name: part for name, part in parts.items() if inspect.isfunction(part)}
        code = gather(functions, {name: part for name, part in parts.items() if name not in functions})
        code.name = getattr(holder, "__name__", "task")
        return cls(code)

    @cached_property
    def namespace(self) -> dict[str, Any]:
        """The file's global names. The first use runs its code, with fixed seeds for whatever that draws."""
        with blaming_the_task(), fixed_seeds():
            return self.code.namespace

    @cached_property
    def functions(self) -> dict[str, Any]:
        """The functions that the file defines, by their role in GIVEN."""
        found = {role: undecorated(self.namespace.get(role)) for role in GIVEN}
        for role in ("reset", "step"):
            if not inspect.isfunction(found[role]):
                raise self.error(f"it has no {role}. Define {role}({', '.join(GIVEN[role])}) as a plain function")
        return {role: value for role, value in found.items() if inspect.isfunction(value)}

    @property
    def observer(self) -> str:
        """The function to blame for a bad observation. "" means `reset` or `step`, whichever gave the state."""
        return "observe" if "observe" in self.functions else ""

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Each option's default. Functions that share an option must not give it different defaults."""
        found: dict[str, Any] = {}
        for role, function in self.functions.items():
            for name, parameter in _parameters(function).items():
                if name in GIVEN[role] or not _is_an_option(parameter.default):
                    continue
                if found.setdefault(name, parameter.default) != parameter.default:
                    cause = f"{name} is {brief(found[name])} by default in another function. Give both the same"
                    raise _error_in(function, cause)
        return found

    @property
    def option_fields(self) -> dict[str, FieldInfo]:
        """A line `name: text` in the file's docstring describes an option."""
        docstring = (ast.get_docstring(ast.parse(self.code.source)) or "") if self.defaults else ""
        texts = dict(re.findall(r"^(\w+): (.+)", docstring, re.MULTILINE))
        return {
            name: FieldInfo(
                annotation=_option_type(default),
                default=plain(default),
                title=name.replace("_", " ").capitalize(),
                description=texts.get(name, f"An option of this task. Its default is {default}."),
            )
            for name, default in self.defaults.items()
        }

    def options(self, given: dict[str, Any]) -> dict[str, Any]:
        return chosen_options("env_options", Path(self.code.name).stem, self.defaults, plain(given))

    def arguments(self, role: str) -> list[tuple[inspect.Parameter, str]]:
        """The parameters to pass, each with what it gets: one of GIVEN, an option's name, or "" for its default."""
        function = self.functions[role]
        parameters = _parameters(function)
        unnamed = [name for name in GIVEN[role] if name not in parameters]
        found = []
        for name, parameter in parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            if name in GIVEN[role] or name in self.defaults:
                found.append((parameter, name))
            elif parameter.default is not parameter.empty:
                found.append((parameter, ""))
            elif unnamed and name not in GIVEN["step"]:
                found.append((parameter, unnamed.pop(0)))
            else:
                cause = f"{role} cannot ask for {name!r}. It is called as {role}({', '.join(GIVEN[role])})"
                raise _error_in(function, f"{cause}. Any other parameter is an option, and needs a default")
        return found

    def space(self, name: str, options: dict[str, Any]) -> Any:
        """One of SPACES. The file gives it as a space, or as a function of the options."""
        space = self.namespace.get(name)
        if name in self.functions:
            try:
                keywords = {parameter.name: options[option] for parameter, option in self.arguments(name) if option}
                space = space(**keywords)  # type: ignore[misc]
            except Exception as error:
                raise TaskError.of(failure(error, self.code.name)) from error
        found = as_space(space)
        if found is None:
            fault = f"it has no {name}" if space is None else f"{name} is {brief(space)}, which is not a space"
            raise self.error(f"{fault}. Write, for example, {name} = gymnasium.spaces.Discrete(4)")
        return found

    def listed(self, name: str, count: int | None = None) -> tuple[Any, ...]:
        """The items of one of CONSTANTS, or () if the file lacks it. A list of other than `count` is refused."""
        items = plain(self.namespace.get(name, []))
        if not isinstance(items, list) or (items and count is not None and len(items) != count):
            wanted = "a list" if count is None else f"a list of {count}"
            raise self.error(f"{name} is {brief(items)}, but it should be {wanted}")
        return tuple(items)

    def error(self, cause: str) -> InputError:
        return TaskError(f"{self.code.name}: {cause}.")


def step_limit_of(functions: TaskFunctions) -> int | None:
    limit = plain(functions.namespace.get("max_steps"))
    if limit is not None and not (type(limit) is int and 1 <= limit <= 10**9):
        raise functions.error(f"max_steps is {brief(limit)}, but it should be a whole number from 1 up")
    return limit


@cache
def shipped(name: str) -> TaskFunctions:
    """One of the files in tdgui/tasks. It is read as a user's is."""
    path = SHIPPED / f"{name}.py"
    return TaskFunctions(Code(path.name, path.read_text("utf-8")), built_in=True)


def _parameters(function: Any) -> Any:
    return inspect.signature(function, follow_wrapped=False).parameters


def _is_an_option(default: Any) -> bool:
    """Whether a settings file could hold another value in its place."""
    if type(default) is tuple:
        return all(map(_is_an_option, default))
    return default is None or isinstance(default, int | str) or (isinstance(default, float) and math.isfinite(default))


def _option_type(default: Any) -> Any:
    """The type of an option's values. One whose default is a whole number takes fractions too."""
    if default is None:
        return Any
    if isinstance(default, tuple):
        return list
    return float if type(default) is int else type(default)


def _error_in(function: Any, cause: str) -> TaskError:
    return TaskError.of(error_at(function.__code__.co_filename, function.__code__.co_firstlineno, cause))
