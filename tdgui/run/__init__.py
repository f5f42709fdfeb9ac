"""One agent in one world: step, train, go back, evaluate."""

from tdgui.run.run import Run, load, solve, train

__all__ = ["Run", "load", "solve", "train"]
