"""One agent in one world: step, train, go back, evaluate.

`Run` is what users hold. It begins from a `Start`, and its `Timeline` moves the learner along a `Record`. `travel`
jumps about that record, and `storage` saves it.
"""

from tdgui.run.api import load, train
from tdgui.run.run import Run
from tdgui.run.solving import solve

__all__ = ["Run", "load", "solve", "train"]
