"""One agent in one world: step, train, go back, evaluate."""

from tdgui.run.api import load, solve, train
from tdgui.run.run import Run

__all__ = ["Run", "load", "solve", "train"]
