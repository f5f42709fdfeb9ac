"""Tabular temporal-difference learning: one engine behind a window, a command line and this API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gymnasium import register

from tdgui.errors import CodeError, EnvError, InputError

if TYPE_CHECKING:
    from tdgui.checker import check
    from tdgui.learning.helpers import (
        argmax,
        expected,
        is_greedy,
        last_outcomes,
        number,
        priority_queue,
        softmax,
        state_table,
        table,
        tables,
        ties,
    )
    from tdgui.quiz.worksheet import worksheet
    from tdgui.run import Run, load, solve, train
    from tdgui.studies import load_study, study
    from tdgui.worlds.functional.env import make_env

__version__ = "0.2.0"
__all__ = [
    "CodeError",
    "EnvError",
    "InputError",
    "Run",
    "argmax",
    "check",
    "expected",
    "is_greedy",
    "last_outcomes",
    "load",
    "load_study",
    "make_env",
    "number",
    "priority_queue",
    "softmax",
    "solve",
    "state_table",
    "study",
    "table",
    "tables",
    "ties",
    "train",
    "worksheet",
]

# The module of each name that is imported on first use, so that `tdgui --help` does not wait for the compiler.
_MODULES = {
    "Run": "run",
    "load": "run",
    "solve": "run",
    "train": "run",
    "study": "studies",
    "load_study": "studies",
    "check": "checker",
    "worksheet": "quiz.worksheet",
    "make_env": "worlds.functional.env",
    "argmax": "learning.helpers",
    "expected": "learning.helpers",
    "is_greedy": "learning.helpers",
    "last_outcomes": "learning.helpers",
    "number": "learning.helpers",
    "priority_queue": "learning.helpers",
    "softmax": "learning.helpers",
    "state_table": "learning.helpers",
    "table": "learning.helpers",
    "tables": "learning.helpers",
    "ties": "learning.helpers",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'tdgui' has no attribute {name!r}")
    return getattr(import_module(f"tdgui.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def _register(name: str, module: str, limit: int) -> None:
    register(f"tdgui/{name}-v0", f"tdgui.worlds.{module}:{name}Env", max_episode_steps=limit)


_register("CheeseMaze", "known.cheese_maze", 10_000)
_register("DynaMaze", "known.dyna_maze", 100_000)
_register("Windy", "known.windy", 100_000)
_register("RandomWalk", "known.random_walk", 100_000)
_register("MaximizationBias", "known.maximization_bias", 10)
_register("BlockingMaze", "known.blocking_maze", 100_000)
_register("ShortcutMaze", "known.shortcut_maze", 100_000)
_register("Gridworld5x5", "known.gridworld_5x5", 1_000)
_register("Gridworld4x4", "known.gridworld_4x4", 10_000)
_register("RecyclingRobot", "known.recycling_robot", 1_000)
_register("CarRental", "known.car_rental", 1_000)
_register("Gambler", "known.gambler", 10_000)
_register("AccessControl", "known.access_control", 1_000)
_register("Baird", "known.baird", 1_000)
_register("Racetrack", "known.racetrack", 10_000)
_register("PuddleWorld", "known.puddle_world", 1_000)
_register("Easy21", "known.easy21", 1_000)
_register("Grid", "envs", 10_000)
_register("Table", "known.table", 1_000)
