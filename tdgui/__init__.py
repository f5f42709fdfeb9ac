"""Tabular temporal-difference learning: one engine behind a window, a command line and this API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gymnasium import register

from tdgui.errors import EnvError, InputError

if TYPE_CHECKING:
    from tdgui.checker import check
    from tdgui.run import Run, load, solve, train
    from tdgui.studies import load_study, study

__version__ = "0.1.0"
__all__ = ["EnvError", "InputError", "Run", "check", "load", "load_study", "solve", "study", "train"]

# Imported on first use, so that `tdgui --help` does not wait for the compiler.
_HOMES = {
    "Run": "run",
    "load": "run",
    "solve": "run",
    "train": "run",
    "study": "studies",
    "load_study": "studies",
    "check": "checker",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tdgui' has no attribute {name!r}")
    return getattr(import_module(f"tdgui.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def _register(name: str, entry: str, limit: int) -> None:
    register(f"tdgui/{name}-v0", f"tdgui.worlds.envs:{entry}", max_episode_steps=limit)


_register("Grid", "GridEnv", 10_000)
_register("CheeseMaze", "CheeseMazeEnv", 10_000)
_register("DynaMaze", "DynaMazeEnv", 100_000)
_register("Windy", "WindyEnv", 100_000)
_register("RandomWalk", "RandomWalkEnv", 100_000)
_register("MaximizationBias", "MaximizationBiasEnv", 10)
