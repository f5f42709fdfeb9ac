"""Seeded random play in a spare environment, to see what it shows before a run begins."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from tdgui.errors import EnvError
from tdgui.worlds.python_envs.adapter import Adapter, env_error, five_values
from tdgui.worlds.python_envs.answers import AnswerPacker

EPISODE_STEPS = 500
REPEATS_TAIL = 1.7  # Zipf's exponent: most actions are taken once or twice, and a few very many times
MOST_REPEATS = 200


def random_columns(actions: int, steps: int) -> list[int]:
    """A uniformly random action for each step, as its column in the table."""
    return list(np.random.default_rng(0).integers(actions, size=steps).tolist())


def roaming_columns(actions: int, steps: int) -> list[int]:
    """Each action is repeated for a while, which reaches the far end of a corridor where single steps do not."""
    generator = np.random.default_rng(0)
    repeats = generator.zipf(REPEATS_TAIL, steps).clip(max=MOST_REPEATS)
    return list(np.repeat(generator.integers(actions, size=steps), repeats)[:steps].tolist())


def play(
    adapter: Adapter, space: Any, actions: list[Any], columns: list[int], limit: int = EPISODE_STEPS
) -> Iterator[bytes]:
    """The answers to these actions, with a reset at each ending and every `limit` steps."""
    packer = AnswerPacker(space)
    over = True
    try:
        for count, column in enumerate(columns):
            if over or count % limit == 0:
                observation, _ = adapter.reset(seed=count)
                yield packer.row(-1 - count, observation, reward=0, terminated=False, truncated=False)
            observation, reward, terminated, truncated, _ = five_values(adapter.step(actions[column]))
            yield packer.row(column, observation, reward, terminated, truncated)
            over = terminated or truncated
    except Exception as error:
        raise env_error(error) from error


def until_failure(answers: Iterator[bytes]) -> Iterator[bytes]:
    """The answers up to any failure, which the run will report. One in the first reset or step is raised here."""
    yield from list(islice(answers, 2))
    with suppress(EnvError):
        yield from answers
