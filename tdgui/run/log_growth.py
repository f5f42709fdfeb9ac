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
        self._logs: tuple[Array, Array] | None = None  # the one in use, and the larger one
        self._copied = 0

    def keep_up(self, learners: Learners, first: int, done: int) -> None:
        """The record has just grown from `first` episodes to `done`."""
        log = learners.log
        room = log.shape[1]
        if self._logs and self._logs[0] is not log:
            self._logs = None
        if room < RESERVED_EPISODES or done < BEGIN * room or learners.budget[1] < room:
            return
        last = int(END * room)
        if self._logs is None:
            self._logs = log, np.zeros((1, last + last // 2), log.dtype)
            self._copied = 0
        larger = self._logs[1]
        share = (done - first) / (last - first) if done < last else 1
        piece = slice(self._copied, self._copied + int(share * (done - self._copied)))
        larger[0, piece].view("u1")[:] = log[0, piece].view("u1")  # as bytes: far quicker than by field
        self._copied = piece.stop
        if done >= last:
            learners.log = larger
            self._logs = None
