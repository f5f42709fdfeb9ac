"""The tasks that tdgui knows. Each file here describes one as its `TASK`, and this is where they are looked up."""

import pkgutil
from importlib import import_module
from typing import Any

import gymnasium

from tdgui.worlds.listing import Listing
from tdgui.worlds.python_envs.objects import SHIPPED, innermost, is_shipped
from tdgui.worlds.task import Task

UNKNOWN = Task(masks="optional")


def _place_in_lists(task: Task) -> tuple[bool, bool, int]:
    """Gymnasium's come before ours, and tables before physics. Otherwise they keep the order of registration."""
    first_id = next(iter(task.ids))
    return first_id.startswith("tdgui/"), task.functions is not None, list(gymnasium.registry).index(first_id)


_modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
_tasks = sorted((module.TASK for module in _modules), key=_place_in_lists)
KNOWN: dict[str, Task] = {task.name: task for task in _tasks}  # by the name of its class, less "Env"
TASKS: dict[str, Listing] = {name: listing for task in _tasks for name, listing in task.ids.items()}  # by id


def task_of(env: Any) -> Task:
    """An environment is a known task only if it runs nothing but the code of Gymnasium or tdgui."""
    return _task_named(type(innermost(env)).__name__) if is_shipped(env) else UNKNOWN


def task_behind(name: str) -> Task:
    """The task that a Gymnasium id stands for."""
    entry = gymnasium.registry[name].entry_point if name in gymnasium.registry else None
    is_known = isinstance(entry, str) and entry.startswith(SHIPPED)
    return _task_named(str(entry).partition(":")[2]) if is_known else UNKNOWN


def _task_named(class_name: str) -> Task:
    name = class_name.removesuffix("Env")
    return KNOWN.get(name) or Task(name)
