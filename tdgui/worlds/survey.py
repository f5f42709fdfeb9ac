"""What trial steps show of a task's observations: their range, and which of them are whole numbers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import EnvError
from tdgui.worlds.python_envs import trial
from tdgui.worlds.python_envs.adapter import Adapter
from tdgui.worlds.python_envs.answers import OBSERVATION

TRIAL_STEPS = 2000
MOST_ROAMING_STEPS = 10 * TRIAL_STEPS
CHECK_EVERY = 50  # trial steps between checks of whether any dimension may still be whole


@dataclass
class Survey:
    """Takes trial steps only when a result is asked for. Observations come as an array of (steps, dimensions)."""

    spare: Callable[[], AbstractContextManager[Adapter]]  # gives an environment that no run uses
    space: Any  # of observations
    actions: list[Any]
    limit: int  # on an episode's steps

    @cached_property
    def random_observations(self) -> Array:
        """The observations of uniformly random play."""
        columns = trial.random_columns(len(self.actions), TRIAL_STEPS)
        with self.spare() as adapter:
            return _observations(trial.until_failure(trial.play(adapter, self.space, self.actions, columns)))

    @cached_property
    def roaming_observations(self) -> Array:
        """The observations of play that repeats its actions, and goes on until their range has stopped growing."""
        columns = trial.roaming_columns(len(self.actions), MOST_ROAMING_STEPS)
        with self.spare() as adapter:
            answers = trial.until_failure(trial.play(adapter, self.space, self.actions, columns, self.limit))
            seen = _observations(islice(answers, TRIAL_STEPS))
            while True:
                more = _observations(islice(answers, 2 * TRIAL_STEPS))
                if not len(more):
                    return seen
                spans_before = np.ptp(seen, axis=0)
                seen = np.concatenate([seen, more])
                if (np.ptp(seen, axis=0) == spans_before).all():
                    return seen

    def whole_among(self, dimensions: list[int]) -> list[int]:
        """Which of these dimensions show only whole numbers."""
        columns = trial.roaming_columns(len(self.actions), TRIAL_STEPS)
        seen = np.zeros((0, len(dimensions)))
        with suppress(EnvError), self.spare() as adapter:
            answers = trial.until_failure(trial.play(adapter, self.space, self.actions, columns))
            while _is_whole(seen).any():
                more = _observations(islice(answers, CHECK_EVERY))
                if not len(more):
                    break
                seen = np.concatenate([seen, more[:, dimensions]])
        is_whole = _is_whole(seen)
        varies = (seen != seen[:1]).any(axis=0)
        # A dimension that never changed gives no evidence. It counts as whole only if all the others do.
        if is_whole.all() and varies.any():
            return dimensions
        return [dimensions[place] for place in np.flatnonzero(is_whole & varies)]


def _observations(answers: Iterator[bytes]) -> Array:
    return np.array([np.frombuffer(answer)[OBSERVATION:] for answer in answers])


def _is_whole(seen: Array) -> Array:
    """For each dimension, whether every value seen is a whole number."""
    return np.asarray((np.isfinite(seen) & (seen == np.round(seen))).all(axis=0))
