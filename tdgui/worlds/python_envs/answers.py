"""An environment's answer to `reset` or `step`, as a row of numbers. An episode is a list of such rows."""

import struct
from typing import Any

import numpy as np

from tdgui.errors import InputError, brief
from tdgui.worlds.python_envs.adapter import BadAnswer, as_flag, as_number, floats_in
from tdgui.worlds.spaces import dimensions_of, flattener

# The columns: what was asked (an action's column, or −1 − seed for a reset), then what came back.
ASKED, REWARD, TERMINATED, TRUNCATED, OBSERVATION = range(5)


class AnswerPacker:
    """`pack` with `flatten` is the quick way to make a row. When that fails, `row` does it or says why not."""

    def __init__(self, space: Any) -> None:
        self.space = space
        self.flatten = flattener(space)
        self.dimensions = len(dimensions_of(space))
        self.width = OBSERVATION + self.dimensions
        self.pack = struct.Struct(f"{self.width}d").pack

    def row(self, asked: int, observation: Any, reward: Any, terminated: Any, truncated: Any) -> bytes:
        try:
            values = floats_in(self.flatten(observation))
        except (TypeError, ValueError, LookupError):
            values = None
        if values is None or len(values) != self.dimensions:
            wanted = "one number" if self.dimensions == 1 else f"{self.dimensions} numbers"
            ending = " The last step of an episode needs one too." if observation is None and asked >= 0 else ""
            raise BadAnswer(
                f"The environment's {_method(asked)} gave observation = {brief(observation)}. "
                f"It should be {wanted}, to fit {brief(self.space)}.{ending}"
            )
        endings = as_flag("terminated", terminated), as_flag("truncated", truncated)
        return self.pack(asked, as_number("reward", reward), *endings, *values)


def mask_in(info: Any, asked: int, actions: int, ended: bool) -> Any:
    """The action mask in `info`. True, for every action, if it offers none, as at the end of some tasks."""
    mask = info.get("action_mask") if isinstance(info, dict) else None
    if mask is None and ended:
        return True
    if mask is None:
        raise InputError(
            f'action_mask = True: the environment\'s {_method(asked)} gave no info["action_mask"], '
            f"only info = {brief(info)}.",
            "action_mask",
        )
    offered = np.asarray(mask).ravel()
    if offered.dtype.kind not in "biuf" or len(offered) != actions:
        raise BadAnswer(
            f'The environment\'s {_method(asked)} gave info["action_mask"] = {brief(mask)}. '
            f"It should be a 0 or 1 for each of the {actions} actions."
        )
    return offered if offered.any() else True


def _method(asked: int) -> str:
    return "reset" if asked < 0 else "step"
