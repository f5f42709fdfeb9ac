"""A run that begins as it would have in format 1, for opening one seed of a study of that format."""

from dataclasses import replace
from typing import Any

from tdgui.run.format_1.learning import algorithm_of, policy_of
from tdgui.run.format_1.tasks import world_of_format_1
from tdgui.run.start import Start


def start_of_format_1(start: Start, env: Any) -> Start:
    """`env` is the environment, if it was given as an object."""
    settings = start.settings.changed({"algorithm": algorithm_of(start.settings.algorithm)})
    world = world_of_format_1(settings, env, False)
    policy = None if start.policy is None else policy_of(start.policy, world)
    return replace(start, settings=settings, world=world, policy=policy, task_format=1)
