"""One agent in one world: step, train, go back, evaluate."""

from tdgui.run.api import load, train
from tdgui.run.run import Run
from tdgui.run.solving import solve

__all__ = ["Run", "load", "solve", "train"]
