"""The task that a run of format 1 was trained on."""

from typing import Any

from tdgui.settings import Settings
from tdgui.worlds.catalogue import make_world
from tdgui.worlds.world import World


def world_of_format_1(settings: Settings, env: Any, drawn: bool) -> World:
    """The rows, columns and step limit that release 0.1.0 gave these settings."""
    return make_world(settings, env, drawn)
