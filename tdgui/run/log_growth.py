"""Moving a long log of episodes into a larger one a piece at a time, so that training never waits for all of it."""

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.learning.learners import Learners
from tdgui.learning.memory import RESERVED_EPISODES

# How full the log is when the copy begins, and when it ends.
BEGIN = 0.8
END = 0.96


class LogGrowth:
    """Copies a little more after each slice of training. Recorded episodes never change, so the copy stays true."""

    def __init__(self) -> None:
        self._source: Array | None = None  # the log that is being copied
        self._larger: Array | None = None
        self._copied = 0  # episodes

    def keep_up(self, learners: Learners, first: int, done: int) -> None:
        """Copies the next piece. The record has just grown from `first` episodes to `done`."""
        log = learners.log
        room = log.shape[1]
        if self._source is not log:  # a cut has replaced the log
            self._forget_copy()
        _, episode_budget = learners.budget
        if room < RESERVED_EPISODES or done < BEGIN * room or episode_budget < room:
            return
        last = int(END * room)
        if self._larger is None:
            self._source = log
            self._larger = np.zeros((1, last + last // 2), log.dtype)
        share = (done - first) / (last - first) if done < last else 1
        piece = slice(self._copied, self._copied + int(share * (done - self._copied)))
        self._larger[0, piece].view("u1")[:] = log[0, piece].view("u1")  # as bytes: far quicker than by field
        self._copied = piece.stop
        if done >= last:
            learners.log = self._larger
            self._forget_copy()

    def _forget_copy(self) -> None:
        self._source = None
        self._larger = None
        self._copied = 0
